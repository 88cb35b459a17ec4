"""The fits that ship with the built-in model, on validation leaves and the even-numbered foreign photos."""

import numpy as np
import pytest

import edgeleaf
from edgeleaf.photos import find_photos
from edgeleaf_export.data.synthetic_outliers import blank_frames
from edgeleaf_runtime import Classifier


@pytest.fixture(scope="module")
def unpruned_package(tmp_path_factory):
    out = tmp_path_factory.mktemp("packages") / "whole"
    return edgeleaf.export("mdcn", int8=True, prune="off", formats=["tflite"], out=out).path


@pytest.mark.parametrize(
    ("package", "step"), [("mango_package", 1), pytest.param("unpruned_package", 4, marks=pytest.mark.slow)]
)
def test_it_knows_mango_leaves_from_other_things(request, real_photos, package, step):
    classifier = Classifier(request.getfixturevalue(package))

    def unsure(photos):
        return np.mean([each.unsure for each in classifier.predict_many(photos)])

    foreign = [path for path in find_photos(real_photos / "notleaf") if int(path.stem) % 2 == 0]
    stale = "Run: python -m edgeleaf.models.builtin.remake MANGO_PHOTOS --fits"
    assert unsure(find_photos(real_photos / "mango/val")[::step]) <= 0.05, stale
    assert unsure(foreign[::step]) >= 0.95
    assert unsure(find_photos(real_photos / "beans/val")[::step]) >= 0.8
    assert unsure(list(blank_frames((480, 640, 3)).values())) == 1
