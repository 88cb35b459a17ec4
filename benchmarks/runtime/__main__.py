"""Time the runtime on the built-in model. Each part that is measured replaces its figures in the results."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.peers.tables import ENGINE_TITLES, fill
from benchmarks.peers.work import Record, read, write
from benchmarks.runtime.parts import PARTS
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.measuring import machine

WORK, RESULTS, PAGE = Path("build/runtime"), Path("benchmarks/results/runtime.json"), Path("docs/runtime.md")
PACKAGES = {"auto": "Built-in int8, 128 px", "off": "Unpruned int8, 224 px"}  # by their --prune
EACH = ", ".join(ENGINE_TITLES[engine] for engine in ENGINES)
# A row's title -> the part that measures it, and how that is shown.
ROWS: dict[str, tuple[str, Callable[[Record], str]]] = {
    "Two 12 MP JPEGs, each to an answer": (
        "large_photo",
        lambda found: "; ".join(
            "{edgeleaf_ms:.0f} ms against {usual_ms:.0f} ({speed_up:.1f}x)".format(**each)
            for each in found.values()
        ),
    ),
    "Right, of test photos enlarged to 12 MP": (
        "large_photo_accuracy",
        "{edgeleaf_right} of {photos} against {usual_right}; the same label on {same_answer}".format_map,
    ),
    f"Added around the engine's call, for a ready array: {EACH}": (
        "overhead",
        lambda found: ", ".join(f"{ms:.3f}" for ms in found.values()) + " ms",
    ),
    "A whole process: import, load and first answer": (
        "start",
        "{seconds:.2f} s, {peak_mb:.0f} MB".format_map,
    ),
    "A folder of 10,000 small photos with `predict_many`": (
        "folder",
        "{predict_many_s:.1f} s against {usual_loop_s:.1f}, or {predict_loop_s:.1f} in a loop over `predict` "
        "({speed_up:.2f}x the faster)".format_map,
    ),
    "Peak memory after 1,000 and 10,000 photos": (
        "folder",
        "{peak_mb_at_1000:.0f} MB, {peak_mb_at_10000:.0f} MB".format_map,
    ),
    f"How far apart two `bench` runs' speed-ups are: {EACH}": (
        "repeatability",
        lambda found: ", ".join(f"{each['apart_percent']:.1f}%" for each in found.values()),
    ),
}


def table(packages: Record) -> Iterator[list[str]]:
    yield ["", *PACKAGES.values()]
    for title, (part, show) in ROWS.items():
        found = (packages.get(prune, {}).get(part) for prune in PACKAGES)
        yield [title, *(show(each) if each else "not measured" for each in found)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.runtime", description=__doc__)
    parser.add_argument("--prune", nargs="+", choices=PACKAGES, default=list(PACKAGES))
    parser.add_argument("--only", nargs="*", choices=PARTS, default=list(PARTS))
    asked, data = parser.parse_args(), Path(os.environ["EDGELEAF_TEST_DATA"])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would compile Pillow again
    results = read(RESULTS)
    results |= {"hardware": machine.hardware(), "system": machine.system(), "versions": machine.versions()}
    for prune in asked.prune:
        if not (package := WORK / prune).exists():
            options = ["--model", "mdcn", "--int8", "--prune", prune, "--out", str(package)]
            subprocess.run([sys.executable, "-m", "edgeleaf", "export", *options], check=True)
        for name in asked.only:
            figures = json.loads(
                json.dumps(PARTS[name](package, data)), parse_float=lambda x: round(float(x), 3)
            )
            results.setdefault("packages", {}).setdefault(prune, {})[name] = figures
            print(prune, name, figures, flush=True)
            write(RESULTS, results)
            fill(PAGE, "runtime", lambda _: table(results["packages"]))


if __name__ == "__main__":
    main()
