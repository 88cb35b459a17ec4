"""How well, and how fast, the automatic split keeps copies of a photo together.

EDGELEAF_TEST_DATA=PHOTOS python benchmarks/grouping.py [planted] [real] [scale]
"""

import argparse
import json
import multiprocessing
import os
import platform
import resource
import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from edgeleaf.photos import Photo, find_photos, open_photos
from edgeleaf.photos.copies.survey import survey
from edgeleaf.photos.layouts.layout import find_layout
from edgeleaf.photos.layouts.listing import list_set
from edgeleaf.photos.photo import stamped
from edgeleaf.photos.splitting import group
from edgeleaf_runtime.parallel import in_order

RESULTS = Path(__file__).parent / "results" / "grouping.json"
SETS = ("beans", "mango", "tea", "blackgram", "banana")
KINDS = ("rotated", "cropped", "recompressed", "all")
SEED = 2
PLANTED = 600
LARGE = 50_000
AUGMENTED = "image_"  # how tea's own copies are named


def plant(source: Path, target: Path, kind: str, seed: int) -> None:
    """Any angle, half of them mirrored; 60 to 95% of each side, anywhere; JPEG quality 30 to 70."""
    random = np.random.default_rng([SEED, seed])
    with Image.open(source) as file:
        image = ImageOps.exif_transpose(file).convert("RGB")
    if kind in ("rotated", "all"):
        fill = ("black", "white")[random.integers(2)]
        image = image.rotate(random.uniform(0, 360), Image.Resampling.BILINEAR, fillcolor=fill)
        image = ImageOps.mirror(image) if random.integers(2) else image
    if kind in ("cropped", "all"):
        kept = np.array(image.size) * random.uniform(0.6, 0.95, 2)
        left, top = random.uniform(0, image.size - kept)
        image = image.crop((left, top, left + kept[0], top + kept[1]))
    image.save(target, quality=int(random.integers(30, 71)) if kind in ("recompressed", "all") else 90)


def originals(folder: Path) -> list[Path]:
    return [path for path in find_photos(folder) if not path.name.startswith(AUGMENTED)]


def build(folder: Path, sources: list[tuple[Path, str]], kinds: list[str]) -> None:
    """The sources and a copy for each of `kinds`, named KIND-SOURCE-N so that no name holds a time."""
    for number, (path, label) in enumerate(sources):
        (folder / label).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / label / f"original-{number}-0.jpg")
    order = np.random.default_rng(SEED).permutation(len(sources))

    def add(at: int) -> None:
        number = order[at % len(sources)]
        path, label = sources[number]
        plant(path, folder / label / f"{kinds[at]}-{number}-{at}.jpg", kinds[at], at)

    list(in_order(add, range(len(kinds))))


def groups_of(folder: Path) -> list[list[Photo]]:
    photos = stamped([photo for each in find_layout(list_set(folder)).splits.values() for photo in each])
    return group(photos, survey(photos))


def score(folder: Path) -> dict[str, Any]:
    """A copy counts only if it is in its original's group, not if it lands on the same side by luck."""
    planted: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    merged = 0
    for members in groups_of(folder):
        names = [Path(photo.name).stem.split("-") for photo in members]
        present = {source for kind, source, _ in names if kind == "original"}
        merged += len(present) if len(present) > 1 else 0
        planted.update(kind for kind, _, _ in names)
        kept.update(kind for kind, source, _ in names if source in present)
    distinct = planted.pop("original")
    return {
        "originals": distinct,
        "originals_merged": merged,
        "copies": planted.total(),
        "copies_kept": sum(kept[kind] for kind in planted),
        "share_kept": {kind: round(kept[kind] / planted[kind], 4) for kind in KINDS},
    }


def timed_open(folder: Path) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name in "first_open_s", "second_open_s":
        start = time.perf_counter()
        photos = open_photos(folder)
        figures[name] = round(time.perf_counter() - start, 2)
    figures["peak_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return figures | {"split": [len(photos.train), len(photos.val), len(photos.test)]}


def in_new_process(folder: Path) -> dict[str, Any]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed_open, folder).result()


def planted(data: Path, scratch: Path) -> dict[str, Any]:
    rows = {}
    for name in SETS:
        sources = [(path, path.parent.name) for path in originals(data / name)]
        build(scratch / name, sources, [KINDS[at % len(KINDS)] for at in range(PLANTED)])
        rows[name] = score(scratch / name)
    return rows


def real(data: Path, _scratch: Path) -> dict[str, Any]:
    rows = {name: in_new_process(data / name) for name in SETS}  # first: a child inherits our peak memory
    for name, row in rows.items():
        groups = groups_of(data / name)
        sizes = [len(members) for members in groups]
        row |= {"photos": sum(sizes), "groups": len(sizes), "largest_group": max(sizes)}
        row["photos_grouped"] = sum(size for size in sizes if size > 1)
        copies = [sum(Path(photo.name).name.startswith(AUGMENTED) for photo in each) for each in groups]
        if any(copies):
            row["augmented"] = sum(copies)
            row["augmented_with_a_camera_photo"] = sum(
                n for n, size in zip(copies, sizes, strict=True) if n < size
            )
    return rows


def scale(data: Path, scratch: Path) -> dict[str, Any]:
    """Every original and copies of them, with each crop as one class: big classes are the hard case."""
    sources = [(path, name) for name in SETS for path in originals(data / name)]
    kinds = np.random.default_rng(SEED).choice(KINDS, LARGE - len(sources)).tolist()
    build(scratch / "large", sources, kinds)
    return in_new_process(scratch / "large") | score(scratch / "large")


def main() -> None:
    parts = {"planted": planted, "real": real, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or list(parts)
    if "EDGELEAF_TEST_DATA" not in os.environ or not parts.keys() >= set(chosen):
        parser.error(f"set EDGELEAF_TEST_DATA to the leaf photos, and choose among {', '.join(parts)}")
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    results["machine"] = {"processor": platform.machine(), "cores": os.cpu_count()}
    results["versions"] = {name: version(name) for name in ("numpy", "pillow", "opencv-python-headless")}
    for part in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["EDGELEAF_CACHE"] = f"{scratch}/cache"
            results[part] = parts[part](Path(os.environ["EDGELEAF_TEST_DATA"]), Path(scratch))
        print(json.dumps(results[part], indent=2))
        RESULTS.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
