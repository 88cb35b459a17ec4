"""Export from photos alone, fine-tune the peers, and time them all in one run. What is done is kept."""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from benchmarks.field.page import SETS, rewrite
from benchmarks.peers.building import measured_run
from benchmarks.peers.work import read, write
from edgeleaf.photos import open_photos
from edgeleaf_runtime.parallel import usable_cores

STAGES = ("export", "pace", "peers", "time", "report")
RESULTS, MINUTES = Path("benchmarks/results/field.json"), 30
SCRIPT = Path(__file__).with_name("fine_tune.py")


def export(folder: Path, photos: Path, minutes: float, seed: int) -> None:
    if (folder / "build.json").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    options = ["--data", photos, "--minutes", minutes, "--seed", seed, "--out", folder / "package"]
    command = [sys.executable, "-m", "edgeleaf", "export", "--int8", *map(str, options)]
    with tempfile.TemporaryDirectory() as cache:
        record = measured_run(command, folder / "build.log", os.environ | {"EDGELEAF_CACHE": cache})
    write(folder / "build.json", record | {"minutes": minutes, "seed": seed})


def list_photos(folder: Path, path: Path) -> None:
    """The peers get edgeleaf's splits, and its default CPU time for each single run."""
    photos = open_photos(path)
    splits = {
        name: [
            (Path(each.file).relative_to(path.parent).as_posix(), photos.classes.index(each.label))
            for each in split
        ]
        for name, split in photos.splits.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "photos.json", splits | {"seconds": 60 * MINUTES * usable_cores()})


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.field", description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--minutes", nargs="+", type=float, default=[MINUTES])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--work", type=Path, default=Path("build/field"))
    parser.add_argument("--torch-python", default="python3", help="one with torch, timm and onnx")
    asked, root = parser.parse_args(), Path(os.environ.get("EDGELEAF_TEST_DATA", "")).resolve()
    work, stages = asked.work, asked.stages
    for name, minutes, seed in product(asked.sets, asked.minutes, asked.seeds) if "export" in stages else ():
        export(work / name / f"edgeleaf-{minutes:g}-{seed}", root / name, minutes, seed)
    if "pace" in stages:
        for name in asked.sets:
            list_photos(work / name, root / name)
        subprocess.run([asked.torch_python, SCRIPT, "pace", work], check=True)
    if "peers" in stages:
        subprocess.run([asked.torch_python, SCRIPT, "train", work, root], check=True)
    if "time" in stages:
        from benchmarks.field.timing import gather  # which loads Keras

        write(RESULTS, gather(work))
    if "report" in stages:
        rewrite(read(RESULTS))


if __name__ == "__main__":
    main()
