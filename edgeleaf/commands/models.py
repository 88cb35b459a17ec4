"""edgeleaf models"""

from edgeleaf.models.names import ENTRIES, Entry


def models() -> dict[str, Entry]:
    """The models that can be asked for by name."""
    return dict(ENTRIES)
