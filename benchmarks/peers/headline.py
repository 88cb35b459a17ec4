"""The table of each way to shrink a DenseNet-121: LiteRT, on mango and beans."""

from collections.abc import Iterator
from statistics import mean

from benchmarks.peers.tables import measured
from benchmarks.peers.work import Record

CASES = {"Mango": "mdcn-mango", "Beans": "mdcn-beans"}
# A row's name, less any seed -> its title.
ROWS = {
    "reference": "Full precision",
    "converter": "TensorFlow's int8 converter",
    "mobilenetv3small-float": "Stock MobileNetV3-Small, fine-tuned, float",
    "edgeleaf-unpruned": "`edgeleaf export --int8 --prune off`",
    "edgeleaf-default": "`edgeleaf export --int8`",
    "edgeleaf-student": "`edgeleaf export --int8 --student mobilenetv2`",
}


def figures(case: Record, name: str) -> tuple[float, ...]:
    """Test accuracy, milliseconds and megabytes, as the mean over seeds. Empty if it was not run."""
    found = measured(case, name)
    triples = [(each["test"]["accuracy"], each["p50_ms"], each["bytes"] / 1e6) for each in found]
    return tuple(map(mean, zip(*triples, strict=True)))


def table(results: Record) -> Iterator[list[str]]:
    yield ["Model", *(cell for title in CASES for cell in (f"{title}: accuracy", "ms", "MB"))]
    for name, title in ROWS.items():
        found = [figures(results[case], name) for case in CASES.values()]
        cells = [[f"{one[0]:.1f}%", f"{one[1]:.2f}", f"{one[2]:.2f}"] if one else [""] * 3 for one in found]
        yield [title, *(cell for some in cells for cell in some)]
