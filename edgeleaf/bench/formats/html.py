"""One page that needs no other file."""

from edgeleaf.bench.results import BenchResult
from edgeleaf.bench.tables import comparison, details, entries, remarks


def render(result: BenchResult) -> str:
    from edgeleaf.bench.formats.plots import plots  # matplotlib is slow to import
    from edgeleaf.reports.pages import render_page

    return render_page(
        "bench.html",
        packages=", ".join(dict.fromkeys(each.package for each in result.devices)),
        comparison=comparison(result),
        remarks=remarks(result),
        plots=plots(entries(result)),
        details=details(result),
    )
