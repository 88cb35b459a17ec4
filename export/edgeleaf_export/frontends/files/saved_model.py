"""SavedModel folders, through the graph of their signature.

tf.saved_model.load would run the folder's initialisers, and stops at some optimizers' slots. Here only two
things run, and only once their ops are vetted: restoring the variables, and the signature itself.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from edgeleaf_export.frontends import frozen
from edgeleaf_export.frontends.about import GRAPH, shown
from edgeleaf_export.frontends.files.allowed import GRAPH_OPS, PROGRAM_OPS
from edgeleaf_export.frontends.files.kinds import QUANTIZED
from edgeleaf_export.frontends.proof import Original, in_batches
from edgeleaf_export.frontends.signature import Dims, Size, check_signature, filled
from edgeleaf_runtime.errors import InputError

VARIABLES = ("VarHandleOp", "VariableV2")
HALVES = (tf.float16.as_datatype_enum, tf.bfloat16.as_datatype_enum)


def open_saved_model(folder: Path, size: Size | None) -> Original:
    metas = SavedModel.FromString((folder / GRAPH).read_bytes()).meta_graphs
    meta = max(metas, key=lambda each: "serve" in each.meta_info_def.tags)
    signature = _signature(meta, folder)
    (photo,), (scores,) = signature.inputs.values(), signature.outputs.values()
    restore = [meta.saver_def.restore_op_name] if meta.saver_def.restore_op_name else []
    _restore_originals(meta.graph_def, restore)
    graph = _vetted(frozen.needed(meta.graph_def, [photo.name, scores.name, *restore]), folder)
    flat = frozen.flat(frozen.needed(graph, [scores.name]), scores.name)
    shape = filled(_shapes(signature.inputs).popitem()[1], size)
    loaded = frozen.loaded(graph)
    with loaded.as_default():
        reads = {node.name: _read(loaded, node) for node in flat.node if node.op in VARIABLES}
    session = tf.compat.v1.Session(graph=loaded, config=_plain_cpu())
    if reads:
        if not (folder / "variables/variables.index").is_file():
            raise InputError(f"{folder} lacks its weights. Put the model's variables folder beside {GRAPH}.")
        session.run(restore, {meta.saver_def.filename_tensor_name: ""})
    run = in_batches(lambda photos: session.run(scores.name, {photo.name: photos}), shape[0] or 1)
    dtype = np.dtype(tf.as_dtype(photo.dtype).name)
    if all(shape):
        run(np.zeros(np.array(shape), dtype))  # pruning wrappers apply their masks as they run
    half = any(node.op == "Cast" and node.attr["DstT"].type in HALVES for node in flat.node)
    proto = frozen.to_onnx(flat, {photo.name: shape}, scores.name, session.run(reads))
    return Original(proto, run, dtype, half)


def _signature(meta: Any, folder: Path) -> Any:
    names = sorted(name for name in meta.signature_def if not name.startswith("__"))
    if not names:
        raise InputError(f'{folder} has no signature to call. Save it with model.export("folder").')
    signature = meta.signature_def["serving_default" if "serving_default" in names else names[0]]
    check_signature(_shapes(signature.inputs), _shapes(signature.outputs))
    return signature


def _shapes(tensors: Any) -> dict[str, Dims]:
    sizes = {name: [each.size for each in tensors[name].tensor_shape.dim] for name in sorted(tensors)}
    return {shown(name): [size if size > 0 else None for size in each] for name, each in sizes.items()}


def _restore_originals(graph: Any, restore: list[str]) -> None:
    """tf.saved_model.save stores a copy of each Keras 3 variable, while the signature reads the original."""
    nodes = {node.name: node for node in graph.node}
    restored = {node.name for node in frozen.needed(graph, restore).node}
    for node in graph.node:
        if node.op == "AssignVariableOp" and node.input[0] in restored:
            read = nodes[frozen.node_of(node.input[1])]
            if read.op == "ReadVariableOp" and read.input[0] not in restored:
                nodes[node.input[0]].attr["shared_name"].s = nodes[read.input[0]].attr["shared_name"].s


def _vetted(graph: Any, folder: Path) -> Any:
    """With only the functions that it calls, and restoring from no checkpoint but the folder's own."""
    library = {function.signature.name: function for function in graph.library.function}
    vetted = tf.compat.v1.GraphDef(node=graph.node, versions=graph.versions)
    checkpoint = tf.make_tensor_proto(bytes(folder.absolute() / "variables/variables"))
    bodies = [(vetted.node, "")]
    for nodes, port in bodies:  # grows as calls are found
        for node in list(nodes):
            _check_op(node, folder)
            frozen.forget_hints(node)
            if node.op.endswith("PartitionedCall"):  # or it fuses a grouped convolution, which then fails
                node.attr["config_proto"].s = _plain_cpu().SerializeToString()
            if node.op == "RestoreV2":
                path = nodes.add(name=f"{node.name}/own_checkpoint", op="Const")
                path.attr["dtype"].type = checkpoint.dtype
                path.attr["value"].tensor.CopyFrom(checkpoint)
                node.input[0] = path.name + port
            for name in _called(node):
                if name in library:
                    function = vetted.library.function.add()
                    function.CopyFrom(library.pop(name))
                    function.ClearField("arg_attr")
                    frozen.forget_hints(function)
                    bodies.append((function.node_def, ":output:0"))
    return vetted


def _called(node: Any) -> Iterator[str]:
    for value in node.attr.values():
        yield from (function.name for function in (value.func, *value.list.func) if function.name)


def _check_op(node: Any, folder: Path) -> None:
    if "Quant" in node.op:
        raise InputError(f"{folder} {QUANTIZED}")
    if "Random" in node.op or node.op.startswith("Rng"):
        raise InputError(
            f"{folder} is random even when it predicts, at {shown(node.name)}. Give the model as a .keras or "
            ".h5 file, where augmentation is turned off, or export it without its augmentation layers."
        )
    if node.op not in GRAPH_OPS and node.op not in PROGRAM_OPS:
        raise InputError(
            f"{folder} uses the TensorFlow op {shown(node.op)} at {shown(node.name)}, and edgeleaf runs only "
            "ops that compute on pixels. Save the model without it, or give it as a .keras or .h5 file."
        )


def _read(graph: Any, node: Any) -> Any:
    variable = graph.get_tensor_by_name(f"{node.name}:0")
    if node.op == "VariableV2":
        return variable
    return tf.raw_ops.ReadVariableOp(resource=variable, dtype=node.attr["dtype"].type)


def _plain_cpu() -> Any:
    """A GPU computes with fewer bits, and optimizing takes longer than the few runs it would speed up."""
    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0})
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return config
