"""Show which parts of a photo an answer rests on."""

import logging
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from edgeleaf.commands.paths import StrPath
from edgeleaf.evaluation.explanation.attention import Attention, frame_of, heat_over, moved, peak_of
from edgeleaf.evaluation.explanation.picture import overlays
from edgeleaf.evaluation.subjects import (
    Subject,
    check_subject,
    model_subject,
    names_package,
    package_subject,
    refuse_model_options,
    short_name,
)
from edgeleaf.photos import open_photos, read_labels
from edgeleaf.photos.names import name_key
from edgeleaf.publishing.digests import digest, model_digest
from edgeleaf.publishing.outputs import claim
from edgeleaf.reports.pages import caption, with_source
from edgeleaf_export import Array
from edgeleaf_export.files import whole_file
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingKeywords, PreprocessingOverrides
from edgeleaf_export.wording import some
from edgeleaf_runtime import InputError, engines
from edgeleaf_runtime.manifest import ONNX, REFERENCE, Resize
from edgeleaf_runtime.package import Package, sha256
from edgeleaf_runtime.photo import decode, prepare

log = logging.getLogger(__name__)

METHODS = {"gradcam++": "Grad-CAM++", "lime": "LIME"}
SAMPLES, FEWEST_SAMPLES, MOST_SAMPLES = 600, 100, 100_000
UNROUNDED = (
    "Grad-CAM++ used the package's int8 weights, but no rounding between layers, which has no gradient. "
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

    `method` is "gradcam++" or "lime". The default is the first, unless a package has no ONNX file for it.
    """
    model, photo = os.fspath(model), Path(photo)
    if method is not None and method not in METHODS:
        raise InputError(f"Unknown method {method!r}. Choose from {', '.join(METHODS)}.")
    if not FEWEST_SAMPLES <= samples <= MOST_SAMPLES or seed < 0:
        raise InputError(f"--samples must be {FEWEST_SAMPLES} to {MOST_SAMPLES:,}, and --seed 0 or more.")
    stated = PreprocessingOverrides.parse(**preprocessing)
    check_subject(model, stated)
    package = Package(model) if names_package(model) else None
    has_graph = package is None or package.has(ONNX)
    method = method or ("gradcam++" if has_graph else "lime")
    if method == "gradcam++" and not has_graph:
        raise InputError(
            f"Grad-CAM++ needs the package's {ONNX}. Give the whole folder, or use --method lime."
        )
    name = _file_name(photo.stem, short_name(model), label, method.rstrip("+"))
    path = Path("explanations", name) if out is None else Path(out)
    if path.suffix.lower() != ".png":
        raise InputError(f"--out must name a file that ends in .png, not {path}.")
    if photo.is_dir():
        raise InputError(f"{photo} is a folder. Name one photo in it.")
    decode(photo, Resize(8, 8))  # refused now, before a model takes seconds to load
    content = photo.read_bytes()

    if package:
        refuse_model_options(labels, stated)
    renamed = read_labels(labels) if labels is not None else None
    photos = open_photos(data, one_class=True) if data is not None and not package else None
    source = digest(model_digest(model, photos), sha256(content))
    with claim(path, {source}, given=out is not None) as place:
        if package:
            subjects = _package_sides(package, method)
        else:
            subjects = {"model": model_subject(model, photos, renamed, stated)}
        *_, last = subjects.values()
        answers = {role: subject.answer(content) for role, subject in subjects.items()}
        index = (
            int([*answers.values()][-1].probabilities.argmax())
            if label is None
            else _index(label, last.labels)
        )
        frame = frame_of(content, last.input, str(photo))

        sides = []
        for role, maps in _maps(subjects, content, frame, method, index, samples, seed).items():
            heat, answer = heat_over(frame, maps), answers[role].probabilities
            said = (
                last.labels[answer.argmax()],
                float(answer.max()),
                answers[role].reason,
                float(answer[index]),
            )
            sides.append(Attention(role, subjects[role].runs_as, *said, peak_of(heat), heat))
        distance = moved(sides[0].heat, sides[1].heat) if len(sides) == 2 else None
        title = f"{METHODS[method]} for {caption(last.labels[index], 40)}"
        title += "" if distance is None else f": {distance:.0f}% of the attention moved"
        picture = with_source(overlays(frame, sides, title, photo.name), source)
        with whole_file(path := place()) as draft:
            draft.write_bytes(picture)
    return Explanation(path, method, last.labels[index], sides, distance, _notes(package, method, sides))


def _file_name(*parts: str | None) -> str:
    """Cut by bytes, which is how file systems count. A class's name may hold a slash."""
    cut = (os.fsencode(part)[:75].decode(errors="ignore") for part in parts if part)
    return re.sub(r"[/\\\0]", "_", "-".join(cut)) + ".png"


def _index(label: str, labels: tuple[str, ...]) -> int:
    keys = [name_key(each) for each in labels]
    if name_key(label) not in keys:
        raise InputError(f"The model has no class {label!r}. Choose from {some(labels, 40)}.")
    return keys.index(name_key(label))


def _package_sides(package: Package, method: str) -> dict[str, Subject]:
    sides = {}
    for role, engine, file in ("reference", "reference", REFERENCE + ONNX), ("package", None, ONNX):
        if method == "lime":
            if engines.usable_engines(package, role == "reference") or role == "package":
                sides[role] = package_subject(package.path, engine)
        elif package.has(file):
            from edgeleaf_export.frontends.onnx.dequantize import read_back

            subject = package_subject(package.path, engine)
            sides[role] = replace(subject, graph=replace(read_back(package.read(file)), input=subject.input))
    return sides


def _maps(
    subjects: dict[str, Subject], photo: bytes, frame: Array, method: str, label: int, samples: int, seed: int
) -> dict[str, list[Array]]:
    # Each method's libraries take a second to import.
    if method == "lime":
        from edgeleaf.evaluation.explanation.lime import lime, segment

        log.info("Running %d altered copies of the photo", samples)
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
