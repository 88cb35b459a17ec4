"""A model's labels, from a text, CSV or JSON file."""

import csv
import json
import os
import re
from collections import Counter
from pathlib import Path

from edgeleaf.photos.layouts.tables import TABLE_SUFFIXES, is_label_heading, read_rows
from edgeleaf.photos.names import name_key
from edgeleaf_runtime import InputError

MAX_BYTES = 4 << 20
# Where a file of settings keeps them, such as Hugging Face's config.json.
KEYS = ("id2label", "labels", "classes", "class_names", "class_indices", "class_to_idx")
_NUMBERED = re.compile(r"([0-9]{1,9})(?:\s*[.:,;)=-]\s*|\s+)(\S.*)")


def read_labels(path: str | os.PathLike[str]) -> tuple[str, ...]:
    """The labels in the order of the model's outputs."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MB")
        text = path.read_text(encoding="utf-8-sig").strip()
        if path.suffix.lower() == ".json" or text.startswith(("{", "[")):
            found = labels_from_json(text)
        else:
            found = _from_table(text, path.suffix.lower() in TABLE_SUFFIXES) or _from_lines(text)
        labels = tuple(" ".join(label.split()) for label in found)
        if not labels or not all(labels):
            raise ValueError("a label is empty" if labels else "it is empty")
        key, times = Counter(map(name_key, labels)).most_common(1)[0]
        if times > 1:
            raise ValueError(f"'{next(each for each in labels if name_key(each) == key)}' appears twice")
    except OSError as error:
        raise InputError(f"Cannot read the labels {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"The labels {path} are not UTF-8 text. Save the file as UTF-8.") from error
    except (ValueError, RecursionError, csv.Error) as error:
        raise InputError(
            f"Cannot read the labels {path}: {error}. Give one label a line in the order of the model's "
            "outputs, a CSV of index and name, a JSON list, or a JSON mapping between labels and numbers."
        ) from error
    return labels


def _from_table(text: str, is_csv: bool) -> list[str]:
    """Nothing if a file that is not called a CSV is no table either: names may hold commas."""
    if not (rows := read_rows(text)):
        return []
    if is_csv and len(rows[0]) == 1 and not rows[-1][0].isdecimal():
        return _from_lines("\n".join(row[0] for row in rows[_heads_names(rows[0][0]) :]))
    if is_csv and len(rows) == 1 and not any(map(_heads_names, rows[0])):
        return rows[0]
    numbered = [sum(map(bool, row)) > 1 and any(map(str.isdecimal, row)) for row in rows]
    start = numbered.index(True) if any(numbered) else len(rows)
    header = rows[start - 1] if start else [""] * len(rows[0])
    columns = list(zip(header, zip(*rows[start:], strict=True), strict=False))
    numbers = [
        (heading, list(map(int, cells))) for heading, cells in columns if all(map(str.isdecimal, cells))
    ]
    names = [(heading, cells) for heading, cells in columns if any(map(str.isalpha, "".join(cells)))]
    names = [each for each in names if _heads_names(each[0])] or names
    # Counts are numbers too, and a data frame writes its own row numbers under no heading.
    indices = [each for each in numbers if max(each[1]) <= len(set(each[1])) == len(each[1])] or numbers[:1]
    orders = {tuple(cells) for _, cells in [each for each in indices if each[0]] or indices}
    if len(orders) == len(names) == 1 and (is_csv or len(rows) - start > 1):
        return _in_order(list(zip(orders.pop(), names[0][1], strict=True)))
    if is_csv or (start == 1 and orders and all(header) and len(rows) > 2):
        raise ValueError("it does not have one column of numbers and one of names, filled in every row")
    return []


def _heads_names(heading: str) -> bool:
    return is_label_heading(heading) or name_key(heading) in ("name", "names", "displayname")


def _from_lines(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    numbered = [(int(found[1]), found[2]) for line in lines if (found := _NUMBERED.fullmatch(line))]
    # "2 spotted mite" among plain names is a name.
    return _in_order(numbered) if lines and len(numbered) == len(lines) else lines


def labels_from_json(text: str) -> list[str]:
    data = json.loads(text)
    if isinstance(data, dict):
        data = next((data[key] for key in KEYS if isinstance(data.get(key), list | dict)), data)
    if isinstance(data, list) and all(isinstance(each, str) for each in data):
        return data
    if isinstance(data, dict):
        if all(key.isdecimal() and isinstance(value, str) for key, value in data.items()):
            return _in_order([(int(key), value) for key, value in data.items()])
        if all(str(value).isdecimal() for value in data.values()):
            return _in_order([(int(value), key) for key, value in data.items()])
    raise ValueError("its JSON is not a list of names or a mapping between names and numbers")


def _in_order(numbered: list[tuple[int, str]]) -> list[str]:
    numbered = sorted(numbered)
    first = 1 if numbered and numbered[0][0] == 1 else 0
    for expected, (number, label) in enumerate(numbered, first):
        if number != expected:
            raise ValueError(f"'{label}' has the number {number} where {expected} should follow")
    return [label for _, label in numbered]
