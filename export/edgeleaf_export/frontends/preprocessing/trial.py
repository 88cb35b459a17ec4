"""A network's answers on a few training photos under any convention, each worked out once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import onnx

from edgeleaf.photos import Photo
from edgeleaf.photos.samples import samples_of
from edgeleaf_export.data.synthetic_leaves import draw_leaves
from edgeleaf_export.data.views import balanced
from edgeleaf_export.frontends.preprocessing.scales import COMMON_FILTERS, COMMON_FITS, Preprocessing, Scale
from edgeleaf_export.ir import INPUT, Array, Graph
from edgeleaf_export.targets.onnx import probe_onnx
from edgeleaf_runtime.engines import onnxruntime_feed, onnxruntime_session
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.parallel import WORKERS
from edgeleaf_runtime.photo import decode, prepare, resize
from edgeleaf_runtime.resizing import ALIASED

DRAWN = 16
PER_CLASS = 4  # photos, to tell which output a class is
MAX_PHOTOS = 192
MAX_PIXELS = 16_000_000  # of those photos at the model's size, which are kept in several resizings


class Trial:
    def __init__(self, graph: Graph, photos: Sequence[Photo], truth: Sequence[int]) -> None:
        """`graph` takes unscaled values. Any first few of `photos` are spread over the classes."""
        self.graph, self.photos, self.truth = graph, photos, np.array(truth)
        self.classes = np.unique(self.truth)
        # With a float input, one session serves every scale.
        proto = onnx.load_from_string(probe_onnx(graph, [graph.output.name]))
        proto.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
        self._session = onnxruntime_session(proto.SerializeToString(), threads=1)
        self._feed = onnxruntime_feed(self._session)
        self._pixels: dict[tuple[int, Resize], bytes] = {}
        # Keyed by the pixels, as two ways to resize often give the same ones.
        self._answers: dict[tuple[Scale, str, bytes], Array] = {}

    @classmethod
    def of(
        cls, graph: Graph, pool: Sequence[Photo], classes: Sequence[str], labels: Sequence[str]
    ) -> "Trial":
        """On a few photos of `pool`, taking its classes in turn."""
        samples = samples_of(pool, classes, labels)
        count = max(min(MAX_PHOTOS, MAX_PIXELS // (graph.height * graph.width)), PER_CLASS * len(classes))
        chosen, photo_of = balanced(samples, count), dict(zip(samples, pool, strict=True))
        return cls(graph, [photo_of[each] for each in chosen], [each.truth for each in chosen])

    def colours(self, convention: Preprocessing) -> Array:
        """Some pixels of every photo, as RGB rows."""
        with ThreadPoolExecutor(WORKERS) as pool:
            photos = pool.map(partial(self._prepared, convention), range(len(self.photos)))
            return np.concatenate([np.frombuffer(each, np.uint8).reshape(-1, 3)[::13] for each in photos])

    def logits(self, convention: Preprocessing, count: int) -> Array:
        """On the first `count` photos."""
        with ThreadPoolExecutor(WORKERS) as pool:
            pixels = pool.map(partial(self._prepared, convention), range(len(self.photos))[:count])
            return np.stack(list(pool.map(partial(self._answer, convention), pixels)))

    def on_drawn_leaves(self, convention: Preprocessing) -> Array:
        return np.stack([self._answer(convention, pixels) for pixels in self._drawn])

    @cached_property
    def _drawn(self) -> list[bytes]:
        return [prepare(leaf, self.graph.input).tobytes() for leaf in draw_leaves(DRAWN, seed=3)]

    def _prepared(self, convention: Preprocessing, index: int) -> bytes:
        wanted = convention.resize(self.graph.input)
        if (index, wanted) not in self._pixels:
            # One decoding serves the rivals too. Only the aliased filters pay for a full-size one.
            rivals = [replace(convention, filter=name) for name in COMMON_FILTERS]
            rivals += [replace(convention, fit=fit) for fit in COMMON_FITS]
            sizes = {wanted, *(rival.resize(wanted) for rival in rivals)}
            sizes = {size for size in sizes if (size.filter in ALIASED) == (wanted.filter in ALIASED)}
            photo = self.photos[index]
            image = decode(photo.read(), wanted, photo.name)
            for size in sizes:
                self._pixels.setdefault((index, size), resize(image, size).tobytes())
        return self._pixels[index, wanted]

    def _answer(self, convention: Preprocessing, pixels: bytes) -> Array:
        key = (convention.scale, convention.channels, pixels)
        if key not in self._answers:
            batch = np.frombuffer(pixels, np.uint8).reshape(1, *self.graph.shapes[INPUT])
            scale, shift = convention.arithmetic()
            values = (batch[..., ::-1] if convention.channels == "bgr" else batch) * scale + shift
            (logits,) = self._session.run(None, self._feed(batch) | {INPUT: values})
            self._answers[key] = np.nan_to_num(logits[0], posinf=0, neginf=0).astype(np.float64)
        return self._answers[key]
