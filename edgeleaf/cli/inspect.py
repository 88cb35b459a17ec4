from dataclasses import asdict
from pathlib import Path

from edgeleaf.cli.options import argument, takes
from edgeleaf.cli.output import print_json, print_table, print_text


@takes(argument("path", Path, "A folder or zip of photos, or a package.", "PHOTOS|PACKAGE"))
def inspect(path: Path, json: bool) -> None:
    """Check a set of photos for leaks and telling backgrounds, or list what a package holds."""
    from edgeleaf.commands.inspect import inspect
    from edgeleaf.evaluation.inspection.results import PackageInspection
    from edgeleaf.evaluation.inspection.tables import package_parts, photos_parts
    from edgeleaf_runtime.manifest import damaged

    result = inspect(path)
    if json:
        print_json(asdict(result))
    else:
        parts = package_parts(result) if isinstance(result, PackageInspection) else photos_parts(result)
        for number, part in enumerate(parts):
            if number:
                print_text("")
            if isinstance(part, tuple):
                print_table(*part)
            else:
                print_text(*part)
    if isinstance(result, PackageInspection) and result.damaged:
        raise damaged(str(path), f"the hash of {', '.join(result.damaged)} does not match")
