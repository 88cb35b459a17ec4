"""What a user says about how their own model wants its photos."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from edgeleaf_export.frontends.preprocessing.scales import ASPECTS, CHANNELS, RAW, SCALES, UNIT, Fit, Scale
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import FILTERS, MAX_SIDE

Numbers = str | float | Sequence[float]

# Keyed by what is left of a spelling without its punctuation and "to": "[-1, 1]" and "-1 to 1" are "11".
SCALE_SPELLINGS = {
    **dict.fromkeys(("0255", "raw", "none", "uint8"), "0-255"),
    **dict.fromkeys(("01", "1255", "unit"), "0-1"),
    **dict.fromkeys(("11", "tf", "inception"), "-1..1"),
    **dict.fromkeys(("imagenet", "torch", "pytorch", "torchvision"), "imagenet"),
    "caffe": "caffe",
}
FILTER_SPELLINGS = {"cubic": "bicubic", "area": "box", "opencv": "linear", "cv2": "linear"}
_CROP = re.compile(r"(?:cent(?:er|re)[ _-]?)?crop(?:[ :=]+(\d*\.?\d+)(?:/([1-9]\d*))?)?")


class PreprocessingKeywords(TypedDict, total=False):
    """The keywords of every function that opens a user's model."""

    scale: str | None
    mean: Numbers | None
    std: Numbers | None
    channels: str | None
    filter: str | None
    fit: str | None
    size: str | int | Sequence[int] | None


@dataclass(frozen=True)
class PreprocessingOverrides:
    """None is left to be found."""

    size: tuple[int, int] | None = None  # height and width
    scale: Scale | None = None
    channels: str | None = None
    filter: str | None = None
    fit: Fit | None = None

    @classmethod
    def parse(
        cls,
        *,
        scale: str | None = None,
        mean: Numbers | None = None,
        std: Numbers | None = None,
        channels: str | None = None,
        filter: str | None = None,
        fit: str | None = None,
        size: str | int | Sequence[int] | None = None,
    ) -> PreprocessingOverrides:
        """From the options of the same names, as people type them."""
        named = None if scale is None else _scale(scale)
        return cls(
            None if size is None else _size(size),
            named if mean is None and std is None else _own_scale(mean, std, named),
            None if channels is None else _one_of("--channels", channels, CHANNELS),
            None
            if filter is None
            else _one_of("--filter", FILTER_SPELLINGS.get(filter.lower(), filter), FILTERS),
            None if fit is None else _fit(fit),
        )

    @property
    def aspects(self) -> tuple[str, ...]:
        return tuple(aspect for aspect in ASPECTS if getattr(self, aspect) is not None)

    def refuse_for(self, model: str) -> None:
        """For a model that says all this itself."""
        if given := [*self.aspects, *(["size"] if self.size else [])]:
            options = ", ".join(f"--{name}" for name in given)
            if self.scale and not self.scale.name:
                options = options.replace("--scale", "--mean, --std")
            raise InputError(f"{model} carries its own preprocessing. Leave out {options}.")


def _one_of(option: str, given: str, known: Sequence[str]) -> str:
    if given.strip().lower() not in known:
        raise InputError(f"There is no {option} {given!r}. Choose one of {', '.join(known)}.")
    return given.strip().lower()


def _scale(given: str) -> Scale:
    key = re.sub(r"(?<=\d)\.0+\b|(?<![a-z])to(?![a-z])|[\W_]", "", str(given).lower())
    if key not in SCALE_SPELLINGS or re.fullmatch(r"\d\.\d+", str(given)):  # "0.1" is a factor, not a range
        raise InputError(
            f"There is no --scale {given!r}. Choose one of {', '.join(SCALES)}, or give --mean and --std."
        )
    return SCALES[SCALE_SPELLINGS[key]]


def _numbers(given: Numbers) -> tuple[float, ...]:
    """Nothing, if they are not all finite numbers."""
    parts = re.split(r"[\s,;x\u00d7]+", given.lower().strip("[]() ")) if isinstance(given, str) else given
    try:
        numbers = (float(parts),) if isinstance(parts, int | float) else tuple(map(float, parts))
    except TypeError, ValueError:
        return ()
    return numbers if all(map(math.isfinite, numbers)) else ()


def _own_scale(mean: Numbers | None, std: Numbers | None, units: Scale | None) -> Scale:
    centre, spread = _numbers(0 if mean is None else mean), _numbers(1 if std is None else std)
    if not {len(centre), len(spread)} <= {1, 3} or min(spread) < 1e-6:
        raise InputError(
            "--mean and --std each take one number or three, and --std must be above 0. "
            "For example: --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225"
        )
    if units not in (None, RAW, UNIT):
        raise InputError(f"{units} has its own mean and deviation. Leave out either it, or --mean and --std.")
    if units is None and set(centre) == {0} and set(spread) == {1}:
        raise InputError(
            "A mean of 0 and a deviation of 1 fit two scales. Give --scale 0-1 or --scale 0-255."
        )
    factor = (units or (RAW if max(*centre, *spread) > 1 else UNIT)).deviation[0]
    return Scale("", tuple(factor * each for each in centre), tuple(factor * each for each in spread))


def _fit(given: str) -> Fit:
    text = given.strip().lower()
    if text in ("squash", "stretch"):
        return Fit("squash")
    if (found := _CROP.fullmatch(text)) and 0.1 <= (share := float(found[1] or 1) / int(found[2] or 1)) <= 1:
        return Fit("crop", share)
    raise InputError(
        f"There is no --fit {given!r}. Choose squash, crop, or crop:SHARE with a share from 0.1 to 1, "
        "such as crop:0.875."
    )


def _size(given: str | int | Sequence[int]) -> tuple[int, int]:
    sides = _numbers(given)
    if len(sides) not in (1, 2) or not all(side.is_integer() and 0 < side <= MAX_SIDE for side in sides):
        raise InputError(f"--size is one side or HEIGHTxWIDTH, such as 224, of 1 to {MAX_SIDE} pixels.")
    return int(sides[0]), int(sides[-1])
