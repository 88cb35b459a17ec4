from dataclasses import asdict
from pathlib import Path
from typing import Any

import edgeleaf
from edgeleaf.cli.options import DATA, OWN_MODEL, REQUIRED, argument, option, switch, takes
from edgeleaf.cli.output import print_json, print_table, print_text
from edgeleaf.publishing.privacy import public_name


@takes(
    argument("models", list[str], "Models or packages. Several are compared.", "MODEL|PACKAGE..."),
    DATA(REQUIRED),
    option("split", str, "The photos to score.", "test|val|train|all", "test"),
    option("engine", str, "For packages: litert, openvino, onnxruntime or reference.", "NAME"),
    option("out", Path, "The folder for the plots, HTML and CSV.", "DIR", show_default="evaluations/NAME"),
    switch("no_files", "Only print the result."),
    *OWN_MODEL,
)
def evaluate(json: bool, no_files: bool, **options: Any) -> None:
    """Score models and packages on labelled photos, per class and averaged."""
    from edgeleaf.evaluation import tables

    result = edgeleaf.evaluate(files=not no_files, **options)
    if json:
        print_json(asdict(result) | {"folder": result.folder and public_name(result.folder, ".")})
        return
    if len(result.models) == 1:
        print_table(*tables.class_table(result.models[0]), names=1)
        print_text("")
    print_table(*tables.comparison(result), names=1)
    print_text("", *tables.remarks(result))
    if result.folder:
        print_text(f"Wrote {result.folder}. Its evaluation.html has every class and the plots.")
