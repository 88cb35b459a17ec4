from pathlib import Path
from typing import Annotated

import typer

from edgeleaf.cli.output import JsonFlag, print_json, print_text
from edgeleaf.cli.wide import print_wide


def bench(
    package: Annotated[Path | None, typer.Argument(help="Default: the newest in packages/.")] = None,
    device: Annotated[
        list[str] | None, typer.Option(help="cpu (the default), gpu, rpi or android. Repeat it to compare.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="Labelled photos, to measure accuracy.")] = None,
    field: Annotated[Path | None, typer.Option(help="A second labelled set, shown beside the first.")] = None,
    host: Annotated[str | None, typer.Option(help="The Pi, as USER@HOST. Default: EDGELEAF_RPI.")] = None,
    serial: Annotated[str | None, typer.Option(help="The phone, when several are connected.")] = None,
    engine: Annotated[
        list[str] | None, typer.Option(help="Only litert, openvino or onnxruntime. Repeatable.")
    ] = None,
    threads: Annotated[int, typer.Option(help="Threads for the latency figures.")] = 1,
    runs: Annotated[int, typer.Option(help="Least number of timed runs of each model.")] = 200,
    seconds: Annotated[float, typer.Option(help="Least time spent timing each engine.")] = 3,
    sustained: Annotated[float, typer.Option(metavar="MINUTES", help="Then run this long, for heat.")] = 0,
    max_photos: Annotated[int | None, typer.Option(help="Score at most this many of each set.")] = None,
    merge: Annotated[
        list[Path] | None, typer.Option(help="An earlier result's JSON to add to the comparison. Repeatable.")
    ] = None,
    out: Annotated[
        list[Path] | None, typer.Option(help="Write a .json, .csv, .md, .tex or .html file. Repeatable.")
    ] = None,
    details: Annotated[
        bool, typer.Option("--details", help="Print every table, not just the first.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Measure a package's accuracy and speed beside its full-precision reference."""
    from edgeleaf.bench import tables
    from edgeleaf.commands.bench import bench

    def show(table: tables.Table) -> None:
        names = sum(column in ("Device", "Engine", "Model") for column in table.columns[:3])
        print_wide(table.columns, table.rows, names)
        print_text("")

    result = bench(
        package,
        device=device or (),
        data=data,
        field=field,
        host=host,
        serial=serial,
        engine=engine or (),
        threads=threads,
        runs=runs,
        seconds=seconds,
        sustained=sustained,
        max_photos=max_photos,
        merge=merge or (),
        out=out or (),
    )
    if json:
        print_json(result.to_json())
    else:
        show(tables.comparison(result))
        print_text("\n".join(tables.remarks(result)) + "\n")
        for table in tables.details(result):
            if details or table.title == tables.SUSTAINED:
                print_text(table.title)
                show(table)
    if any(each.error for each in result.devices):
        raise typer.Exit(1)
