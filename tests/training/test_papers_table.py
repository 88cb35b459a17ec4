"""benchmarks/papers, from photos to the page."""

from collections import Counter
from dataclasses import replace

from benchmarks.papers import stages, tables
from benchmarks.papers.at_random import dealt_at_random
from benchmarks.papers.rows import ROWS
from benchmarks.peers.work import read, write
from edgeleaf.models.names import NAMES


def test_a_random_split_keeps_each_class_and_photo(photos):
    dealt = dealt_at_random(photos, 0.25)
    assert len({*dealt.train, *dealt.val, *dealt.test}) == len(dealt.train + dealt.val + dealt.test) == 156
    assert set(Counter(photo.label for photo in dealt.test).values()) == {13}
    assert dealt == dealt_at_random(replace(photos, train=photos.val, val=photos.train), 0.25)
    assert {row.model for row in ROWS.values()} <= set(NAMES)


def test_records_reach_the_page_and_are_not_made_again(tmp_path):
    cost = {"exit_code": 0, "seconds": 9, "cpu_seconds": 17, "cores": 2, "features_computed": 0}
    folder, page = tmp_path / "e-densenet201-tea", tmp_path / "page.md"
    write(folder / "leak-free.json", cost | {"test": {"photos": 80, "accuracy": 95, "recall": 92.5}})
    write(folder / "export.json", cost | {"exit_code": 3})
    for stage in stages.export, stages.time_package:
        stage(ROWS[folder.name], folder)
    page.write_text("<!-- papers accuracy -->\n<!-- end -->\n")
    results = tables.gather(tmp_path, tmp_path / "results.json")
    tables.rewrite(page, results)
    assert "| tea (recall) | 97.5 |  | 92.50 |" in page.read_text()
    assert "budget not met" in tables.in_full(results)


def test_files_left_by_a_killed_run_are_cleared_before_they_are_written_again(tmp_path, monkeypatch):
    def run(command, log, environment):
        assert not list(tmp_path.glob(f"{log.stem}.*"))
        assert "export" not in command or not (tmp_path / "package").exists()
        return {"exit_code": 3, "test": {}}

    monkeypatch.setenv("EDGELEAF_TEST_DATA", str(tmp_path))
    monkeypatch.setattr(stages, "_run", run)
    for name in "leak-free.keras", "leak-free.curves.png", "random.keras", "again.keras":
        (tmp_path / name).touch()
    write(tmp_path / "package/report.json", {})
    stages.train(ROWS["mdcn-mango"], tmp_path)
    stages.export(ROWS["mdcn-mango"], tmp_path)
    assert {path.stem for path in tmp_path.iterdir()} == {"leak-free", "random", "again", "export"}


def test_a_package_is_timed_beside_its_reference(tiny_package, tiny_photos, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGELEAF_TEST_DATA", str(tiny_photos.parent))
    monkeypatch.setattr(stages, "PROTOCOL", replace(stages.PROTOCOL, runs=10, seconds=0))
    (tmp_path / "package").symlink_to(tiny_package)
    write(tmp_path / "export.json", {"exit_code": 0})
    stages.time_package(replace(ROWS["mdcn-mango"], photos=tiny_photos.name), tmp_path)
    assert set(read(tmp_path / "time.json")) == {"int8_p50_ms", "float_p50_ms"}
