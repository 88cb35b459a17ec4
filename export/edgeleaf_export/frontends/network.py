"""A user's model before its preprocessing is known: it takes unscaled values, and gives logits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import onnx

from edgeleaf_export.execution.teacher import GraphTeacher, Teacher
from edgeleaf_export.frontends.about import About
from edgeleaf_export.frontends.preprocessing.scales import Preprocessing
from edgeleaf_export.ir import INPUT, Array, Graph
from edgeleaf_export.passes.scaling import with_scaling
from edgeleaf_export.targets.onnx import probe_onnx
from edgeleaf_runtime.engines import onnxruntime_session
from edgeleaf_runtime.errors import InputError

LUMA = np.array([[0.299, 0.587, 0.114]])  # as Pillow, OpenCV and TensorFlow make grey
AFTER_SOFTMAX = (
    "The model goes on after a softmax, as an ensemble that averages does. Its outputs are taken as logits, "
    "so the package ranks the classes as it does but gives other probabilities."
)


@dataclass(frozen=True)
class Network:
    graph: Graph  # takes three channels, last, whatever the source takes
    grey: bool = False
    channels_first: bool = False
    ending: str = ""  # what the source applies to its logits: softmax, log_softmax, sigmoid or nothing
    single: bool = False  # whether it has one output, the second class's
    obstacle: str = ""  # why it does not compile; `graph` then holds only the layers before that one
    kind: str = ""  # such as "Keras 2 model"
    about: About = field(default_factory=About)

    @property
    def classes(self) -> int:
        return self.graph.shapes[self.graph.output.name][2]

    @property
    def multiply_adds(self) -> int:
        return self.graph.multiply_adds

    @property
    def notes(self) -> list[str]:
        shapes = [self.graph.shapes[layer.name] for layer in self.graph.layers if layer.op == "softmax"]
        return [AFTER_SOFTMAX] if (1, 1, self.classes) in shapes else []

    @cached_property
    def logits(self) -> Callable[[Array], Array]:
        """From one photo's values, [height, width, 3], so that one session serves every scale."""
        session = onnxruntime_session(self._float_model().SerializeToString(), threads=1)
        return lambda values: session.run(None, {INPUT: values[None].astype(np.float32)})[0][0]

    def _float_model(self) -> onnx.ModelProto:
        proto = onnx.load_from_string(probe_onnx(self.graph, [self.graph.output.name]))
        proto.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
        return proto

    def teacher(self, preprocessing: Preprocessing, labels: tuple[str, ...]) -> Teacher:
        graph = with_scaling(self.graph, *preprocessing.arithmetic(), bgr=preprocessing.channels == "bgr")
        return GraphTeacher(replace(graph, input=preprocessing.resize(graph.input)), labels)


class NotCompilable(InputError):
    """The model has a layer that no op of the compiler's stands for."""

    opening: Network  # what was read of it, which still shows what values it wants
