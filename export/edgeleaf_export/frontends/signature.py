"""What a model must take and give to be a classifier of photos."""

from collections.abc import Sequence

from edgeleaf_runtime.errors import InputError

Dims = Sequence[int | None]  # None where the model leaves a size open
Size = tuple[int, int]


def check_signature(inputs: dict[str, Dims], outputs: dict[str, Dims]) -> None:
    if len(inputs) != 1:
        raise InputError(
            f"The model takes {len(inputs)} inputs ({', '.join(inputs)}), and edgeleaf gives it one photo. "
            "Save a model whose only input is the photo."
        )
    if len(outputs) != 1:
        raise InputError(
            f"The model has {len(outputs)} outputs ({', '.join(outputs)}). Save a model whose only output "
            "is the scores of the classes."
        )
    (photo,), (scores,) = inputs.values(), outputs.values()
    planes = len(photo) == 3 and not {*photo[1:]} & {1, 3}  # grey, with no axis for the channel
    if not planes and (len(photo) != 4 or (photo[3] not in (1, 3, None) and photo[1] not in (1, 3))):
        raise InputError(
            f"The model takes {_shown(photo)}, which is not a batch of photos. Give a model that takes "
            "[batch, height, width, channels] or [batch, channels, height, width], with 1 or 3 channels."
        )
    check_scores(scores)


def check_scores(scores: Dims) -> None:
    if sum(size != 1 for size in scores[1:]) > 1:
        raise InputError(
            f"The model gives {_shown(scores)} and not one score for each class, so it is a detector, a "
            "segmenter or a backbone with no head. Give a model that classifies the whole photo."
        )


def _shown(shape: Dims) -> str:
    return f"[{', '.join('any' if size is None else str(size) for size in shape)}]"


def filled(shape: Dims, size: Size | None) -> Dims:
    """An input's shape, with as much as is known of what it leaves open."""
    height, width = size or (None, None)
    first = shape[1] in (1, 3) and shape[-1] not in (1, 3)
    known = (1, 3, height, width) if first else (1, height, width, 3)
    return [own or other for own, other in zip(shape, known, strict=False)]
