from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edgeleaf.cli import conventions
from edgeleaf.cli.output import JsonFlag, print_json, print_text
from edgeleaf.cli.wide import print_wide
from edgeleaf.publishing.privacy import public_name


def evaluate(
    models: Annotated[
        list[str], Argument(help="Models or packages. Several are compared.", metavar="MODEL|PACKAGE...")
    ],
    data: Annotated[Path, Option(help="A folder or zip with one folder per class.", metavar="PHOTOS")],
    split: Annotated[str, Option(help="The photos to score.", metavar="test|val|train|all")] = "test",
    engine: Annotated[
        str | None, Option(help="For packages: litert, openvino, onnxruntime or reference.", metavar="NAME")
    ] = None,
    labels: Annotated[Path | None, Option(help="A model's classes, in order.", metavar="FILE")] = None,
    out: Annotated[
        Path | None,
        Option(
            help="For the pictures, the page and the CSV.", metavar="DIR", show_default="evaluations/NAME"
        ),
    ] = None,
    no_files: Annotated[bool, Option("--no-files", help="Only print the result.")] = False,
    scale: conventions.ScaleOption = None,
    mean: conventions.MeanOption = None,
    std: conventions.StdOption = None,
    channels: conventions.ChannelsOption = None,
    filter: conventions.FilterOption = None,
    fit: conventions.FitOption = None,
    size: conventions.SizeOption = None,
    json: JsonFlag = False,
) -> None:
    """Score models and packages on labelled photos, per class and averaged."""
    from edgeleaf.commands.evaluate import evaluate
    from edgeleaf.evaluation import tables

    result = evaluate(
        models,
        data,
        split=split,
        engine=engine,
        labels=labels,
        scale=scale,
        mean=mean,
        std=std,
        channels=channels,
        filter=filter,
        fit=fit,
        size=size,
        out=out,
        files=not no_files,
    )
    if json:
        print_json(asdict(result) | {"folder": result.folder and public_name(result.folder, ".")})
        return
    if len(result.models) == 1:
        print_wide(*tables.class_table(result.models[0]))
        print_text("")
    print_wide(*tables.comparison(result))
    wrote = [f"Wrote {result.folder}. Its evaluation.html has every class and the pictures."]
    print_text("\n".join(["", *tables.remarks(result), *(wrote if result.folder else [])]))
