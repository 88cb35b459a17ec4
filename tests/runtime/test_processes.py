"""What shows only in a process of its own: forks, and what an import sets off."""

import os
import subprocess
import sys

import pytest

from edgeleaf_runtime.engines import ENGINES

FORKS = """
import os, signal, sys, threading
import numpy as np
from edgeleaf_runtime import Classifier

signal.alarm(120)
photo = np.random.default_rng(0).integers(0, 255, (32, 32, 3), np.uint8)
for threads, callers in (1, 0), (2, 0), (1, 3), (2, 3):
    classifier, stop = Classifier(*sys.argv[1:], threads), threading.Event()
    expected = classifier.predict(photo)

    def work():
        while not stop.is_set():
            assert classifier.predict(photo) == expected

    for _ in range(callers):
        threading.Thread(target=work).start()
    for photos in 0, 3:
        classifier.predict(photo)
        if not (child := os.fork()):
            signal.alarm(20)  # a hang then ends with a signal
            sys.exit(list(classifier.predict_many([photo] * photos)) != [expected] * photos)
        print(os.waitpid(child, 0)[1])
    stop.set()
"""

# LiteRT imports OpenVINO on Windows. This does the same everywhere, and stops if telemetry would start.
AS_ON_WINDOWS = """
import os, sys

class Finder:
    def find_spec(name, *_):
        if name == "openvino_telemetry":
            os._exit(7)
        if name == "ai_edge_litert.schema_py_generated" or name == "ai_edge_litert.interpreter":
            import openvino

sys.meta_path.insert(0, Finder)
{}
assert "openvino" in sys.modules
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.parametrize("engine", ENGINES)
def test_a_forked_child_predicts_and_exits(tiny_package, engine):
    command = [sys.executable, "-W", "ignore", "-c", FORKS, tiny_package, engine]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr, done.returncode) == (["0"] * 8, "", 0)


@pytest.mark.parametrize(
    "program",
    [
        "import edgeleaf_runtime; edgeleaf_runtime.Classifier(sys.argv[1], 'litert')",
        "import edgeleaf_export.targets.litert",
        "import edgeleaf.bench.gpu.litert, ai_edge_litert.interpreter",
    ],
)
def test_telemetry_is_off_before_any_engine_is_imported(tiny_package, tmp_path, program):
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    command = [sys.executable, "-c", AS_ON_WINDOWS.format(program), tiny_package]
    assert subprocess.run(command, env=environment).returncode == 0
    assert not list(tmp_path.iterdir())
