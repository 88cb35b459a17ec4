"""Each measurement, given a package and the folder of test photos."""

import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, JpegImagePlugin

import edgeleaf
from edgeleaf.bench.scoring_photos import choose_photos
from edgeleaf.photos import find_photos
from edgeleaf_runtime import Classifier, engines
from edgeleaf_runtime.measuring import machine
from edgeleaf_runtime.measuring.candidate import noise
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.measuring.timing import milliseconds, time_in_turn

FOLDER_PHOTOS = 10_000
TWELVE_MEGAPIXELS = (3000, 4000)
Figures = dict[str, Any]

START = """
import sys
from edgeleaf_runtime import Classifier
Classifier(sys.argv[1], "litert").predict(sys.argv[2])
print(open("/proc/self/status").read())
"""
FOLDER = """
import itertools, pathlib, sys
from edgeleaf_runtime import Classifier
photos = itertools.islice(pathlib.Path(sys.argv[2]).iterdir(), int(sys.argv[3]))
for _ in Classifier(sys.argv[1], "litert").predict_many(photos): pass
print(open("/proc/self/status").read())
"""


def usual(package: Path) -> Callable[[Any], int]:
    """Open, resize and invoke, as LiteRT's own example does, but with the cheaper bilinear filter."""
    interpreter = engines.litert_interpreter((package / "model.tflite").read_bytes(), 1)
    photo, output = interpreter.get_input_details()[0], interpreter.get_output_details()[0]

    def answer(file: Any) -> int:
        image = Image.open(file)
        ImageOps.exif_transpose(image, in_place=True)
        small = image.resize(photo["shape"][2:0:-1].tolist(), Image.Resampling.BILINEAR).convert("RGB")
        interpreter.set_tensor(photo["index"], np.asarray(small)[None])
        interpreter.invoke()
        return int(interpreter.get_tensor(output["index"]).argmax())

    return answer


def medians(*calls: Callable[[], object], runs: int) -> list[float]:
    protocol = Protocol(warmup_runs=2, turn_runs=5, runs=runs, seconds=0)
    return [statistics.median(samples) for samples in time_in_turn(calls, protocol)]


def large_photo(package: Path, data: Path) -> Figures:
    """A 12 MP crop of each camera original, saved with the camera's own quantization tables."""
    classifier, plain, figures = Classifier(package, "litert"), usual(package), {}
    with tempfile.TemporaryDirectory() as folder:
        for original in find_photos(data / "fullsize"):
            image, path = Image.open(original), Path(folder, original.name)
            sampling = JpegImagePlugin.get_sampling(image)
            image.crop((0, 0, *TWELVE_MEGAPIXELS)).save(
                path, qtables=image.quantization, subsampling=sampling
            )
            theirs, ours = medians(partial(plain, path), partial(classifier.predict, path), runs=20)
            megabytes = path.stat().st_size / 1e6
            figures[original.name] = {
                "mb": megabytes,
                "usual_ms": theirs,
                "edgeleaf_ms": ours,
                "speed_up": theirs / ours,
            }
    return figures


def large_photo_accuracy(package: Path, data: Path) -> Figures:
    """No labelled camera originals are at hand, so the test photos are enlarged to 12 MP JPEGs."""
    classifier, plain = Classifier(package, "litert"), usual(package)
    scoring = choose_photos(data / "mango", classifier.package, 272)  # each takes 0.3 s
    answers = []
    for photo in scoring.photos:
        file = io.BytesIO()
        upright = ImageOps.exif_transpose(Image.open(io.BytesIO(photo.read())))
        upright.resize(TWELVE_MEGAPIXELS, Image.Resampling.BICUBIC).save(file, "JPEG", quality=92)
        answers.append((plain(file), classifier.labels.index(classifier.predict(file.getvalue()).label)))
    theirs, ours = np.array(answers).T
    return {
        "photos": len(answers),
        "usual_right": int((theirs == scoring.truth).sum()),
        "edgeleaf_right": int((ours == scoring.truth).sum()),
        "same_answer": int((ours == theirs).sum()),
    }


def overhead(package: Path, _data: Path) -> Figures:
    """The time of predict() on a ready array, less the time inside the engine's own call during it."""
    inner = {
        "litert": (engines.import_litert().Interpreter, "invoke"),
        "openvino": (engines.import_openvino().InferRequest, "infer"),
        "onnxruntime": (engines.import_onnxruntime().InferenceSession, "run"),
    }
    return {f"{engine}_ms": _around(Classifier(package, engine), *call) for engine, call in inner.items()}


def _around(classifier: Classifier, owner: type, method: str) -> float:
    original, inside = getattr(owner, method), []

    def timed(*arguments: Any, **keywords: Any) -> Any:
        start = time.perf_counter()
        result = original(*arguments, **keywords)
        inside.append((time.perf_counter() - start) * 1000)
        return result

    call = partial(classifier.predict, noise((classifier.input.height, classifier.input.width, 3)))
    setattr(owner, method, timed)
    try:
        return statistics.median(milliseconds(call) - inside[-1] for _ in range(200))
    finally:
        setattr(owner, method, original)


def peak_mb(script: str, *arguments: object) -> float:
    status = subprocess.check_output(
        [sys.executable, "-c", script, *map(str, arguments)], text=True, stderr=subprocess.DEVNULL
    )
    return int(machine.find(r"^VmHWM:\s*(\d+)", status)) * 1024 / 1e6


def start(package: Path, data: Path) -> Figures:
    """A whole process, from Python's own start to its exit, once earlier runs have cached its bytecode."""
    call = partial(peak_mb, START, package, find_photos(data / "mango")[0])
    return {"seconds": medians(call, runs=10)[0] / 1000, "peak_mb": call()}


def others_cpu_seconds() -> float:
    """Processor time used by other programs since boot. Two cores cannot be judged while one is taken."""
    user, nice, system, _, _, *rest = map(int, machine.read("/proc/stat").split()[1:9])
    return (user + nice + system + sum(rest)) / os.sysconf("SC_CLK_TCK") - time.process_time()


def undisturbed(answers: Callable[[], Iterable[object]]) -> float:
    """The seconds of the first attempt during which other programs used under a tenth of a core."""
    while True:
        before = others_cpu_seconds()
        seconds = milliseconds(lambda: list(answers())) / 1000
        if others_cpu_seconds() - before < max(seconds / 10, 0.03):  # the kernel counts in hundredths
            return seconds
        print("Waiting for other programs to stop.", file=sys.stderr)
        while others_cpu_seconds() - before > 0.05:
            before = others_cpu_seconds()
            time.sleep(0.5)


def folder(package: Path, data: Path) -> Figures:
    classifier, plain = Classifier(package, "litert"), usual(package)
    ways: dict[str, Callable[[list[Path]], Iterable[object]]] = {
        "usual_loop_s": lambda paths: map(plain, paths),
        "predict_loop_s": lambda paths: map(classifier.predict, paths),
        "predict_many_s": classifier.predict_many,
    }
    figures = dict.fromkeys(ways, 0.0)
    with tempfile.TemporaryDirectory() as home:
        paths = [Path(home, f"{number}.jpg") for number in range(FOLDER_PHOTOS)]
        for path, source in zip(paths, islice(cycle(find_photos(data / "mango")), len(paths)), strict=True):
            path.write_bytes(source.read_bytes())
        for first in range(0, len(paths), 1000):  # in turn, so that heat weighs on all alike
            for name, way in ways.items():
                figures[name] += undisturbed(partial(way, paths[first : first + 1000]))
        peaks = {f"peak_mb_at_{n}": peak_mb(FOLDER, package, home, n) for n in (len(paths) // 10, len(paths))}
    speed_up = min(figures["usual_loop_s"], figures["predict_loop_s"]) / figures["predict_many_s"]
    return {"photos": len(paths), **figures, "speed_up": speed_up, **peaks}


def repeatability(package: Path, _data: Path) -> Figures:
    """Each engine's speed-up in two runs of edgeleaf bench."""
    runs = [
        {row.engine: row.speed_up for row in edgeleaf.bench(package).devices[0].rows if row.speed_up}
        for _ in range(2)
    ]
    pairs = {engine: [run[engine] for run in runs] for engine in runs[0]}
    return {
        engine: {"speed_ups": pair, "apart_percent": 100 * (max(pair) / min(pair) - 1)}
        for engine, pair in pairs.items()
    }


PARTS = {
    part.__name__: part
    for part in (large_photo, large_photo_accuracy, overhead, start, folder, repeatability)
}
