"""From made-up measurements to figures, cautions and files."""

import base64
import csv
import io
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from edgeleaf.bench import formats, tables
from edgeleaf.bench.results import BenchResult, DeviceResult, load_probe_times, load_result
from edgeleaf.bench.staging import Samples
from edgeleaf.bench.summary import summarise
from edgeleaf.cli.output import print_table
from edgeleaf_runtime import EdgeleafError, InputError
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.measuring.measurements import Measurements, ModelRun, Reading, Throughput, Window
from edgeleaf_runtime.package import Package

AWKWARD = "=-<b x='1'>\"$a_{$ |&\\input [l](u) *é 葉"
TRUTH = [0] * 6 + [1] * 4


def run(role, answers=TRUTH, latency=(1.0,), **more):
    stages = dict.fromkeys(("decode_ms", "resize_ms", "inference_ms"), [1.0] * len(answers))
    probabilities = [None if each is None else np.eye(3)[each].tolist() for each in answers]
    precision = "int8" if role == "package" else "float32"
    return ModelRun(
        "litert",
        role,
        precision,
        "CPU",
        latency_ms=list(latency),
        probabilities=probabilities,
        **stages,
        **more,
    )


@pytest.fixture(scope="module")
def summary(tiny_package):
    def make(*runs, truth=TRUTH, samples=None, name="leaf", **more):
        photos = [f"{name} {number}" for number in range(len(truth))]
        blank = DeviceResult("rpi", name, name, "2027", Protocol(), [name, "b", "c"], name, photos, truth)
        raw = Measurements(name, list(runs or (run("reference"), run("package"))), **more)
        return summarise(blank, raw, Package(tiny_package), samples)

    return make


def said(result, words):
    return any(words in note for note in result.notes)


def test_the_figures_by_hand(summary):
    result = summary(run("reference", latency=[101]), run("package", [0] * 5 + [1] * 5, range(1, 101)))
    reference, row = result.rows
    assert (reference.accuracy, reference.drop, reference.speed_up) == (100, None, None)
    assert (row.p50_ms, row.p90_ms, row.p99_ms, row.speed_up) == pytest.approx((50.5, 90.1, 99.01, 2))
    assert (row.accuracy, row.agreement, row.drop, row.photo_ms) == pytest.approx((90, 90, 10, 3))
    assert row.drop_low < 10 < row.drop_high
    assert row.recall == pytest.approx({"leaf": 500 / 6, "b": 100})
    assert row.macro_f1 == pytest.approx(100 * (10 / 11 + 8 / 9) / 2)
    assert result.raw.runs[1].latency_ms == list(range(1, 101))


def test_the_budget_needs_enough_photos(summary):
    def against(truth, answers):
        return summary(run("reference", truth), run("package", answers), truth=truth)

    assert said(against(TRUTH, TRUTH), "too few photos (10)")
    assert not said(against(TRUTH * 200, TRUTH * 200), "budget")
    assert said(against(TRUTH * 200, [0] * 2000), "over the 1-point budget")


def test_cautions(summary):
    assert said(summary(run("reference"), run("package", latency=[2])), "int8 package is slower")
    assert said(summary(run("package", latency=[1, 1, 1, 9])), "unsteady")
    assert said(summary(run("reference", error="It broke."), run("package")), "the reference did not run")
    samples = Samples(np.zeros(0), np.eye(3))
    assert said(
        summary(run("package", sample_probabilities=[[1, 0, 0]] * 3), samples=samples), "expected outputs"
    )
    assert not said(
        summary(run("package", sample_probabilities=np.eye(3).tolist()), samples=samples), "expected"
    )


def test_a_photo_that_one_model_cannot_read_is_named_and_left_out_for_all(summary):
    result = summary(run("reference", [2, *TRUTH[1:]]), run("package", [None, *TRUTH[1:]]))
    assert [row.accuracy for row in result.rows] == [100, 100]
    assert said(result, "cannot read: leaf 0")
    with pytest.raises(EdgeleafError, match="did not answer every photo"):
        summary(run("package", TRUTH[1:]))


@pytest.mark.parametrize(
    ("readings", "throttled"),
    [
        ({"during": [Reading(throttled=True)]}, True),
        ({"after": Reading(throttled_since_boot=["under-voltage"])}, True),
        (dict.fromkeys(("before", "after"), Reading(throttled_since_boot=["under-voltage"])), False),
    ],
)
def test_only_throttling_during_the_run_marks_it(summary, readings, throttled):
    result = summary(**readings)
    assert result.throttled == throttled
    assert ("throttled" in tables.comparison(BenchResult([result])).rows[0][0]) == throttled


@pytest.mark.parametrize("suffix", formats.FORMATS)
def test_no_format_shows_an_emulators_time(summary, suffix):
    timed = run(
        "package",
        latency=[777],
        load_ms=777,
        throughput=[Throughput(1, 777, 1)],
        sustained=[Window(1, 0.777)],
    )
    text = formats.FORMATS[suffix](BenchResult([summary(timed, emulated=True, probe_ms={"conv": [777]})]))
    assert "777" not in text and "emulated" in text


@pytest.fixture(scope="module")
def awkward(summary):
    hot = run("package", sustained=[Window(10, 5), Window(5, 5)], throughput=[Throughput(1, 9, 1)])
    good = summary(run("reference"), hot, name=AWKWARD)
    assert good.rows[1].sustained_slowdown == 2
    return BenchResult([good, replace(good, package_id="other", raw=None, rows=[], error=AWKWARD)])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_names_stay_text_in_html_and_its_plots(awkward):
    page = Page(formats.FORMATS[".html"](awkward))
    assert AWKWARD in page.texts and "b" not in dict(page.tags)
    plots = [
        base64.b64decode(attributes["src"].split(",")[1]) for tag, attributes in page.tags if tag == "img"
    ]
    assert len(plots) == 4
    assert all(AWKWARD in "".join(ElementTree.fromstring(plot).itertext()) for plot in plots)


def test_names_stay_text_in_markdown(awkward):
    page = Page(MarkdownIt().enable("table").render(formats.FORMATS[".md"](awkward)))
    assert AWKWARD in page.texts
    assert set(dict(page.tags)) == {"h2", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}


def test_names_stay_text_in_a_spreadsheet(awkward):
    _, package, failed = csv.DictReader(io.StringIO(formats.FORMATS[".csv"](awkward)))
    assert package["package"] == failed["error"] == f"'{AWKWARD}"
    assert float(package["drop_low"]) < 0 and float(package[f"recall {AWKWARD}"]) == 100


def test_names_stay_text_in_latex(awkward):
    lines = formats.FORMATS[".tex"](awkward).splitlines()[1:]
    body = "\n".join(line for line in lines if not line.startswith("\\resizebox"))
    assert "\\input" not in body and "\\textbackslash{}input" in body
    assert not re.search(r"(?<!\\)[$%_#^<>|]", body)


def saved(tmp_path, *devices):
    formats.write(BenchResult(list(devices)), tmp_path / "result.json")
    return tmp_path / "result.json"


def test_json_comes_back_whole(awkward, tmp_path):
    assert load_result(saved(tmp_path, *awkward.devices)) == awkward


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a bench result"),
        ("[]", "not a bench result"),
        (json.dumps({"result_format": 1, "devices": [{}]}), r"not a bench result \(devices.0.device"),
        (json.dumps({"result_format": 2}), "newer edgeleaf"),
    ],
)
def test_a_file_that_is_no_result(tmp_path, content, message):
    (tmp_path / "result.json").write_text(content)
    with pytest.raises(InputError, match=message):
        load_result(tmp_path / "result.json")


def test_probe_times_come_from_one_real_device(summary, tmp_path):
    probed = summary(probe_ms={"conv": [1, 2, 9]})
    assert load_probe_times(saved(tmp_path, probed)) == {"conv": 2}
    for devices, message in [
        ([summary()], "no op costs"),
        ([summary(probe_ms={"conv": [1]}, emulated=True)], "emulated"),
        ([probed, replace(probed, device="cpu")], "compares cpu .* and rpi"),
    ]:
        with pytest.raises(InputError, match=message):
            load_probe_times(saved(tmp_path, *devices))


@settings(derandomize=True, database=None, deadline=None)
@given(st.floats(0.1, 1e6))
def test_a_figure_keeps_three_digits(value):
    assert float(tables.figure(value)) == pytest.approx(value, rel=0.0051)


@pytest.mark.parametrize("width", [60, 80, 120])
def test_a_narrow_terminal_gets_every_column_in_parts(summary, width, monkeypatch, capsys):
    whole = tables.comparison(BenchResult([summary()]))
    monkeypatch.setattr("edgeleaf.cli.output._console", lambda: Console(width=width, color_system=None))
    print_table(whole.columns, whole.rows, names=3)
    printed = capsys.readouterr().out
    headers = [re.split(r"\s{3,}", part.splitlines()[0].strip()) for part in printed.split("\n\n")]
    assert [column for header in headers for column in header[3:]] == whole.columns[3:]
    assert all(header[:3] == whole.columns[:3] for header in headers)
    assert max(map(len, printed.splitlines())) <= width
    assert all(cell in printed for row in whole.rows for cell in row)
