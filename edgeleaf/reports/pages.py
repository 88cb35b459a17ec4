"""Offline HTML pages: their templates, and the plots inside them."""

import base64
import io
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from jinja2 import Environment, PackageLoader
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

COLOURS = {"reference": "#6f7a75", "float16": "#3b78b0", "package": "#2c8a4b"}
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a name is text
    "svg.fonttype": "none",  # the browser has fonts for every script
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ece9",
}


def render_page(template: str, **values: Any) -> str:
    pages = Environment(loader=PackageLoader("edgeleaf.reports"), autoescape=True)
    return pages.get_template(template).render(**values)


def svg(draw: Callable[[Axes], None], height: float) -> str:
    """The plot, in base64."""
    image = _drawn(lambda figure: draw(figure.subplots()), 10, height, format="svg", metadata={"Date": None})
    return base64.b64encode(image).decode()


def png(draw: Callable[[Figure], None], width: float, height: float, source: str = "") -> bytes:
    """Its only metadata is `source`, the digest of what it shows."""
    metadata = {"Software": None, "Source": source}
    return _drawn(draw, width, height, format="png", metadata=metadata, pil_kwargs={"compress_level": 3})


def _drawn(draw: Callable[[Figure], None], width: float, height: float, **saving: Any) -> bytes:
    with mpl.rc_context(STYLE):
        draw(figure := Figure(figsize=(width, height), dpi=130, layout="constrained"))
        figure.savefig(image := io.BytesIO(), **saving)
    return image.getvalue()


def caption(text: str, most: int = 28) -> str:
    """A user's name for a picture: drawable, and cut in the middle, since names differ at their ends."""
    text = "".join(char if char.isprintable() else "?" for char in text)
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 - most + 1 :]}"


def log_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
