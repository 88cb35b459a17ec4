"""Run edgeleaf packages. Needs numpy, Pillow and one engine."""

from edgeleaf_runtime.answers import Prediction
from edgeleaf_runtime.classifier import Classifier
from edgeleaf_runtime.errors import EdgeleafError, InputError

__all__ = ["Classifier", "EdgeleafError", "InputError", "Prediction"]
