from dataclasses import asdict

from edgeleaf.cli.options import takes
from edgeleaf.cli.output import print_json, print_table, print_text
from edgeleaf.commands.models import models as listed

COLUMNS = ["Name", "Paper", "Parameters", "Float MB", "Pretrained weights", "Their licence"]


@takes()
def models(json: bool) -> None:
    """List the models that train and export know by name."""
    if json:
        print_json([{"name": name, **asdict(entry)} for name, entry in listed().items()])
        return
    rows = []
    for name, entry in listed().items():
        sizes = f"{entry.parameters / 1e6:.1f} M", f"{4 * entry.parameters / 1e6:.0f}"
        rows.append([name, entry.paper, *sizes, entry.weights or "none", entry.licence])
    print_table(COLUMNS, rows, names=1)
    print_text("Sizes leave out the last layer, which depends on the classes.")
