"""The options that describe a user's own model, for each command that opens one."""

from typing import Annotated, Any

from typer import Option


def _own(text: str, metavar: str) -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel="Your own model (found if left out)")


ScaleOption = Annotated[str | None, _own("Its values: 0-255, 0-1, -1..1, imagenet or caffe.", "NAME")]
MeanOption = Annotated[str | None, _own("With --std, for another scale: one number or three.", "A,B,C")]
StdOption = Annotated[str | None, _own("What it divides by after subtracting the mean.", "A,B,C")]
ChannelsOption = Annotated[str | None, _own("The order of its colours.", "rgb|bgr")]
FilterOption = Annotated[
    str | None,
    _own("bilinear (Pillow's), linear (OpenCV's, TensorFlow's), nearest, bicubic, lanczos or box.", "NAME"),
]
FitOption = Annotated[str | None, _own("squash, crop, or a share of the centre: crop:0.875.", "HOW")]
SizeOption = Annotated[str | None, _own("Needed if the model leaves its input size open.", "HEIGHTxWIDTH")]
