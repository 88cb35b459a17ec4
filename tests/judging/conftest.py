import subprocess
import sys

import pytest

# The command line, which fails if it has loaded TensorFlow.
LIGHT = """
import sys
from edgeleaf.cli.main import main
try:
    main()
finally:
    assert "tensorflow" not in sys.modules
"""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command():
    return lambda *given: subprocess.run(
        [sys.executable, "-c", LIGHT, *given], capture_output=True, text=True
    )
