"""Which split a name stands for. Structure shows that folders are splits, but not which is which."""

import functools
import re
import unicodedata

from edgeleaf.photos.names import name_key

SPLITS = {
    "train": "train(ing)?|entrenamiento|entrainement|apprentissage|treino|treinamento|latih|训练|学習",
    "val": "val|valid|validat(e|ion)|dev|validacion|validacao|validierung|validasi|验证|検証",
    "test": "test(ing|e|s)?|pruebas?|uji|测试|テスト",
}
_ENDING = r"(s?(data)?(set)?|images?|imgs?|photos|集)"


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
