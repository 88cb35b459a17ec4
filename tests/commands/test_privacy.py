"""Nothing that a command writes names the user's folders, login or stray files."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from edgeleaf.bench.devices import DEVICES
from edgeleaf.bench.formats import FORMATS
from edgeleaf.cli.main import app
from edgeleaf.models.trained import Trained
from edgeleaf.publishing.privacy import public_name, redact
from edgeleaf_runtime import EdgeleafError
from telltale import TELLTALE, leaks, written
from tiny import leaf, write_photos


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The working folder, which is an untidy set of photos."""
    home = tmp_path / f"{TELLTALE} home"
    work = write_photos(home / f"{TELLTALE} work")
    (work / f"train/rust/{TELLTALE} notes.txt").write_text("stray")
    (work / f"test/rust/{TELLTALE} broken.jpg").write_text("unreadable")
    leaf("rust", 5000).save(work / f"{TELLTALE} loose.png")
    shutil.copy(work / "test/rust/0.png", work / f"train/rust/{TELLTALE} leaked.png")
    shutil.copy(work / "train/rust/1.png", work / f"train/blight/{TELLTALE} mislabelled.png")
    leaf("rust", 5001).save(work / "test/healthy/mistake.png")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(work)
    monkeypatch.setattr(app, "registered_callback", None)  # it would take over this process's logging
    return work


def run(*arguments, status=0):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.stdout.encode()


def test_no_written_file_names_anything_private(work, tmp_path, monkeypatch):
    def refuse(request):
        raise EdgeleafError(f"{request.host} cannot read {work.parent}/.ssh/id: no such file.")

    monkeypatch.setitem(DEVICES, "rpi", refuse)
    out, field = work.parent / "out", write_photos(work.parent / f"{TELLTALE} sets/farm", counts=(1, 1, 1))
    model, package = out / "leaves.keras", out / "leaves"
    run("train", "--model=mdcn", "--data", work, "--out", model)
    checked = ["--max-drop=10", "--data", work, "--field", field]
    run("export", "--model", model, "--int8", "--prune=off", *checked, "--out", package)
    Trained.load(model).model.save(own := work.parent / "own.keras")
    run("export", "--model", own, "--format=onnx", "--scale=0-255", *checked, "--out", out / "own")
    run("explain", package, work / "test/rust/1.png", "--out", out / "why.png")

    printed = {}
    for number, data in enumerate((work, ".", f"../{work.name}")):
        options = ["--data", data, "--out", out / f"evaluation {number}", "--json"]
        printed[f"evaluate {number}"] = run("evaluate", package, *[model] * (not number), *options)
    monkeypatch.chdir(work / "test")
    bench = ["bench", package, "--data=..", "--field", field, "--engine=litert", "--seconds=0", "--runs=10"]
    bench += ["--device=cpu", "--device=rpi", f"--host={TELLTALE}@pi", "--json"]
    printed["bench"] = run(*bench, *(f"--out={out}/bench{suffix}" for suffix in FORMATS), status=1)

    older = json.loads(printed["bench"])  # as the first version wrote it
    first = older["devices"][0]
    first |= {"source": "", "data": f"photos from {work}", "photos": [f"{work}/{n}" for n in first["photos"]]}
    (tmp_path / "older.json").write_text(json.dumps(older))
    printed["merged"] = run("bench", "--merge", tmp_path / "older.json", "--json", status=1)

    assert (
        json.loads(printed["evaluate 0"])["models"][0]["mistakes"][0]["photo"] == "test/healthy/mistake.png"
    )
    assert len(files := written(out)) > 40
    assert not leaks(files | printed, tmp_path)


def test_only_a_private_folder_loses_its_name(work):
    private = (".", "..", "~", work, work.parent.parent, f"../{work.name}/", "test/..")
    assert {public_name(each) for each in private} == {"the set"}
    assert [public_name(each) for each in ("test/rust", work / "test", "../a/b", "~/c")] == [
        "test/rust",
        "test",
        "b",
        "c",
    ]


@pytest.mark.parametrize(
    ("message", "public"),
    [
        ("Cannot load '/opt/my libs/x.so': absent.", "Cannot load '[path]': absent."),
        (r"No C:\Users\Jo Doe\x.dll. Run again.", "No [path]. Run again."),
        ("jo.doe@pi refused. Run: ssh-copy-id jo.doe@pi", "pi refused. Run: ssh-copy-id pi"),
        ("Give --host USER@HOST, or see ~/.ssh/config, reference/ and a (1)/b.png.", None),
    ],
)
def test_a_message_keeps_all_but_its_paths_and_logins(message, public):
    assert redact(message) == (public or message)
