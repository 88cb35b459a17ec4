"""Photos as the compiler sees them: made on demand, at whatever size a model wants."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from edgeleaf_export.data.augmentations import FIELD, Warp, augment, retake, turns
from edgeleaf_export.ir import Array
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.parallel import in_order
from edgeleaf_runtime.photo import Pixels, prepare

WORKING_SIDE = 256  # photos are altered at this size or the model's, whatever the camera's
CHUNK = 512  # views in memory at once
CLEAN, RETAKE, AUGMENTED = "clean", "retake", "augmented"  # kinds of view, beside the field conditions
FIELD_EFFECTS, TURNS = "field", "turns"  # these, like a Warp, alter a photo at the model's own size
UNKNOWN = -1  # the true class of a photo with no label


@dataclass(frozen=True)
class Sample:
    load: Callable[[Resize], Pixels]
    truth: int  # index into the model's labels
    stamp: str  # changes when the photo does


@dataclass(frozen=True)
class View:
    sample: Sample
    kind: str | Warp = CLEAN
    seed: int = 0

    def pixels(self, size: Resize) -> Pixels:
        if self.kind == CLEAN:
            return self.sample.load(size)
        random = np.random.default_rng(self.seed)
        if isinstance(self.kind, Warp):
            return self.kind(self.sample.load(size), random)
        if self.kind in (FIELD_EFFECTS, TURNS):
            image = Image.fromarray(self.sample.load(size))
            altered = turns(image, random) if self.kind == TURNS else augment(image, random, image.size)
            return np.asarray(altered)
        image = Image.fromarray(self.sample.load(_working(size)))
        size = replace(size, fit="squash", share=1.0)  # it is cropped already
        if self.kind == AUGMENTED:
            return prepare(augment(image, random, (size.width, size.height)), size)
        return prepare((retake if self.kind == RETAKE else FIELD[self.kind])(image, random), size)


def _working(size: Resize) -> Resize:
    scale = max(WORKING_SIDE / max(size.height, size.width), 1)
    sides = (round(scale * size.height), round(scale * size.width))
    return Resize(*sides, size.filter, size.fit, size.share)


def render(views: Sequence[View], size: Resize) -> Array:
    return np.stack(list(in_order(lambda view: view.pixels(size), views)))


def over(views: Sequence[View], size: Resize, run: Callable[[Array], Array]) -> Array:
    """`run` on every view, in flat memory."""
    return np.concatenate([run(render(views[at : at + CHUNK], size)) for at in range(0, len(views), CHUNK)])


def balanced(samples: Sequence[Sample], count: int, seed: int = 0) -> list[Sample]:
    """Up to `count` samples, taking the classes in turn so that the rare ones are there."""
    shuffled = [samples[index] for index in np.random.default_rng(seed).permutation(len(samples))]
    seen, places = Counter[int](), []
    for sample in shuffled:
        seen[sample.truth] += 1
        places.append(seen[sample.truth])
    return [shuffled[index] for index in np.argsort(places, kind="stable")[:count]]


def field_mix(samples: Sequence[Sample], count: int, seed: int = 0) -> list[View]:
    """Views for calibrating and refitting: every other one is augmented."""
    chosen = balanced(samples, count, seed)
    kinds = [AUGMENTED if index % 2 or index >= len(chosen) else CLEAN for index in range(count)]
    return [View(chosen[index % len(chosen)], kind, seed * count + index) for index, kind in enumerate(kinds)]
