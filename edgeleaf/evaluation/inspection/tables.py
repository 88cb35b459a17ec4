"""An inspection as the tables and lines that a terminal shows, in order."""

from collections.abc import Iterator

from pydantic import TypeAdapter, ValidationError

from edgeleaf.bench.results import BenchResult
from edgeleaf.evaluation.inspection.results import PackageInspection, PhotosInspection
from edgeleaf.reports.tables import Table
from edgeleaf_export.wording import count, some
from edgeleaf_runtime.manifest import Resize

SAMPLE_PAIRS = 3
LATER_KEYS: dict[str, object] = {"trust": {}}  # what stands in for them in an earlier report


def photos_parts(result: PhotosInspection) -> Iterator[Table | list[str]]:
    counts = {label: [*each.values(), sum(each.values())] for label, each in result.counts.items()}
    totals = [sum(column) for column in zip(*counts.values(), strict=True)]
    splits = [
        name.title() + " (made)" * (name in result.made_splits) for name in next(iter(result.counts.values()))
    ]
    rows = [
        [label, *(f"{each:,}" for each in numbers), f"{numbers[-1] / totals[-1]:.1%}"]
        for label, numbers in (*counts.items(), ("All", totals))
    ]
    yield ["Class", *splits, "Photos", "Share"], rows
    for each in result.duplicates:
        samples = [f"  {a}\n    and {b}" for a, b in each.pairs[:SAMPLE_PAIRS]]
        kind = {"copy": "Copies", "burst": "Shots seconds apart"}[each.kind]
        yield [f"{kind} in {each.where}: {count(len(each.pairs), 'pair')}", *samples]
    borders = result.borders
    duplicates = (
        "--json lists every pair of duplicates." if result.duplicates else "No duplicates were found."
    )
    tried = "There are too few photos to try the borders alone."
    if borders:
        tried = (
            f"Accuracy from the borders alone: {borders.accuracy:.1f}% on "
            f"{count(borders.photos, 'held-out photo')}, against {borders.chance:.1f}% by chance."
        )
    yield [
        f"Imbalance: {result.imbalance:.1f} to 1. Unreadable: {len(result.unreadable):,}. {duplicates}",
        tried,
    ]
    yield from filter(None, (result.notes, result.details))


def package_parts(result: PackageInspection) -> Iterator[Table | list[str]]:
    manifest = result.manifest
    facts = {
        "Inside": manifest.provenance.get("inside"),
        "Precision": manifest.precision,
        "Input": _input(manifest.input),
        "Classes": f"{len(manifest.labels):,}: {some(manifest.labels, 60)}",
        "Licence": manifest.licence,
        "Made by": (version := manifest.provenance.get("edgeleaf")) and f"edgeleaf {version}",
        "Format": manifest.format_version,
    }
    yield ["Package", str(manifest.name)], [[name, str(fact)] for name, fact in facts.items() if fact]
    files = [[each.name, "-" if each.mb is None else f"{each.mb:.2f}", each.state] for each in result.files]
    yield ["File", "MB", "By its hash"], files
    yield (
        ["On", "Runs", ""],
        [[each.name, "yes" if each.runs else "no", each.detail] for each in result.places],
    )
    yield from _exported(result)
    if result.benches:
        from edgeleaf.bench import tables

        table = tables.comparison(benches := BenchResult(result.benches))
        yield table.columns, table.rows
        yield tables.remarks(benches)
    if result.notes:
        yield result.notes


def _exported(result: PackageInspection) -> Iterator[Table | list[str]]:
    from edgeleaf.reports.export_summary import engine_table, remarks
    from edgeleaf_export import Report

    if result.report is None:
        return
    try:
        report = TypeAdapter(Report).validate_python(LATER_KEYS | result.report)  # it ignores unknown keys
    except ValidationError:
        report = None
    if report and report.engines:
        yield engine_table(report)
        yield [line for line in remarks(report) if not line.startswith(("Inside:", "Licence:"))]
    else:
        yield ["This edgeleaf does not know the form of report.json. --json gives it as it is."]


def _input(size: Resize) -> str:
    fit = "the whole photo" if size.fit == "squash" else f"the centre {size.share:.0%}"
    segmented = "" if size.threshold is None else ", then enhanced and segmented"
    return f"{size.width}x{size.height} uint8 RGB: {fit}, {size.filter}{segmented}"
