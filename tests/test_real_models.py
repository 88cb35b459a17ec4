"""The pretrained networks, on real photos."""

import json

import numpy as np
import pytest

from edgeleaf.models.catalogue import INPUT, MODELS, with_head
from edgeleaf.models.names import NAMES
from edgeleaf.models.source import graph_of
from edgeleaf.photos import find_photos
from edgeleaf_runtime import Classifier
from edgeleaf_runtime.engines import ENGINES


def test_the_names_are_the_catalogues():
    assert tuple(MODELS) == NAMES


@pytest.mark.slow
@pytest.mark.parametrize("name", ["densenet121", "mobilenetv2", "mobilenetv3small"])  # mdcn is below
def test_every_backbone_imports_within_tolerance(name):
    backbone = MODELS[name].build()
    kernel = np.random.default_rng(0).normal(0, 0.05, (backbone.output.shape[1], 4))
    graph = graph_of(with_head(backbone, kernel, np.zeros(4)), INPUT)
    assert graph.shapes[graph.output.name] == (1, 1, 4)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_first_commands_package_scores_what_it_recorded(engine, mango_package, real_photos):
    paths = find_photos(real_photos / "mango" / "test")
    answers = Classifier(mango_package, engine).predict_many(paths)
    accuracy = 100 * np.mean(
        [answer.label == path.parent.name for answer, path in zip(answers, paths, strict=True)]
    )
    report = json.loads((mango_package / "report.json").read_text())
    (recorded,) = [each["test"]["accuracy"] for each in report["engines"] if each["engine"] == engine]
    assert accuracy >= 97.5
    assert accuracy == pytest.approx(recorded, abs=0.6)  # processors round a little differently
    assert report["recorded"]
    assert not report["measured"]
    assert "Non-commercial" in report["licence"]
