from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import edgeleaf
from edgeleaf.cli import conventions
from edgeleaf.cli.output import JsonFlag, print_json, print_table, print_text
from edgeleaf.models.names import NAMES


def _search(text: str, metavar: str) -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel="Steering the search")


def export(
    model: Annotated[
        str,
        Option(help=f"A Keras or ONNX file, a SavedModel, or {', '.join(NAMES)}.", metavar="NAME|FILE"),
    ],
    int8: Annotated[bool, Option("--int8", help="Quantize to int8.")] = False,
    fp16: Annotated[bool, Option("--fp16", help="Store the weights as float16.")] = False,
    data: Annotated[
        Path | None, Option(help="A folder or zip with one folder per class.", metavar="PHOTOS")
    ] = None,
    field: Annotated[
        Path | None, Option(help="More labelled photos, only to score the package on.", metavar="PHOTOS")
    ] = None,
    prune: Annotated[
        str | None,
        Option(help="auto, off, or the share of multiply-adds to remove.", show_default="auto with --int8"),
    ] = None,
    max_drop: Annotated[float, Option(help="The most accuracy to lose.", metavar="POINTS")] = 1.0,
    student: Annotated[
        str | None, Option(help="Distil into this backbone, e.g. mobilenetv2.", metavar="NAME")
    ] = None,
    formats: Annotated[str, Option("--format", help="The formats to write.")] = "tflite,openvino,onnx",
    labels: Annotated[
        Path | None, Option(help="The classes' names, in the outputs' order.", metavar="FILE")
    ] = None,
    out: Annotated[
        Path | None, Option(help="The package.", metavar="DIR", show_default="packages/NAME")
    ] = None,
    scale: conventions.ScaleOption = None,
    mean: conventions.MeanOption = None,
    std: conventions.StdOption = None,
    channels: conventions.ChannelsOption = None,
    filter: conventions.FilterOption = None,
    fit: conventions.FitOption = None,
    size: conventions.SizeOption = None,
    effort: Annotated[str, _search("How long to search and train.", "quick|normal|thorough")] = "normal",
    min_speedup: Annotated[
        float | None, _search("The most accurate model this much faster.", "TIMES")
    ] = None,
    max_mb: Annotated[float | None, _search("The most accurate model of at most this size.", "MB")] = None,
    sparsity: Annotated[
        float, _search("Zero this share of weights: a smaller zip, no faster.", "SHARE")
    ] = 0.0,
    target: Annotated[Path | None, _search("Use the op costs that a bench measured.", "RESULT.json")] = None,
    seed: Annotated[int, _search("The same seed gives the same model.", "N")] = 0,
    json: JsonFlag = False,
) -> None:
    """Prune and quantize a model into a package for LiteRT, OpenVINO and ONNX Runtime."""
    from edgeleaf.reports.export_summary import engine_table, remarks

    amount: Any = prune
    with suppress(TypeError, ValueError):
        amount = float(amount)
    result = edgeleaf.export(
        model,
        int8=int8,
        fp16=fp16,
        data=data,
        field=field,
        prune=amount,
        max_drop=max_drop,
        student=student,
        formats=[name.strip().lower() for name in formats.split(",")],
        labels=labels,
        out=out,
        scale=scale,
        mean=mean,
        std=std,
        channels=channels,
        filter=filter,
        fit=fit,
        size=size,
        effort=effort,
        min_speedup=min_speedup,
        max_mb=max_mb,
        sparsity=sparsity,
        target=target,
        seed=seed,
    )
    if json:
        print_json({"path": result.path, **asdict(result.report)})
        return
    print_table(*engine_table(result.report))
    print_text(
        "\n".join(["", *remarks(result.report), f"Wrote {result.path}. Its report.html has the details."])
    )
