import json
import platform
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from edgeleaf_runtime import Classifier
from install.environments import PINNED, ROOT, install, run, uv
from prerequisites import need

# A folder of the checkout -> its place in the wheel.
SHIPPED = {
    "edgeleaf": "edgeleaf",
    "export/edgeleaf_export": "edgeleaf_export",
    "runtime/edgeleaf_runtime": "edgeleaf_runtime",
    "android_demo": "edgeleaf/android_demo",
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--out-dir", folder, ROOT)  # by way of the source archive, which checks that too
    (built,) = folder.glob("*.whl")
    return built


@pytest.mark.slow
def test_the_wheel_holds_the_source_its_data_and_nothing_else(wheel):
    need((ROOT / ".git").exists(), "this needs a git checkout")
    expected = {
        f"{place}/{name}"
        for folder, place in SHIPPED.items()
        for name in run(
            "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT / folder
        ).splitlines()
        if (ROOT / folder / name).exists()
    }
    with zipfile.ZipFile(wheel) as archive:
        held = set(archive.namelist())
    about = {name for name in held if ".dist-info/" in name}
    assert held - about == expected
    assert "LICENSE" in {Path(name).name for name in about}
    assert wheel.stat().st_size < 4e6  # the built-in model may take 3 MB


def test_pip_would_accept_every_pinned_version():
    """uv, which installs them here, overlooks an upper bound on Python."""
    pins = (ROOT / "constraints.txt").read_text().splitlines()
    installed = {canonicalize_name(each.name): each.metadata for each in metadata.distributions()}
    for name in installed.keys() & {pin.split("==")[0] for pin in pins}:
        allowed = SpecifierSet(installed[name].get("Requires-Python", ""))
        assert platform.python_version() in allowed, name


@pytest.mark.slow
def test_the_first_command_works_outside_the_checkout(wheel, tmp_path):
    edgeleaf = install(tmp_path / "venv", *PINNED, wheel) / "edgeleaf"
    printed = run(edgeleaf, "export", "--model", "mdcn", "--int8", "--json", cwd=tmp_path)
    classifier = Classifier(tmp_path / json.loads(printed)["path"])
    assert classifier.package.manifest.precision == "int8"
    assert "Anthracnose" in classifier.labels
