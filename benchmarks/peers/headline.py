"""The README's table and picture: LiteRT, on mango and beans."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure

from benchmarks.peers.tables import fill, measured
from benchmarks.peers.work import Record

README, PICTURE = Path("README.md"), Path("docs/peers.png")
CASES = {"Mango": "mdcn-mango", "Beans": "mdcn-beans"}
# A row's name, less any seed -> its title in the table, and in the picture.
ROWS = {
    "reference": ("Full precision", "full precision"),
    "converter": ("TensorFlow's int8 converter", "stock int8"),
    "mobilenetv3small-float": ("Stock MobileNetV3-Small, fine-tuned, float", "MobileNetV3"),
    "edgeleaf-unpruned": ("`edgeleaf export --int8 --prune off`", "--prune off"),
    "edgeleaf-default": ("`edgeleaf export --int8`", "default"),
    "edgeleaf-student": ("`edgeleaf export --int8 --student mobilenetv2`", "--student"),
}


def figures(case: Record, name: str) -> tuple[float, ...]:
    """Test accuracy, milliseconds and megabytes, as the mean over seeds. Empty if it was not run."""
    found = measured(case, name)
    triples = [(each["test"]["accuracy"], each["p50_ms"], each["bytes"] / 1e6) for each in found]
    return tuple(map(mean, zip(*triples, strict=True)))


def table(results: Record) -> Iterator[list[str]]:
    yield ["Model", *(cell for title in CASES for cell in (f"{title}: accuracy", "ms", "MB"))]
    for name, (title, _) in ROWS.items():
        found = [figures(results[case], name) for case in CASES.values()]
        cells = [[f"{one[0]:.1f}%", f"{one[1]:.2f}", f"{one[2]:.2f}"] if one else [""] * 3 for one in found]
        yield [title, *(cell for some in cells for cell in some)]


def draw(results: Record) -> None:
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    for axes, (title, case) in zip(figure.subplots(1, 2, sharey=True), CASES.items(), strict=True):
        axes.set_yticks(range(len(ROWS)), [label for _, label in ROWS.values()])
        for place, name in enumerate(ROWS):
            if found := figures(results[case], name):
                bar = axes.barh(place, found[1], color="#2e7d32" if "edgeleaf" in name else "#9e9e9e")
                axes.bar_label(bar, [f"{found[1]:.2f} ms, {found[0]:.1f}% right"], padding=4, fontsize=9)
        axes.set(title=title, xticks=[], ylim=(len(ROWS) - 0.5, -0.5))
        axes.margins(x=0.55)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(PICTURE, dpi=110)


def rewrite_readme(results: Record) -> None:
    fill(README, "headline", lambda _: table(results))
    draw(results)
