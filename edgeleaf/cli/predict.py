from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from edgeleaf.cli.output import JsonFlag, print_json, print_table


def predict(
    package: Annotated[Path, typer.Argument(help="A package folder, its zip, or its model.tflite.")],
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of photos.")],
    engine: Annotated[
        str | None,
        typer.Option(help="litert, openvino, onnxruntime or reference. Default: the best one installed."),
    ] = None,
    threads: Annotated[int, typer.Option(help="Threads for each inference.")] = 1,
    together: Annotated[
        bool, typer.Option("--together", help="The photos show one plant: give one answer.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Classify photos with a package."""
    from edgeleaf.commands.predict import predict
    from edgeleaf_runtime import InputError, Prediction

    def cells(answer: Prediction) -> tuple[str, str]:
        doubt = f" (unsure: {answer.reason})" if answer.unsure else ""
        return answer.label, f"{answer.confidence:.1%}{doubt}"

    if together:
        plant = predict(package, photos, engine=engine, threads=threads, together=True)
        if json:
            print_json(asdict(plant))
        else:
            row = dict(zip(("Label", "Confidence"), cells(plant), strict=True))
            row["Also seen"] = ", ".join(plant.also)
            row["Photos left out"] = ", ".join(f"{count} {why}" for why, count in plant.left_out.items())
            row = {heading: cell for heading, cell in row.items() if cell}
            print_table(tuple(row), [tuple(row.values())])
        return
    answers = predict(package, photos, engine=engine, threads=threads)
    read = {path: answer for path, answer in answers.items() if not isinstance(answer, InputError)}
    if json:
        print_json(
            [
                {"photo": path, **(asdict(read[path]) if path in read else {"error": str(answer)})}
                for path, answer in answers.items()
            ]
        )
    elif read:
        print_table(("Photo", "Label", "Confidence"), ((str(path), *cells(read[path])) for path in read))
    if errors := [str(answer) for path, answer in answers.items() if path not in read]:
        count = f"{len(errors)} of {len(answers)} photos cannot be read.\n" if len(answers) > 1 else ""
        raise InputError(count + "\n".join(errors))
