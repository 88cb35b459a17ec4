"""Vet a Keras file's description of its layers, and mend what today's Keras would stumble over."""

import base64
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgeleaf_export.frontends.about import shown
from edgeleaf_export.frontends.files import allowed
from edgeleaf_export.frontends.files.kinds import QUANTIZED
from edgeleaf_runtime.errors import InputError

AS_SAVED_MODEL = 'load the model where it was made, and give the folder that model.export("folder") writes'
FLOATS = re.compile(r"(mixed_)?b?float(16|32|64)")
KERAS_MODULE = re.compile(r"(?:tf_)?keras(?:\.src)?\.((?:layers|models|engine)(?:\.\w+)*)|(?:tf_)?keras")
PREPROCESSING_MODULE = re.compile(r"(?:tf_|tensorflow\.python\.)?keras(?:\.src)?\.applications\.(\w+)")
ELLIPSIS = "__ellipsis__"  # Keras 3 cannot read its own `x[..., 0]` from an .h5, but it can look a name up
TRAINING_ONLY = ("_regularizer", "_constraint", "compile_config", "pruning_schedule")


@dataclass(frozen=True)
class Vetting:
    path: Path
    version: int  # of Keras: 2 or 3

    def mended(self, value: Any, layer: str = "") -> Any:
        """A copy that names nothing outside `allowed`. `layer` is the one that `value` belongs to."""
        if isinstance(value, list):
            return [self.mended(each, layer) for each in value]
        if not isinstance(value, dict):
            return value
        if "class_name" in value:
            config = value.get("config")
            layer = shown(config.get("name", layer)) if isinstance(config, dict) else layer
            if value["class_name"] == "Lambda":
                return self._lambda(value, layer)
            if value["class_name"] == ELLIPSIS and self.version == 3:
                return ELLIPSIS
            value = self._object(value, layer)
        return {key: self._entry(key, each, layer) for key, each in value.items()}

    def _entry(self, key: str, value: Any, layer: str) -> Any:
        if key.endswith(TRAINING_ONLY):  # these may be custom, and no answer depends on them
            return None
        if key.endswith("_initializer"):
            return "zeros"
        if key == "training" and value is True:
            return False
        if key == "quantization_config" and value:
            raise InputError(f"{self.path} {QUANTIZED}")
        if key == "dtype" and value:
            return self._dtype(value)
        if (
            key == "activation"
            and value
            and not (isinstance(value, dict) and value["class_name"] != "function")
        ):
            return self._activation(value["config"] if isinstance(value, dict) else value, layer)
        if key == "output_layers" and self.version == 3 and isinstance(value, list) and len(value) == 1:
            return self.mended(value[0], layer)  # early Keras 3 wrote a list, which the next layer refuses
        return self.mended(value, layer)

    def _dtype(self, value: Any) -> str:
        name = value["config"].get("name", "") if isinstance(value, dict) else value
        if not name or "_from_" in name or name.startswith("map_"):  # such as int8_from_float32
            raise InputError(f"{self.path} {QUANTIZED}")
        return "float32" if FLOATS.fullmatch(name) else str(name)

    def _activation(self, name: str, layer: str) -> str:
        name = name.removesuffix("_v2")  # as tf.nn.softmax calls itself
        if name not in allowed.ACTIVATIONS:
            raise _foreign(layer, f"the custom activation {name}")
        return name

    def _lambda(self, entry: dict[str, Any], layer: str) -> Any:
        """Only a preprocess_input of Keras's own, for which the installed one stands in."""
        given = entry["config"]
        if not (family := _preprocessing_family(given, self.version)):
            raise InputError(
                f"Layer {layer} is a Lambda, which holds Python code, and edgeleaf runs no code from files. "
                f"Replace it with Keras's own layers, such as Rescaling, or {AS_SAVED_MODEL}."
            )
        config = self.mended(_name_and_shape(given), layer)
        if self.version == 2:  # keras_model.py supplies each family's function under its name
            config |= {"function": family, "function_type": "function"}
            config |= {"output_shape": None, "output_shape_type": "raw"}
        else:
            home = {"module": f"keras.applications.{family}", "registered_name": None}
            config["function"] = {"class_name": "function", "config": "preprocess_input", **home}
        mended = self.mended({**entry, "class_name": "Identity", "config": {}}, layer)
        return {**mended, "class_name": "Lambda", "config": config}

    def _object(self, entry: dict[str, Any], layer: str) -> dict[str, Any]:
        kind = entry["class_name"].rpartition(">")[2]  # less the package that it was registered under
        if kind.startswith("Quantize"):
            raise InputError(f"{self.path} {QUANTIZED}")
        if kind in allowed.VALUES:
            return {**_without(entry, "module"), "class_name": kind}
        if kind in allowed.STAND_INS:
            home = {"module": None, "registered_name": kind} if "module" in entry else {}
            return {**entry, "class_name": kind, **home}
        if module := self._operation_module(entry):
            return {**entry, "module": module, "registered_name": kind}
        entry = _standard_layer(entry, layer, self.version)
        return {**entry, "module": self._module(entry, layer)} if "module" in entry else entry

    def _operation_module(self, entry: dict[str, Any]) -> str | None:
        """An .h5 file omits an operation's module. Unlike the Add layer, an Add has no `trainable`."""
        if self.version == 3 and "trainable" not in (entry.get("config") or {}):
            for module, names in allowed.OPERATIONS.items():
                if entry["class_name"] in names:
                    return module
        return None

    def _module(self, entry: dict[str, Any], layer: str) -> str:
        home = KERAS_MODULE.fullmatch(str(entry["module"]))
        if not home:
            raise _foreign(layer, f"a custom class named {entry['class_name']}")
        # Keras 2's inner modules have moved twice. The public ones have kept their names.
        moved = self.version == 2 and "." in (home[1] or "")
        return f"tf_keras.src.{home[1]}" if moved else home[0]


def _preprocessing_family(config: dict[str, Any], version: int) -> str | None:
    """The module of keras.applications whose preprocess_input a Lambda calls, with no arguments."""
    function = config.get("function")
    source = function if isinstance(function, dict) else config
    home = PREPROCESSING_MODULE.fullmatch(str(source.get("module")))
    if not home or config.get("arguments"):
        return None
    if version == 2:  # it stores bytecode, which is searched for the name and then thrown away
        named = isinstance(function, list) and b"preprocess_input" in base64.b64decode(function[0])
    else:
        named = source.get("config") == "preprocess_input"
    return home[1] if named else None


def _standard_layer(entry: dict[str, Any], layer: str, version: int) -> dict[str, Any]:
    kind, config = entry["class_name"], entry.get("config", {})
    kept = _name_and_shape(config)
    if kind == "RandomCrop" and version == 2:  # what it does outside training, less its branch
        size = {"height": config["height"], "width": config["width"], "crop_to_aspect_ratio": True}
        return {**entry, "class_name": "Resizing", "config": {**kept, **size}}
    if kind in allowed.AUGMENTATIONS:  # outside training they only cast, and their arguments keep changing
        return {**entry, "class_name": "Rescaling", "config": {**kept, "scale": 1.0, "offset": 0.0}}
    if kind == "DepthwiseConv2D":  # some versions wrote `groups`, and today's refuse it
        return {**entry, "config": _without(config, "groups")}
    if kind in allowed.FUNCTION_LAYERS:
        if config["function"].removeprefix("compat.v1.") not in allowed.FUNCTIONS:
            raise _foreign(layer, f"the function tf.{config['function']}")
    elif kind == "TensorFlowOpLayer":
        if config["node_def"]["op"] not in allowed.GRAPH_OPS:
            raise _foreign(layer, f"the TensorFlow op {config['node_def']['op']}")
    elif kind not in allowed.LAYERS | allowed.MODELS:
        raise _foreign(layer, f"the class {kind.rpartition('>')[2]}")
    return entry


def _name_and_shape(config: dict[str, Any]) -> dict[str, Any]:
    """What a layer hands on to one that stands in for it."""
    return {key: config[key] for key in ("name", "batch_input_shape") if key in config}


def _without(entries: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if name != key}


def _foreign(layer: str, what: str) -> InputError:
    return InputError(
        f"Layer {layer} uses {shown(what)}, which edgeleaf does not load: it runs no code but Keras's "
        f"standard image layers. Replace the layer, or {AS_SAVED_MODEL}."
    )
