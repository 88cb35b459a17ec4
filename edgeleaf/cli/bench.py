from pathlib import Path
from typing import Any

import typer

from edgeleaf.cli.options import argument, option, switch, takes
from edgeleaf.cli.output import print_json, print_table, print_text


@takes(
    argument("package", Path, "Default: the newest in packages/.", default=None),
    option("device", list[str], "cpu (the default), gpu, rpi or android. Repeat it to compare."),
    option("data", Path, "Labelled photos, to measure accuracy."),
    option("field", Path, "A second labelled set, shown beside the first."),
    option("host", str, "The Pi, as USER@HOST. Default: EDGELEAF_RPI."),
    option("serial", str, "The phone, when several are connected."),
    option("engine", list[str], "Only litert, openvino or onnxruntime. Repeatable."),
    option("threads", int, "Threads for the latency figures.", default=1),
    option("runs", int, "Least number of timed runs of each model.", default=200),
    option("seconds", float, "Least time spent timing each engine.", default=3),
    option("sustained", float, "Then run this long, for heat.", "MINUTES", 0),
    option("max_photos", int, "Score at most this many of each set."),
    option("merge", list[Path], "An earlier result's JSON to add to the comparison. Repeatable."),
    option("out", list[Path], "Write a .json, .csv, .md, .tex or .html file. Repeatable."),
    switch("details", "Print every table, not just the first."),
)
def bench(json: bool, details: bool, **options: Any) -> None:
    """Measure a package's accuracy and speed beside its full-precision reference."""
    from edgeleaf.bench import tables
    from edgeleaf.commands.bench import bench

    def show(table: tables.Table) -> None:
        names = sum(column in ("Device", "Engine", "Model") for column in table.columns[:3])
        print_table(table.columns, table.rows, names)
        print_text("")

    result = bench(**options)
    if json:
        print_json(result.to_json())
    else:
        show(tables.comparison(result))
        print_text(*tables.remarks(result), "")
        for table in tables.details(result):
            if details or table.title == tables.SUSTAINED:
                print_text(table.title)
                show(table)
    if any(each.error for each in result.devices):
        raise typer.Exit(1)
