from dataclasses import asdict
from pathlib import Path
from typing import Any

import edgeleaf
from edgeleaf.cli.options import PACKAGE, argument, option, switch, takes
from edgeleaf.cli.output import print_json, print_table


@takes(
    PACKAGE,
    argument("photos", list[Path], "Photos, or folders of photos."),
    option("engine", str, "litert, openvino, onnxruntime or reference. Default: the best one installed."),
    option("threads", int, "Threads for each inference.", default=1),
    switch("together", "The photos show one plant: give one answer."),
)
def predict(json: bool, together: bool, **options: Any) -> None:
    """Classify photos with a package."""
    from edgeleaf_runtime import InputError, Prediction

    def cells(answer: Prediction) -> tuple[str, str]:
        doubt = f" (unsure: {answer.reason})" if answer.unsure else ""
        return answer.label, f"{answer.confidence:.1%}{doubt}"

    if together:
        plant = edgeleaf.predict(together=True, **options)
        if json:
            print_json(asdict(plant))
        else:
            row = dict(zip(("Label", "Confidence"), cells(plant), strict=True))
            row["Also seen"] = ", ".join(plant.also)
            row["Photos left out"] = ", ".join(f"{count} {why}" for why, count in plant.left_out.items())
            row = {heading: cell for heading, cell in row.items() if cell}
            print_table(tuple(row), [tuple(row.values())])
        return
    answers = edgeleaf.predict(together=False, **options)
    read = {path: answer for path, answer in answers.items() if not isinstance(answer, InputError)}
    if json:
        print_json(
            [
                {"photo": path, **(asdict(read[path]) if path in read else {"error": str(answer)})}
                for path, answer in answers.items()
            ]
        )
    elif read:
        print_table(("Photo", "Label", "Confidence"), [(str(path), *cells(read[path])) for path in read])
    if errors := [str(answer) for path, answer in answers.items() if path not in read]:
        count = f"{len(errors)} of {len(answers)} photos cannot be read.\n" if len(answers) > 1 else ""
        raise InputError(count + "\n".join(errors))
