import json

import pytest
from PIL import Image

from edgeleaf_runtime import Classifier
from edgeleaf_runtime.engines import ENGINES
from install.environments import PINNED, ROOT, install, run, uv

PREDICT = """
import json, sys
from edgeleaf_runtime import Classifier
classifier = Classifier(sys.argv[1])
print(json.dumps([classifier.engine, classifier.predict("leaf.jpg").probabilities]))
"""


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.slow
def test_the_runtime_installs_with_one_engine_and_predicts(engine, tiny_package, tmp_path):
    programs = install(tmp_path / "venv", *PINNED, f"{ROOT / 'runtime'}[{engine}]")
    installed = json.loads(uv("pip", "list", "--format", "json", "--python", programs / "python"))
    assert not {each["name"] for each in installed} & {"edgeleaf", "tensorflow", "keras", "onnx", "scipy"}

    Image.new("RGB", (320, 240), "olivedrab").save(tmp_path / "leaf.jpg")
    chosen, probabilities = json.loads(run(programs / "python", "-c", PREDICT, tiny_package, cwd=tmp_path))
    expected = Classifier(tiny_package, engine).predict(tmp_path / "leaf.jpg").probabilities
    assert chosen == engine
    assert probabilities == pytest.approx(expected, abs=1e-5)
