import os
import shutil
import signal
from pathlib import Path

import pytest

from prerequisites import need

TINY_FOLDERS = ("commands", "compiler", "dadensenet", "judging", "own_models", "training")

if "PYTEST_XDIST_WORKER" in os.environ:  # each has one core, and spare threads would spin on the others'
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS":
        os.environ.setdefault(name, "1")


@pytest.fixture(scope="module", autouse=True)
def _small_views(request):
    """Altering photos at their usual size would take most of a tiny model's export."""
    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name in TINY_FOLDERS:
            patch.setattr("edgeleaf_export.data.views.WORKING_SIDE", 48)
        yield


@pytest.fixture(autouse=True)
def _ctrl_c_interrupts():
    """A shell starts background jobs with Ctrl-C ignored, and their children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDGELEAF_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("EDGELEAF_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def real_photos():
    folder = os.environ.get("EDGELEAF_TEST_DATA", "")
    need(folder and Path(folder).is_dir(), "set EDGELEAF_TEST_DATA to the leaf photos (docs/development.md)")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def tiny_package(tmp_path_factory):
    """Shared by all tests: copy it before changing it."""
    from tiny import write_package

    return write_package(tmp_path_factory.mktemp("packages") / "tiny")


@pytest.fixture
def onnx_reference(tiny_package, tmp_path):
    """A package as a source that does not compile leaves it: its reference is only an ONNX file."""
    from tiny import Package, reissued

    folder = shutil.copytree(tiny_package, tmp_path / "onnx reference")
    files = Package(folder).manifest.files
    del files["reference/model.tflite"]
    (folder / "reference/model.tflite").unlink()
    return reissued(folder, files=files)


@pytest.fixture(scope="session")
def mango_package(tmp_path_factory):
    """What the README's first command writes."""
    import edgeleaf

    return edgeleaf.export("mdcn", int8=True, out=tmp_path_factory.mktemp("packages") / "mdcn").path


@pytest.fixture(scope="session")
def tiny_photos(tmp_path_factory):
    from tiny import write_photos

    return write_photos(tmp_path_factory.mktemp("photos"))
