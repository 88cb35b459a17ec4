"""Show which parts of a photo drive a prediction."""

import logging
import os
import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from edgeleaf.commands.paths import StrPath
from edgeleaf.evaluation.explanation.attention import Attention, frame_of, heat_over, moved, peak_of
from edgeleaf.evaluation.explanation.picture import overlays
from edgeleaf.evaluation.subjects import (
    Subject,
    check_subjects,
    model_subject,
    names_package,
    package_subject,
)
from edgeleaf.models.own.naming import model_name
from edgeleaf.photos import open_photos, read_labels
from edgeleaf.photos.names import name_key
from edgeleaf.publishing.digests import digest, model_digest
from edgeleaf.publishing.outputs import claim
from edgeleaf.reports.pages import caption
from edgeleaf_export import Array, frontends
from edgeleaf_export.files import whole_file
from edgeleaf_export.frontends import PreprocessingKeywords, PreprocessingOverrides
from edgeleaf_export.wording import some
from edgeleaf_runtime import InputError, engines
from edgeleaf_runtime.manifest import ONNX, REFERENCE, Resize
from edgeleaf_runtime.package import Package, sha256
from edgeleaf_runtime.photo import decode, prepare

log = logging.getLogger(__name__)

METHODS = {"gradcam++": "Grad-CAM++", "lime": "LIME"}
SAMPLES, FEWEST_SAMPLES, MOST_SAMPLES = 600, 100, 100_000
NO_GRADIENTS = "Grad-CAM++ needs gradients, and the {} has layers that edgeleaf can run but not compile."
UNROUNDED = (
    "Grad-CAM++ used the package's int8 weights, but float activations, as quantizing has no gradient. "
    "--method lime runs the package itself."
)


@dataclass(frozen=True)
class Explanation:
    path: Path  # the picture
    method: str
    label: str  # the class that is explained
    sides: list[Attention]  # a package's reference comes first
    moved: float | None  # percent of the reference's attention that the package puts elsewhere
    notes: list[str]


def explain(
    model: StrPath,
    photo: StrPath,
    *,
    method: str | None = None,
    label: str | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    data: StrPath | None = None,
    labels: StrPath | None = None,
    out: StrPath | None = None,
    **preprocessing: Unpack[PreprocessingKeywords],
) -> Explanation:
    """Draw the evidence for `label`, by default the answer, into the PNG `out`.

    `method` is "gradcam++" or "lime". The default is the first, wherever there are gradients for it.
    """
    model, photo = os.fspath(model), Path(photo)
    if method is not None and method not in METHODS:
        raise InputError(f"Unknown method {method!r}. Choose from {', '.join(METHODS)}.")
    if not FEWEST_SAMPLES <= samples <= MOST_SAMPLES or seed < 0:
        raise InputError(f"--samples must be {FEWEST_SAMPLES} to {MOST_SAMPLES:,}, and --seed 0 or more.")
    overrides = PreprocessingOverrides.parse(**preprocessing)
    check_subjects([model], labels, overrides)
    package = Package(model) if names_package(model) else None
    if package and not package.has(ONNX):
        if method == "gradcam++":
            raise InputError(
                f"Grad-CAM++ needs the package's {ONNX}. Give the whole folder, or use --method lime."
            )
        method = "lime"
    if out is not None and Path(out).suffix.lower() != ".png":
        raise InputError(f"--out must name a file that ends in .png, not {out}.")
    if photo.is_dir():
        raise InputError(f"{photo} is a folder. Name one photo in it.")
    decode(photo, Resize(8, 8))  # refused now, before a model takes seconds to load
    content = photo.read_bytes()
    renamed = read_labels(labels) if labels is not None else None
    photos = open_photos(data, one_class=True) if data is not None and not package else None
    source = digest(model_digest(model, photos), sha256(content))

    with ExitStack() as claims:
        # --out is refused before the work starts. The default name must wait for the method.
        given = None if out is None else claims.enter_context(claim(Path(out), {source}, given=True))
        if package:
            subjects = _package_sides(package, with_graphs=method != "lime")
        else:
            subjects = {"model": model_subject(model, photos, renamed, overrides)}
        method, notes = _method(method, subjects)
        name = _file_name(photo.stem, model_name(Path(model)), label, method.rstrip("+"))
        place = given or claims.enter_context(claim(Path("explanations", name), {source}, given=False))

        *_, last = subjects.values()
        answers = {role: subject.answer(content) for role, subject in subjects.items()}
        *_, (probabilities, _) = answers.values()
        index = int(probabilities.argmax()) if label is None else _index(label, last.labels)
        frame, sides = frame_of(content, last.input, str(photo)), []
        for role, maps in _maps(subjects, content, frame, method, index, samples, seed).items():
            heat, (scores, reason) = heat_over(frame, maps), answers[role]
            said = last.labels[scores.argmax()], float(scores.max()), reason, float(scores[index])
            sides.append(Attention(role, subjects[role].runs_as, *said, peak_of(heat), heat))
        distance = moved(sides[0].heat, sides[1].heat) if len(sides) == 2 else None
        title = f"{METHODS[method]} for {caption(last.labels[index], 40)}"
        title += "" if distance is None else f": {distance:.0f}% of the attention moved"
        picture = overlays(frame, sides, title, photo.name, source)
        with whole_file(path := place()) as draft:
            draft.write_bytes(picture)
    return Explanation(
        path, method, last.labels[index], sides, distance, notes + _notes(package, method, sides)
    )


def _method(asked: str | None, subjects: dict[str, Subject]) -> tuple[str, list[str]]:
    """The method to use, and a note if it is not the usual one."""
    obstacles = [NO_GRADIENTS.format(role) for role, each in subjects.items() if not each.graph]
    if asked == "lime" or not obstacles:
        return asked or "gradcam++", []
    if asked:
        raise InputError(f"{obstacles[0]} Use --method lime.")
    return "lime", [f"{obstacles[0]} LIME was used instead."]


def _file_name(*parts: str | None) -> str:
    """Cut by bytes, which is how file systems count. A class's name may hold a slash."""
    cut = (os.fsencode(part)[:75].decode(errors="ignore") for part in parts if part)
    return re.sub(r"[/\\\0]", "_", "-".join(cut)) + ".png"


def _index(label: str, labels: tuple[str, ...]) -> int:
    keys = [name_key(each) for each in labels]
    if name_key(label) not in keys:
        raise InputError(f"The model has no class {label!r}. Choose from {some(labels, 40)}.")
    return keys.index(name_key(label))


def _package_sides(package: Package, with_graphs: bool) -> dict[str, Subject]:
    sides = {}
    has_reference = package.has(REFERENCE + ONNX) if with_graphs else engines.usable_engines(package, True)
    for role, engine, file in ("reference", "reference", REFERENCE + ONNX), ("package", None, ONNX):
        if role == "package" or has_reference:
            sides[role] = side = package_subject(package.path, engine)
            if with_graphs:
                with suppress(frontends.NotCompilable):
                    graph = replace(frontends.read_back(package.read(file)), input=side.input)
                    sides[role] = replace(side, graph=graph)
    return sides


def _maps(
    subjects: dict[str, Subject], photo: bytes, frame: Array, method: str, label: int, samples: int, seed: int
) -> dict[str, list[Array]]:
    # Each method's libraries take a second to import.
    if method == "lime":
        from edgeleaf.evaluation.explanation.lime import lime, segment

        log.info("Running %d perturbed copies of the photo", samples)
        segments = segment(frame)  # the same ones, hidden alike, for every side
        return {role: [lime(each, photo, segments, label, samples, seed)] for role, each in subjects.items()}
    from edgeleaf_export import grad_cam

    graphs = {role: each.graph for role, each in subjects.items() if each.graph}
    return {role: grad_cam(graph, prepare(photo, graph.input), label) for role, graph in graphs.items()}


def _notes(package: Package | None, method: str, sides: list[Attention]) -> list[str]:
    notes = [f"No part of the photo stands out for the {each.role}." for each in sides if each.peak is None]
    if package and len(sides) == 1:
        notes.append(f"The package has no {REFERENCE} here, so it is shown alone.")
    if package and method == "gradcam++" and package.manifest.precision == "int8":
        notes.append(UNROUNDED)
    return notes
