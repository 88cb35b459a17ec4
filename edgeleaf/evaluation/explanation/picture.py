"""The photo and its overlays, side by side."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from edgeleaf.evaluation.explanation.attention import Attention
from edgeleaf.reports.pages import caption, png
from edgeleaf_export import Array

PANEL = 3.6  # inches


def overlays(frame: Array, sides: Sequence[Attention], title: str, name: str, source: str) -> bytes:
    def draw(figure: Figure) -> None:
        figure.suptitle(title)
        plain, *panels = figure.subplots(1, 1 + len(sides))
        plain.set_title(caption(name, 36), size=10)
        plain.imshow(frame)
        plain.set_axis_off()
        for axes, side in zip(panels, sides, strict=True):
            axes.imshow(frame.mean(2), cmap="gray", vmin=0, vmax=255)  # a leaf's colours would pass for heat
            image = axes.imshow(side.heat, cmap="inferno", vmin=0, vmax=1, alpha=0.55)
            said = f"{caption(side.answer)}, {side.confidence:.1%}"
            doubt = f"\nunsure: {side.reason}" if side.reason else ""
            axes.set_title(f"{side.role.title()}\n{said}{doubt}", size=10)
            axes.set_axis_off()
        figure.colorbar(image, ax=panels, shrink=0.6, label="Evidence for the class")

    tallness = min(frame.shape[0] / frame.shape[1], 1.5)
    return png(draw, PANEL * (1 + len(sides)) + 0.8, PANEL * tallness + 0.9, source)
