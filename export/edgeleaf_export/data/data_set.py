"""The photos that an export works from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from edgeleaf_export.data.synthetic_leaves import draw_leaves
from edgeleaf_export.data.views import UNKNOWN, Sample, field_mix, render
from edgeleaf_export.ir import Array
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import prepare

DRAWN = 64


@dataclass(frozen=True)
class DataSet:
    train: Sequence[Sample]  # calibrates and recovers
    val: Sequence[Sample]  # chooses
    test: Sequence[Sample] = ()  # read once, for the report
    field: Sequence[Sample] = ()  # a second set, scored beside the test photos
    unlabelled: Sequence[Sample] = ()  # a teacher labels them

    @classmethod
    def synthetic(cls) -> DataSet:
        """Stands in for photos where there are none. It has no labels, so it measures no accuracy."""
        images = enumerate(draw_leaves(3 * DRAWN, seed=0))
        leaves = [Sample(partial(prepare, image), UNKNOWN, f"drawn {number}") for number, image in images]
        return cls(leaves[:DRAWN], leaves[DRAWN:])

    @property
    def labelled(self) -> bool:
        return self.val[0].truth != UNKNOWN

    @property
    def fingerprint(self) -> list[list[tuple[str, int]]]:
        """Of the photos that steer an export."""
        return [
            [(each.stamp, each.truth) for each in split] for split in (self.train, self.val, self.unlabelled)
        ]

    def calibration(self, size: Resize, count: int, seed: int = 0) -> Array:
        return render(field_mix(self.train, count, seed), size)
