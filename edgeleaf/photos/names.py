"""What a folder's name stands for: a split, or one of a model's labels."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from edgeleaf_export.wording import some
from edgeleaf_runtime import InputError

TYPO = 0.8  # difflib's ratio: one wrong letter in five
# Many crops have these, so having them in common says nothing about two sets.
GENERIC = {
    "healthy", "healthyleaf", "normal", "diseased", "other", "unknown", "background", "anthracnose",
    "powderymildew", "downymildew", "rust", "leafrust", "blight", "leafblight", "earlyblight", "lateblight",
    "leafspot", "bacterialspot", "bacterialblight", "mosaic", "leafcurl", "scab",
}  # fmt: skip
SPLITS = {
    "train": "train(ing)?|entrenamiento|entrainement|apprentissage|treino|treinamento|latih|训练|学習",
    "val": "val|valid|validat(e|ion)|dev|validacion|validacao|validierung|validasi|验证|検証",
    "test": "test(ing|e|s)?|pruebas?|uji|测试|テスト",
}
_ENDING = r"(s?(data)?(set)?|images?|imgs?|photos|集)"


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spaces, underscores, hyphens or Unicode form."""
    return re.sub(r"[\s_\-\u2010-\u2015]+", "", unicodedata.normalize("NFKC", name).casefold())


@functools.lru_cache
def split_of(name: str) -> str | None:
    """The split that the whole name means, as `Train` or `test_images` does."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name_key(name)))
    return next(
        (split for split, words in SPLITS.items() if re.fullmatch(f"({words}){_ENDING}", plain)), None
    )


def split_in(name: str) -> str | None:
    """The one split that a word of the name means, as in `leaves_train_v2`."""
    found = {split_of(word) for word in (name, *re.findall(r"[^\W\d_]+", name))} - {None}
    return found.pop() if len(found) == 1 else None


def match_labels(classes: Sequence[str], labels: Sequence[str]) -> dict[str, int] | None:
    """Each folder's index in `labels`, or None if the folders are clearly other classes."""
    keys = [name_key(label) for label in labels]
    matched = {name: _index(name, labels, keys) for name in classes if name_key(name) in keys}
    strangers = [name for name in classes if name not in matched]
    if not strangers:
        return matched

    free = {key: label for key, label in zip(keys, labels, strict=True) if key not in map(name_key, matched)}
    likely = {name: free[key] for name in strangers for key in _resembling(name_key(name), list(free))}
    unexplained = len(strangers) - len(likely)
    explained = [name_key(name) for name in (*matched, *likely.values())]
    mostly_ours = len(explained) >= 2 * unexplained and (not unexplained or not GENERIC.issuperset(explained))
    one_extra = not free and unexplained == 1
    # Names that all differ a little are another crop's: potato_late_blight, tomato_late_blight.
    if len(likely) > len(matched) or not (mostly_ours or one_extra):
        return None
    causes = [
        f"The folder '{name}' is not one of the model's labels"
        + (f": did you mean '{likely[name]}'?" if name in likely else ".")
        for name in strangers[:5]
    ]
    unused = f" Labels without a folder: {some(list(free.values()), 12)}." if free and unexplained else ""
    raise InputError(
        f"{' '.join(causes)}{unused} Rename or remove it, or run `edgeleaf train` on these classes."
    )


def _index(name: str, labels: Sequence[str], keys: list[str]) -> int:
    if labels.count(name) == 1:
        return labels.index(name)
    if keys.count(name_key(name)) > 1:
        raise InputError(f"The folder '{name}' matches several of the model's labels. Make them distinct.")
    return keys.index(name_key(name))


def _resembling(key: str, candidates: list[str]) -> list[str]:
    return get_close_matches(key, candidates, n=1, cutoff=TYPO)
