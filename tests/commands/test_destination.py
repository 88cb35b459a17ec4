import errno
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from edgeleaf.cli.main import main
from edgeleaf.publishing import package as place
from edgeleaf.publishing.digests import model_digest
from edgeleaf_runtime import Classifier, InputError


def destination(folder):
    return place.destination(
        folder, {place._training_digest({})}, given=True
    )  # the tiny package records no source


@pytest.fixture
def earlier(tiny_package, tmp_path):
    return shutil.copytree(tiny_package, tmp_path / "out" / "package")


def assert_untouched(earlier):
    assert Classifier(earlier).package.manifest.name == "tiny"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_package_is_replaced_and_the_users_own_files_stay(earlier):
    (earlier / "reference" / "notes.txt").write_text("mine")
    with destination(earlier) as publish:
        publish({"manifest.json": b"new"})
    left = {path.relative_to(earlier).as_posix(): path.read_text() for path in earlier.rglob("*.*")}
    assert left == {"manifest.json": "new", "reference/notes.txt": "mine"}


@pytest.mark.parametrize("name", ["photo.jpg", "manifest.json"])
@pytest.mark.parametrize("out", ["folder", "file"])
def test_what_is_not_a_package_is_never_replaced(name, out, tmp_path):
    (tmp_path / name).write_text('{"name": "my web app"}')
    with (
        pytest.raises(InputError, match="replaces only its own"),
        destination(tmp_path if out == "folder" else tmp_path / name),
    ):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_two_exports_cannot_share_a_place(earlier):
    with destination(earlier), pytest.raises(InputError, match="Another run"), destination(earlier):
        pass
    assert_untouched(earlier)


def test_a_failed_export_makes_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), destination(tmp_path / "packages" / "leaves"):
        raise ZeroDivisionError
    assert not any(tmp_path.iterdir())


def test_a_kill_between_the_two_renames_is_mended(earlier):
    earlier.rename(earlier.with_name(".package.edgeleaf-previous"))
    earlier.with_name(".package.edgeleaf-draft").mkdir()
    with destination(earlier):
        pass
    assert_untouched(earlier)


def test_a_full_disk_gets_one_message(earlier, monkeypatch):
    def export(*_, out, **__):
        with destination(out) as publish:
            publish({"model.onnx": b"", "manifest.json": b""})

    def full(path, _):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr("edgeleaf.export", export, raising=False)
    monkeypatch.setattr(Path, "write_bytes", full)
    monkeypatch.setattr("edgeleaf.cli.main.logging.Logger.setLevel", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["edgeleaf", "export", "--model", "mdcn", "--out", str(earlier)])
    with pytest.raises(SystemExit, match="the disk is full"):
        main()
    assert_untouched(earlier)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_earlier_package_survives_a_stopped_export(earlier, stop):
    manifest = json.loads((earlier / "manifest.json").read_bytes())
    manifest["provenance"]["source_digest"] = model_digest("mdcn", None)
    (earlier / "manifest.json").write_text(json.dumps(manifest))
    command = [sys.executable, "-m", "edgeleaf", "export", "--model", "mdcn", "--int8", "--out", earlier]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Importing"))
        process.send_signal(stop)
        rest = process.stderr.read()
    if stop == signal.SIGINT:
        assert (process.returncode, rest.strip()) == (130, "Interrupted. Earlier results are untouched.")
        assert_untouched(earlier)
    assert Classifier(earlier).package.manifest.name == "tiny"
