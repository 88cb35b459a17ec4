"""Good and bad photos, and the Python runtime's answers to them, for Expected.java."""

import numpy as np
from PIL import Image, ImageFilter

from android.vectors import COLOURS, colour_model, with_manifest
from edgeleaf_export.data.synthetic_outliers import blank_frames
from edgeleaf_export.ir import Layer
from edgeleaf_runtime import Classifier
from edgeleaf_runtime.answers import REASONS, combine
from edgeleaf_runtime.manifest import Resize, Thresholds
from tiny import leaf

SIDE = 96
PLANTS = 150


def spoilt(image):
    """The photo as it is, and as people spoil it."""
    return {
        "good": image,
        "dark": image.point(lambda value: value // 8),
        "blurred": image.filter(ImageFilter.GaussianBlur(image.width / 25)),
        "shaken": image.filter(ImageFilter.GaussianBlur((0, image.height / 12))),
    }


def blanks(side):
    return {name: Image.fromarray(pixels) for name, pixels in blank_frames((side, side, 3)).items()}


def line(model, photos, answer):
    cells = (
        model,
        "|".join(map(str, photos)),
        answer.label,
        answer.reason,
        answer.confidence,
        answer.familiarity,
        "|".join([*answer.also, *(f"{count} {why}" for why, count in answer.left_out.items()), ""]) or "|",
    )
    return "\t".join(map(str, cells)) + "\n"


def write_answers(folder):
    random, photos, lines = np.random.default_rng(0), blanks(SIDE), []
    for seed, (name, colour) in enumerate(
        {**COLOURS, "olive": (150, 120, 60), "blue": (60, 90, 200)}.items()
    ):
        shades = np.asarray(leaf("", seed, SIDE), float)[..., :1] - 90
        image = Image.fromarray(np.clip(shades + colour, 0, 255).astype(np.uint8))
        photos |= {f"{name}-{way}": each for way, each in spoilt(image).items()}
    paths = [folder / f"answer-{name}.png" for name in photos]
    for path, image in zip(paths, photos.values(), strict=True):
        image.save(path)
    for name, content in _models().items():
        (folder / name).write_bytes(content)
        classifier = Classifier(folder / name, engine="litert")
        limits, answers = classifier.package.manifest.unsure, list(map(classifier.predict, paths))
        assert not limits or {each.reason for each in answers} == {None, *REASONS}
        lines += [line(folder / name, [path], each) for path, each in zip(paths, answers, strict=True)]
        for count in random.integers(2, 7, PLANTS):
            chosen = random.choice(len(paths), count)
            plant = combine([answers[index] for index in chosen], limits)
            lines.append(line(folder / name, [paths[index] for index in chosen], plant))
    (folder / "answers.tsv").write_text("".join(lines))


def _models():
    weight = np.array([0.02, 0.03, -0.03], np.float32).reshape(1, 1, 1, 3)  # blue and dark are unfamiliar
    branch = (
        Layer("score", "conv", ("mean",), weight, np.array([-1], np.float32)),
        Layer("familiar", "sigmoid", ("score",)),
    )
    plain = {"height": 24, "width": 32, "filter": "bilinear", "fit": "squash"}
    fitted = Thresholds(look_up_to=0.7, between_below=0.6)
    return {
        "familiar.tflite": colour_model(
            branch, input=Resize(SIDE, 77, "bicubic", "crop", 0.9), unsure=fitted
        ),
        "one-output.tflite": colour_model(
            input=Resize(SIDE, SIDE),
            unsure=Thresholds(),
            labels=("Un-healthy", "Jamun___HEALTHY", "not healthy"),
        ),
        "unnamed.tflite": colour_model(
            input=Resize(SIDE, SIDE), unsure=Thresholds(), labels=("semi healthy", "grape leaf", "healthyish")
        ),
        "no-thresholds.tflite": colour_model(branch),
        "format-1.tflite": with_manifest(
            colour_model(), format_version=1, input=plain, reference_input=plain
        ),
    }
