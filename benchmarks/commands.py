"""Every command, and the Python function inside it, on a small input and on one ten times the usual.

python -m benchmarks.commands

The large set is tea, mango and blackgram together, and the small one is every fiftieth of those photos.
The export has a wide budget because the small set has too few validation photos to show a 1-point one.
`explain` gets a small photo with the small set, and a camera original with the large one.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.peers.work import Record, write
from edgeleaf.photos import find_photos
from edgeleaf_runtime.measuring import machine
from edgeleaf_runtime.parallel import usable_cores

RESULTS = Path("benchmarks/results/commands.json")
STRIDES = {"small": 50, "large": 1}
STEPS = (
    "models",
    "inspect photos",
    "train --model mobilenetv3small --data photos --out model.keras",
    "export --model model.keras --int8 --prune off --max-drop 20 --data photos --out package",
    "inspect package",
    "predict package photos",
    "evaluate package --data photos",
    "explain package photo.jpg",
    "bench package --data photos",
    "android package",
)
# The command itself, with a stopwatch round the function that it calls.
TIMED = """
import importlib, pathlib, sys, time
home = importlib.import_module(f"edgeleaf.commands.{sys.argv[1]}")

def timed(*arguments, function=getattr(home, sys.argv[1]), **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    pathlib.Path("seconds").write_text(str(time.perf_counter() - start))
    return result

setattr(home, sys.argv[1], timed)
from edgeleaf.cli.main import main
main()
"""


def lay_out(data: Path, folder: Path, size: str) -> int:
    photos = [photo for name in ("tea", "mango", "blackgram") for photo in find_photos(data / name)]
    photos = sorted(photos, key=lambda photo: photo.parent.name)[:: STRIDES[size]]
    for photo in photos:
        copy = folder / "photos" / f"{photo.relative_to(data).parts[0]} {photo.parent.name}" / photo.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(photo.read_bytes())
    shown = photos[0] if size == "small" else find_photos(data / "fullsize")[0]
    (folder / "photo.jpg").write_bytes(shown.read_bytes())
    return len(photos)


def run(step: str, folder: Path) -> Record:
    print(f"running {step}", file=sys.stderr)
    command, start = [sys.executable, "-c", TIMED, *step.split()], time.perf_counter()
    # Android's downloads stay in the usual cache. All else starts from an empty one.
    cache = {} if step.startswith("android") else {"EDGELEAF_CACHE": str(folder / "cache")}
    child = subprocess.Popen(command, cwd=folder, env=os.environ | cache, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"edgeleaf {step} failed.")
    return {
        "seconds": round(time.perf_counter() - start, 2),
        "function_seconds": round(float((folder / "seconds").read_text()), 2),
        "peak_memory_mb": round(usage.ru_maxrss * 1024 / 1e6),
    }


def main() -> None:
    results: Record = {
        "hardware": machine.hardware(),
        "cores": usable_cores(),
        "versions": machine.versions(),
    }
    for size in STRIDES:
        with tempfile.TemporaryDirectory() as folder:
            photos = lay_out(Path(os.environ["EDGELEAF_TEST_DATA"]), Path(folder), size)
            results[size] = {"photos": photos, "steps": {step: run(step, Path(folder)) for step in STEPS}}
    write(RESULTS, results)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
