import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.peers.building import discard
from benchmarks.peers.cases import CASES
from benchmarks.peers.page import rewrite
from benchmarks.peers.scoring import compare
from benchmarks.peers.tables import in_full
from benchmarks.peers.unseen import UNSEEN
from benchmarks.peers.work import Work, read
from edgeleaf_export.data.augmentations import FIELD
from edgeleaf_export.data.synthetic_leaves import draw_leaves


def test_drop_and_agreement_are_counted_against_the_reference():
    figures = compare(
        given=np.array([0, 0, 0, 1]), expected=np.array([0, 1, 2, 1]), truth=np.array([0, 1, 2, 2])
    )
    assert figures == {"photos": 4, "accuracy": 25, "drop": 50, "agreement": 50}


def test_a_summary_of_seeds_says_that_one_missed_its_budget(tmp_path):
    def seed(number, milliseconds):
        figures = {"p50_ms": milliseconds, "test": {"accuracy": 90, "drop": 0.5}}
        build = {"exit_code": 0 if milliseconds else 3, "seconds": 9, "cores": 1, "peak_memory_mb": 1}
        engines = {"litert": figures} if milliseconds else {}
        return {"title": "edgeleaf", "seed": number, "build": build, "engines": engines}

    rows = {f"edgeleaf-default-{number}": seed(number, ms) for number, ms in enumerate([2.0, None, 1.0])}
    results = {"mdcn-tea": {"rows": rows, "hardware": "", "system": {"cores": 1, "os": ""}, "versions": {}}}
    text = in_full(results)
    (mean,) = (line for line in text.splitlines() if "mean of 2 of 3 seeds" in line)
    assert "| 1.50 |" in mean
    assert "seed 1: budget not met" in text
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- peers searches -->\nstale\n<!-- end -->\nafter\n")
    rewrite(page, results)
    text = page.read_text()
    assert "| tea | 2/3 | 90.0 | 0.5 |  | 1.00 to 2.00 | 9 |" in text
    assert text.startswith("before\n") and text.endswith("after\n") and "stale" not in text


def test_the_page_shows_the_recorded_results(tmp_path):
    root = Path(__file__).parents[2]
    page = Path(shutil.copy(root / "docs/benchmarks.md", tmp_path))
    before = page.read_bytes()
    rewrite(page, read(root / "benchmarks/results/peers.json"))
    assert b"<!-- peers " in before and page.read_bytes() == before


def test_discarding_a_row_takes_those_made_from_it_and_no_other(tmp_path):
    case = CASES["densenet121-beans"]
    for row in case.rows:
        Work(tmp_path, case, row).folder.mkdir(parents=True)
    (stale := tmp_path / case.name / "converter/score-litert.json").touch()
    discard(Work(tmp_path, case, case.row("reference")))
    assert not stale.exists()  # its drop was from the old reference
    assert {path.name for path in (tmp_path / case.name).iterdir()} == {
        "source",
        "converter",
        "edgeleaf-unpruned",
    }


@pytest.mark.parametrize("kind", UNSEEN)
def test_an_unseen_degradation_is_unseen_seeded_and_changes_the_photo(kind):
    photo = draw_leaves(1, seed=0)[0].resize((320, 240))
    first, second = (np.asarray(UNSEEN[kind](photo, np.random.default_rng(0))) for _ in range(2))
    assert kind not in FIELD
    assert first.shape == (240, 320, 3) and np.array_equal(first, second)
    assert not np.array_equal(first, photo)
