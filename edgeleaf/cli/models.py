from dataclasses import asdict

from edgeleaf.cli.output import JsonFlag, print_json, print_text
from edgeleaf.cli.wide import print_wide
from edgeleaf.commands.models import models as listed


def models(json: JsonFlag = False) -> None:
    """List the models that train and export know by name."""
    if json:
        print_json([{"name": name, **asdict(entry)} for name, entry in listed().items()])
        return
    rows = [
        [
            name,
            entry.paper,
            f"{entry.parameters / 1e6:.1f} M",
            f"{4 * entry.parameters / 1e6:.0f}",
            entry.weights or "none",
            entry.licence,
        ]
        for name, entry in listed().items()
    ]
    print_wide(["Name", "Paper", "Parameters", "Float MB", "Pretrained weights", "Their licence"], rows)
    print_text("Sizes leave out the last layer, which depends on the classes.")
