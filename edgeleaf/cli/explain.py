from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edgeleaf.cli import conventions
from edgeleaf.cli.output import JsonFlag, print_json, print_text
from edgeleaf.cli.wide import print_wide


def explain(
    model: Annotated[str, Argument(help="A model or a package.", metavar="MODEL|PACKAGE")],
    photo: Annotated[Path, Argument(help="One photo.")],
    method: Annotated[
        str | None,
        Option(help="LIME runs an int8 package itself.", metavar="gradcam++|lime", show_default="gradcam++"),
    ] = None,
    label: Annotated[
        str | None, Option("--class", help="The class to explain.", metavar="NAME", show_default="the answer")
    ] = None,
    samples: Annotated[int, Option(help="Altered copies of the photo, for LIME.", metavar="N")] = 600,
    seed: Annotated[int, Option(help="The same seed gives the same LIME.", metavar="N")] = 0,
    data: Annotated[
        Path | None,
        Option(help="For a model that needs a head, or its preprocessing found.", metavar="PHOTOS"),
    ] = None,
    labels: Annotated[Path | None, Option(help="A model's classes, in order.", metavar="FILE")] = None,
    out: Annotated[
        Path | None, Option(help="The picture.", metavar="FILE.png", show_default="in explanations/")
    ] = None,
    scale: conventions.ScaleOption = None,
    mean: conventions.MeanOption = None,
    std: conventions.StdOption = None,
    channels: conventions.ChannelsOption = None,
    filter: conventions.FilterOption = None,
    fit: conventions.FitOption = None,
    size: conventions.SizeOption = None,
    json: JsonFlag = False,
) -> None:
    """Show which parts of a photo an answer rests on, for a package beside its reference."""
    from edgeleaf.commands.explain import METHODS, explain

    result = explain(
        model,
        photo,
        method=method,
        label=label,
        samples=samples,
        seed=seed,
        data=data,
        labels=labels,
        scale=scale,
        mean=mean,
        std=std,
        channels=channels,
        filter=filter,
        fit=fit,
        size=size,
        out=out,
    )
    if json:
        print_json(asdict(result, dict_factory=lambda items: {k: v for k, v in items if k != "heat"}))
        return
    sides = result.sides
    rows = {
        "Runs as": [side.runs_as for side in sides],
        "Answer": [side.answer for side in sides],
        "Confidence": [f"{side.confidence:.1%}" for side in sides],
    }
    if any(side.reason for side in sides):
        rows["Unsure"] = [side.reason or "-" for side in sides]
    if any(side.answer != result.label for side in sides):
        rows[f"In {result.label}"] = [f"{side.probability:.1%}" for side in sides]
    rows["Hottest spot"] = [
        f"{side.peak[0]:.0%} across, {side.peak[1]:.0%} down" if side.peak else "-" for side in sides
    ]
    print_wide(["", *(side.role.title() for side in sides)], [[name, *row] for name, row in rows.items()])
    moved = [] if result.moved is None else [f"{result.moved:.0f}% of the attention moved."]
    wrote = f"Wrote {result.path}: {METHODS[result.method]} for {result.label}."
    print_text("\n".join(["", *moved, *result.notes, wrote]))
