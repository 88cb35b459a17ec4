import os
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import typer

import edgeleaf
from edgeleaf.cli.options import DATA, OWN_MODEL, option, switch, takes
from edgeleaf.cli.output import print_json, print_table, print_text
from edgeleaf.models.names import NAMES

_search = partial(option, rich_help_panel="The compression search")


def _ratio(text: str) -> float | str:
    """Anything else is left for the command to take or refuse."""
    try:
        return float(text)
    except ValueError:
        return text


def _ask() -> bool:
    with suppress(typer.Abort):
        return typer.confirm("\nFinish and write the best model so far?", err=True)
    return False


@takes(
    option(
        "model",
        str,
        f"A Keras or ONNX file, a SavedModel, or {', '.join(NAMES)}.",
        "NAME|FILE",
        show_default="one is trained on --data",
    ),
    switch("int8", "Quantize to int8."),
    switch("fp16", "Store the weights as float16."),
    DATA(),
    option("unlabelled", Path, "More photos, with no labels, for a teacher to label.", "PHOTOS"),
    option("field", Path, "More labelled photos, only to score the package on.", "PHOTOS"),
    option(
        "prune",
        str,
        "auto, off, or the share of multiply-adds to remove.",
        "auto|off|RATIO",
        show_default="auto with --int8",
        parser=_ratio,
    ),
    option("max_drop", float, "The most accuracy to lose, in percentage points.", "POINTS", 1.0),
    option("student", str, "Distil into this backbone, e.g. mobilenetv4small.", "NAME"),
    option("minutes", float, "The most time to take.", "N", 30.0),
    switch("keep_best", "On Ctrl-C, write the best model so far without asking."),
    option("formats", str, "The formats to write.", default="tflite,openvino,onnx", flag="--format"),
    option("out", Path, "The package folder to write.", "DIR", show_default="packages/NAME"),
    *OWN_MODEL,
    _search("effort", str, "How long to search and train.", "quick|normal|thorough", "normal"),
    _search("min_speedup", float, "Choose the most accurate model that is this much faster.", "TIMES"),
    _search("max_mb", float, "Choose the most accurate model of at most this size.", "MB"),
    _search("max_ms", float, "Choose the most accurate model that takes at most this long.", "MS"),
    _search("sparsity", float, "Zero this share of the weights. The zip shrinks; speed stays.", "SHARE", 0.0),
    _search("target", Path, "Optimize for the device that this bench result measured.", "RESULT.json"),
    _search("seed", int, "The seed of every random choice.", "N", 0),
)
def export(json: bool, formats: str, keep_best: bool, **options: Any) -> None:
    """Prune and quantize a model into a package for LiteRT, OpenVINO and ONNX Runtime."""
    from edgeleaf.reports.export_summary import engine_table, remarks

    names = [name.strip().lower() for name in formats.split(",")]
    result = edgeleaf.export(formats=names, keep_best=keep_best or (os.isatty(0) and _ask), **options)
    if json:
        print_json({"path": result.path, **asdict(result.report)})
        return
    print_table(*engine_table(result.report))
    print_text("", *remarks(result.report), f"Wrote {result.path}. Its report.html has the details.")
