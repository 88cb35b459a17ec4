"""CSV: one line for each row, with every figure unrounded."""

import csv
import io
from dataclasses import asdict

from edgeleaf.bench.results import BenchResult, DeviceResult
from edgeleaf.bench.tables import named
from edgeleaf.reports.cells import inert


def render(result: BenchResult) -> str:
    lines = [
        line | {"source": each.source} for name, each in named(result).items() for line in _lines(name, each)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(column for line in lines for column in line)))
    writer.writeheader()
    writer.writerows({column: inert(value) for column, value in line.items()} for line in lines)
    return text.getvalue()


def _lines(name: str, device: DeviceResult) -> list[dict[str, object]]:
    about: dict[str, object] = {"device": name, "package": device.package}
    if not device.raw:
        return [{**about, "error": device.error}]
    about |= {
        "hardware": device.raw.hardware,
        "threads": device.protocol.threads,
        "photos": len(device.photos) - device.field_photos,
        "field photos": device.field_photos,
    }
    about |= {"throttled": device.throttled, "emulated": device.raw.emulated}
    lines = []
    for row, run in zip(device.rows, device.raw.runs, strict=False):
        line = {**about, **asdict(row)}
        del line["recall"]
        line |= {f"recall {label}": value for label, value in row.recall.items()}
        line |= {
            f"photos/s, threads {t.threads}, batch {t.batch}": t.photos / t.seconds for t in run.throughput
        }
        lines.append(line)
    return lines
