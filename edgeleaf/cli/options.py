"""Declaring a command's options, and those that several commands share."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

import typer

Command = Callable[..., None]
REQUIRED = ...


def argument(
    name: str, kind: Any, text: str, metavar: str | None = None, default: Any = REQUIRED
) -> Parameter:
    info = typer.Argument(default, help=text, metavar=metavar)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=info, annotation=kind)


def option(
    name: str,
    kind: Any,
    text: str,
    metavar: str | None = None,
    default: Any = None,
    flag: str = "",
    **more: Any,
) -> Parameter:
    """`flag` replaces --NAME, and `more` is for typer.Option. A bool with no flag also gets --no-NAME."""
    info = typer.Option(default, *filter(None, [flag]), help=text, metavar=metavar, **more)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=info, annotation=kind)


def switch(name: str, text: str, **more: Any) -> Parameter:
    return option(name, bool, text, default=False, flag=f"--{name.replace('_', '-')}", **more)


def takes(*parameters: Parameter) -> Callable[[Command], Command]:
    """Give a command these and --json, as keywords. None is left out, so the function's default holds."""

    def declare(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            command(**{name: value for name, value in given.items() if value is not None})

        run.__signature__ = Signature([*parameters, switch("json", "Print the result as JSON.")])  # type: ignore[attr-defined]
        return run

    return declare


PACKAGE = argument("package", Path, "A package folder, its zip, or its model.tflite.")
DATA = partial(option, "data", Path, "A folder or zip with one folder per class.", "PHOTOS")

_own = partial(option, rich_help_panel="Your own model's preprocessing (detected if left out)")
OWN_MODEL = (
    option("labels", Path, "A model's class names, in the order of its outputs.", "FILE"),
    _own("scale", str, "The range of its input: 0-255, 0-1, -1..1, imagenet or caffe.", "NAME"),
    _own("mean", str, "The mean to subtract, for another scale: one number or three.", "A,B,C"),
    _own("std", str, "The standard deviation to divide by, after subtracting the mean.", "A,B,C"),
    _own("channels", str, "The order of its colour channels.", "rgb|bgr"),
    _own(
        "filter",
        str,
        "Resizing: bilinear (Pillow's), linear (OpenCV's, TensorFlow's), nearest, bicubic, lanczos or box.",
        "NAME",
    ),
    _own("fit", str, "squash, crop, or a centre crop of a given share: crop:0.875.", "HOW"),
    _own("size", str, "Its input size, if the model does not fix one.", "HEIGHTxWIDTH"),
)
