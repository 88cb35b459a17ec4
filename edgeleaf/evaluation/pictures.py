"""The confusion matrix, the ROC curves and the worst mistakes, as PNG."""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import PurePath

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from edgeleaf.evaluation.running import Run
from edgeleaf.photos import Photo
from edgeleaf.photos.streaming import own_proportions
from edgeleaf.reports.pages import caption, png
from edgeleaf_export.wording import count
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import decode, resize

MOST_NAMED = 60  # classes on the matrix's axes
MOST_CURVES = 10  # as many as there are colours
MOST_MISTAKES, ACROSS, THUMBNAIL = 12, 4, 256


def pictures(done: Run, photos: Mapping[str, Photo], source: str) -> dict[str, bytes]:
    side = 4.5 + 0.25 * min(len(done.evaluated.scores.classes), MOST_NAMED)
    drawn = {"confusion": png(partial(_confusion, done), side + 0.8, side, source)}
    if done.evaluated.scores.macro.auc is not None:
        drawn["roc"] = png(partial(_curves, done), 6.4, 5.6, source)
    if rows := math.ceil(min(len(done.evaluated.mistakes), MOST_MISTAKES) / ACROSS):
        drawn["mistakes"] = png(
            partial(_mistakes, done, photos, rows), 2.6 * ACROSS, 0.6 + 3.1 * rows, source
        )
    return drawn


def _confusion(done: Run, figure: Figure) -> None:
    scores, axes = done.evaluated.scores, figure.subplots()
    counts = np.array(scores.confusion)
    shares = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Greens", vmin=0, vmax=100, interpolation="nearest")
    figure.colorbar(image, shrink=0.7, label="% of the true class")
    axes.grid(False)
    axes.set(title=caption(done.evaluated.model, 40), xlabel="Predicted class", ylabel="True class")
    if len(counts) <= MOST_NAMED:
        names = [caption(label) for label in scores.classes]
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 55 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=9)


def _curves(done: Run, figure: Figure) -> None:
    axes, classes = figure.subplots(), done.evaluated.scores.classes
    ranked = sorted((each.auc, label) for label, each in classes.items() if each.auc is not None)
    lines, names = [], []
    for auc, label in ranked[:MOST_CURVES]:
        index = done.labels.index(label)
        false, true, _ = roc_curve(done.truth == index, done.probabilities[:, index])
        lines += axes.plot(false, true, zorder=3 - auc)  # the worst on top
        names.append(f"{caption(label)}: {auc:.4f}")
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    title = f"AUC, the lowest {MOST_CURVES}" if len(ranked) > MOST_CURVES else "AUC"
    axes.legend(lines, names, loc="lower right", title=title)
    axes.set(
        title=caption(done.evaluated.model, 40), xlabel="False positive rate", ylabel="True positive rate"
    )


def _mistakes(done: Run, photos: Mapping[str, Photo], rows: int, figure: Figure) -> None:
    mistakes = done.evaluated.mistakes
    worst = mistakes[:MOST_MISTAKES]
    part = f"the most confident {len(worst)} of " * (len(worst) < len(mistakes))
    figure.suptitle(f"{caption(done.evaluated.model, 40)}: {part}{count(len(mistakes), 'mistake')}")
    for number, each in enumerate(worst, 1):
        image = decode(photos[each.photo].read(), Resize(THUMBNAIL, THUMBNAIL), each.photo)
        axes = figure.add_subplot(rows, ACROSS, number)
        axes.imshow(resize(image, own_proportions(image, THUMBNAIL)))
        axes.set_axis_off()
        said = f"true: {caption(each.truth)}\npredicted: {caption(each.answer, 20)}, {each.confidence:.0%}"
        axes.set_title(f"{caption(PurePath(each.photo).name, 32)}\n{said}", size=9)
