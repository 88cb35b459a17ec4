"""The files of Keras 2 and 3, read without Keras. Keras itself is given only a vetted copy."""

import io
import json
import re
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from edgeleaf_export.frontends.about import shown
from edgeleaf_export.frontends.files.keras_config import Vetting
from edgeleaf_export.frontends.files.kinds import CONFIG, EMPTY, WEIGHTS, WEIGHTS_ONLY, check_size
from edgeleaf_runtime.errors import InputError

METADATA = "metadata.json"
OLD_LAYERS = "_layer_checkpoint_dependencies"


@dataclass(frozen=True)
class KerasFile:
    path: Path
    version: int  # 2 or 3
    config: str  # vetted
    weights: io.BytesIO | None  # those of a .keras archive; an .h5 file is its own weights

    @classmethod
    def read(cls, path: Path) -> KerasFile:
        weights = None
        if path.is_file() and h5py.is_hdf5(path):
            with h5py.File(path) as file:
                stored = _check_weights(file, path)
                if "model_config" not in file.attrs:
                    raise InputError(f"{path} {WEIGHTS_ONLY if stored else EMPTY}")
                config, written_by = file.attrs["model_config"], file.attrs.get("keras_version", "2")
        else:
            config, metadata, data = _members(path, (CONFIG, METADATA, WEIGHTS))
            weights, written_by = io.BytesIO(data), json.loads(metadata)["keras_version"]
            with h5py.File(weights) as file:
                stored = _check_weights(file, path)
        version = 3 if written_by[:2] in ("3.", b"3.") else 2
        vetted = Vetting(path, version).mended(json.loads(config))
        if _largest_kernel(vetted) > stored:  # Keras would allocate it before it noticed
            raise ValueError("its layers need more weights than it holds")
        return cls(path, version, json.dumps(vetted), weights)

    @property
    def teachable(self) -> bool:
        """Whether it nests pooled features and then dense layers, as Teachable Machine's files do."""
        model = json.loads(self.config)
        parts = [[layer["class_name"] for layer in _stack(part)] for part in _stack(model)]
        ends = [part[-1:] for part in parts] == [["GlobalAveragePooling2D"], ["Dense"]]
        return self.version == 2 and ends and set(parts[1]) == {"Dense"}

    def copy_to(self, folder: Path) -> Path:
        """Under the extension that Keras goes by."""
        if self.weights is None:
            copy = shutil.copyfile(self.path, folder / "model.h5")
            with h5py.File(copy, "r+") as file:
                file.attrs["model_config"] = self.config
                _forget_seeds(file["model_weights"])
            return copy
        with h5py.File(self.weights, "r+") as file:
            _mend_names(file)
        with zipfile.ZipFile(folder / "model.keras", "w") as archive:
            archive.writestr(CONFIG, self.config)
            archive.writestr(WEIGHTS, self.weights.getvalue())
        return folder / "model.keras"


def _stack(model: Any) -> list[Any]:
    """A Sequential's layers, which Keras 2.2 and earlier list as its whole config."""
    config = model["config"] if model["class_name"] == "Sequential" else []
    layers = config["layers"] if isinstance(config, dict) else config
    return [layer for layer in layers if layer["class_name"] != "InputLayer"]


def _members(path: Path, names: tuple[str, ...]) -> list[bytes]:
    if path.is_dir():
        check_size(path, sum((path / name).stat().st_size for name in names))
        return [(path / name).read_bytes() for name in names]
    with zipfile.ZipFile(path) as archive:
        check_size(path, sum(archive.getinfo(name).file_size for name in names))
        return [archive.read(name) for name in names]


def _largest_kernel(value: Any) -> int:
    """At least this many weights are in one layer of the config."""
    if not isinstance(value, dict):
        return max(map(_largest_kernel, value), default=0) if isinstance(value, list) else 0
    config = value["config"] if isinstance(value.get("config"), dict) else {}
    if not (width := config.get("units") or config.get("filters")):
        return _largest_kernel(list(value.values()))
    inputs = (value.get("build_config") or {}).get("input_shape", [1])[-1] or 1
    return abs(int(width) * int(inputs) // int(config.get("groups", 1)))


def _check_weights(file: Any, path: Path) -> int:
    """Gives their bytes. HDF5 has three ways to point at other files, and can declare vast empty arrays."""
    sizes = []

    def leads_outside(name: str, link: Any) -> str | None:
        if not isinstance(link, h5py.HardLink):
            return name
        if isinstance(item := file[name], h5py.Dataset):
            sizes.append(item.nbytes)
            return name if item.external or item.is_virtual else None
        return None

    if name := file.visititems_links(leads_outside):
        raise InputError(
            f"{path} links to other data for {shown(name)}, which Keras never does and edgeleaf does not "
            "follow. Give a file as model.save wrote it."
        )
    check_size(path, sum(sizes))
    return sum(sizes)


def _forget_seeds(layers: Any) -> None:
    """Early augmentation layers kept their random state among the weights."""
    for layer in layers.values():
        names = layer.attrs.get("weight_names", ())
        if any(seeds := ["StateVar" in str(name) for name in names]):
            layer.attrs["weight_names"] = [name for name, seed in zip(names, seeds, strict=True) if not seed]


def _mend_names(file: Any) -> None:
    """Some versions name a layer's weights in ways that no later one finds."""
    for name in sorted(name for name in file if "\\" in name):  # written on Windows
        file.move(name, name.replace("\\", "/"))
    _renumber(file)


def _renumber(model: Any) -> None:
    """Keras 2.12 and 2.13 kept the layers under another name, and counted those with weights twice."""
    if OLD_LAYERS not in model:
        return
    numbered = [(re.fullmatch(r"(.*?)(?:_(\d+))?", name), name) for name in model[OLD_LAYERS]]
    seen: dict[str, int] = {}
    for kind, _, name in sorted((parts[1], int(parts[2] or 0), name) for parts, name in numbered if parts):
        seen[kind] = seen.get(kind, -1) + 1
        new = f"layers/{kind}_{seen[kind]}" if seen[kind] else f"layers/{kind}"
        model.move(f"{OLD_LAYERS}/{name}", new)
        _renumber(model[new])
