"""One page that needs no other file."""

from jinja2 import Environment, PackageLoader

from edgeleaf.benching.results import BenchResult
from edgeleaf.benching.tables import comparison, details, entries, remarks


def render(result: BenchResult) -> str:
    from edgeleaf.benching.formats.plots import plots  # matplotlib is slow to import

    pages = Environment(loader=PackageLoader("edgeleaf.benching.formats", "."), autoescape=True)
    return pages.get_template("page.html").render(
        packages=", ".join(dict.fromkeys(each.package for each in result.devices)),
        comparison=comparison(result),
        remarks=remarks(result),
        plots=plots(entries(result)),
        details=details(result),
    )
