import platform
import shutil

import pytest

import edgeleaf
from android import vectors
from android.desktop import Desktop
from edgeleaf.apps.android import downloads
from edgeleaf.apps.android.tools import DEBIAN_PACKAGES
from edgeleaf_export.cache import cache_folder
from prerequisites import need


def need_programs(*names):
    missing = [name for name in names if not shutil.which(name)]
    need(not missing, f"run .ci/setup-android to install {', '.join(missing)}")


@pytest.fixture(scope="session")
def build_tools(pytestconfig):
    need_programs(*DEBIAN_PACKAGES, "dexdump")
    # The tests' own cache is new at each run, and the downloads are over 100 MB.
    (cache_folder("") / downloads.FOLDER).symlink_to(pytestconfig.cache.mkdir(downloads.FOLDER))


@pytest.fixture(scope="session")
def colour_package(tmp_path_factory):
    path = tmp_path_factory.mktemp("colours") / "model.tflite"
    path.write_bytes(vectors.colour_model())
    return path


@pytest.fixture(scope="session")
def apk(build_tools, colour_package):
    return edgeleaf.android(colour_package, out=colour_package.with_name("colours.apk")).apk


@pytest.fixture(scope="session")
def desktop(build_tools, tmp_path_factory):
    need((platform.system(), platform.machine()) == ("Linux", "x86_64"), "the JVM tests need x86_64 Linux")
    need_programs("mvn", "gcc", "nm", "patchelf")
    return Desktop.build(tmp_path_factory.mktemp("desktop"))
