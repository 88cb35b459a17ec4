"""A network's answers on a few training photos under any preprocessing, each worked out once."""

from collections.abc import Sequence
from functools import cache, cached_property, partial

import numpy as np

from edgeleaf_export.data import Sample, balanced, draw_leaves
from edgeleaf_export.frontends.network import Network
from edgeleaf_export.frontends.preprocessing.scales import Preprocessing, Scale
from edgeleaf_export.ir import INPUT, Array
from edgeleaf_runtime.parallel import in_order
from edgeleaf_runtime.photo import prepare

DRAWN = 16
SURVEY = 96  # photos, for an accuracy or a way to resize
PER_CLASS = 4  # photos, to tell which output a class is
RACED = 192  # photos, to choose a named scale
MAX_PHOTOS = 448
MAX_PIXELS = 16_000_000  # of those photos at the model's size, which are kept in several resizings


class Trial:
    def __init__(self, network: Network, samples: Sequence[Sample]) -> None:
        """It keeps a few of the samples, of which any first few are spread over the classes."""
        self.network, self.size = network, network.graph.input
        self.classes = np.unique([each.truth for each in samples])
        most = min(MAX_PHOTOS, MAX_PIXELS // (self.size.height * self.size.width))
        self.photos = balanced(samples, max(most, PER_CLASS * len(self.classes)))
        self.truth = np.array([each.truth for each in self.photos])
        self._load = cache(lambda photo, size: photo.load(size).tobytes())
        # Keyed by the pixels, as two ways to resize often give the same ones.
        self._answers: dict[tuple[Scale, str, bytes], Array] = {}

    def colours(self, preprocessing: Preprocessing) -> Array:
        """Some pixels of the first photos, as RGB rows."""
        photos = self._pixels(preprocessing, RACED)
        return np.concatenate([np.frombuffer(each, np.uint8).reshape(-1, 3)[::13] for each in photos])

    def logits(self, preprocessing: Preprocessing, count: int) -> Array:
        """On the first `count` photos."""
        pixels = self._pixels(preprocessing, count)
        return np.stack(list(in_order(partial(self._answer, preprocessing), pixels)))

    def right(self, preprocessing: Preprocessing, count: int = SURVEY) -> Array:
        """1 for each of the first photos that it gets right, and 0 for the others."""
        return np.asarray(self.logits(preprocessing, count).argmax(1) == self.truth[:count], float)

    def on_drawn_leaves(self, preprocessing: Preprocessing) -> Array:
        return np.stack([self._answer(preprocessing, pixels) for pixels in self._drawn])

    @cached_property
    def _drawn(self) -> list[bytes]:
        return [prepare(leaf, self.size).tobytes() for leaf in draw_leaves(DRAWN, seed=3)]

    def _pixels(self, preprocessing: Preprocessing, count: int) -> list[bytes]:
        return list(in_order(partial(self._load, size=preprocessing.resize(self.size)), self.photos[:count]))

    def _answer(self, preprocessing: Preprocessing, pixels: bytes) -> Array:
        key = (preprocessing.scale, preprocessing.channels, pixels)
        if key not in self._answers:
            photo = np.frombuffer(pixels, np.uint8).reshape(self.network.graph.shapes[INPUT])
            scale, shift = preprocessing.arithmetic()
            values = (photo[..., ::-1] if preprocessing.channels == "bgr" else photo) * scale + shift
            logits = np.nan_to_num(self.network.logits(values), posinf=0, neginf=0)
            self._answers[key] = logits.astype(np.float64)
        return self._answers[key]
