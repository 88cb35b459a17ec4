"""Writes ONNX files shaped as torch.onnx.export leaves them: channels first, and ending in logits."""

import numpy as np
import onnx
from keras_families import fitted
from model_cases import CASES, keep_answers
from onnx import TensorProto, helper, numpy_helper

from edgeleaf_runtime.engines import onnxruntime_session


class Net:
    def __init__(self, opset, shape=("batch", 3, 32, 32)):
        self.opset, self.shape, self.nodes, self.weights = opset, shape, [], []
        self.random = np.random.default_rng(0)

    def __call__(self, op, *inputs, **attributes):
        """Inputs that are not names become initializers."""
        names = [each if isinstance(each, str) else self._weight(each) for each in inputs]
        name = f"/features.{len(self.nodes)}/{op}"
        self.nodes.append(helper.make_node(op, names, [f"{name}_output_0"], name, **attributes))
        return f"{name}_output_0"

    def _weight(self, value):
        value = np.asarray(value)
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self.weights.append(numpy_helper.from_array(value, f"weight{len(self.weights)}"))
        return self.weights[-1].name

    def conv(self, x, into, out, size=1, stride=1, group=1):
        weight = self.random.normal(0, (1.5 * group / into) ** 0.5 / size, (out, into // group, size, size))
        window = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [size // 2] * 4}
        return self("Conv", x, weight, self.random.normal(0, 0.1, out), group=group, **window)

    def norm(self, x, channels):
        return self(
            "BatchNormalization", x, *(self.random.uniform(-0.2, 0.2, channels) + at for at in (1, 0, 0, 1))
        )

    def model(self, *outputs, shape=("batch", "classes")):
        photo = helper.make_tensor_value_info("input", TensorProto.FLOAT, self.shape)
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in outputs]
        graph = helper.make_graph(self.nodes, "main_graph", [photo], results, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=8)


def run(proto, values):
    session = onnxruntime_session(proto.SerializeToString(), 1)
    return session.run(None, {"input": values.transpose(0, 3, 1, 2)})[0]


def plain(net):
    return net("Flatten", net("GlobalAveragePool", net("Relu", net.conv("input", 3, 8, 3, 2))))


def resnet(net):
    x = net("Relu", net.conv("input", 3, 8, 3, 2))
    x = net("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    branch = net.conv(net("Relu", net.conv(x, 8, 16, 3, 2)), 16, 16, 3)
    x = net("GlobalAveragePool", net("Relu", net("Add", branch, net.conv(x, 8, 16, 1, 2))))
    # x.view(x.size(0), -1)
    batch = net(
        "Gather", net("Shape", x), net("Constant", value=numpy_helper.from_array(np.array(0))), axis=0
    )
    return net("Reshape", x, net("Concat", net("Unsqueeze", batch, axes=[0]), [-1], axis=0))


def densenet(net):
    parts = [net("Relu", net.conv("input", 3, 8, 3, 2))]
    for count in (1, 2):
        joined = net("Relu", net.norm(net("Concat", *parts, axis=1), 8 * count))
        parts.append(net.conv(joined, 8 * count, 8, 3))
    x = net("Pad", net.conv(net("Concat", *parts, axis=1), 24, 16), [0] * 8)
    return net(
        "Flatten", net("GlobalAveragePool", net("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2]))
    )


def mobilenet_v3(net):
    x = net("HardSwish", net.conv("input", 3, 12, 3, 2))
    wide = net("HardSwish", net.conv(net("Relu", net.conv(x, 12, 24)), 24, 24, 5, group=24))
    squeezed = net("Relu", net.conv(net("ReduceMean", wide, axes=[2, 3]), 24, 8))
    wide = net("Mul", net("HardSigmoid", net.conv(squeezed, 8, 24), alpha=1 / 6), wide)
    return net("Flatten", net("GlobalAveragePool", net("Add", net.conv(wide, 24, 12), x)))


MODELS = {
    "resnet_11.onnx": (resnet, 11, ("batch", 3, 28, 36)),
    "densenet_13_external.onnx": (densenet, 13, ("batch", 3, 32, 32)),
    "mobilenet_v3_17_open.onnx": (mobilenet_v3, 17, ("batch", 3, "height", "width")),
}


def write(folder, name):
    (family, *signature), case = MODELS[name], CASES[name]
    net = Net(*signature)
    features = family(net)
    kernel, bias = fitted(run(net.model(features), case.lessons()), 3)
    proto = net.model(net("Gemm", features, kernel.T, bias, transB=1))
    keep_answers(folder, name, run(proto, case.values()), logits=True)
    onnx.save(proto, folder / name, save_as_external_data="external" in name, location=f"{name}.data")


def small(opset=13, shape=(1, 3, 16, 16), gain=1.0):
    """Untaught, for tests of what opens and what does not."""
    net = Net(opset, shape)
    return net, net("Gemm", plain(net), net.random.normal(0, gain, (8, 3)), np.zeros(3))


def attention(net, x, channels=3, batch=0):
    """A vision transformer's patches and one block, for 32 pixels a side. `batch` 0 leaves that open."""
    width = 16
    kernel = net.random.normal(0, 0.1, (width, channels, 8, 8))
    patches = net("Reshape", net("Conv", x, kernel, strides=[8, 8]), [batch, width, 16])
    tokens = net("Add", net("Transpose", patches, perm=[0, 2, 1]), net.random.normal(0, 0.3, (16, width)))
    normed = net("LayerNormalization", tokens, np.ones(width), np.zeros(width))
    query, key, value = (net("MatMul", normed, net.random.normal(0, 0.2, (width, width))) for _ in range(3))
    weights = net("Softmax", net("MatMul", query, net("Transpose", key, perm=[0, 2, 1])))
    return net("ReduceMean", net("Add", tokens, net("MatMul", weights, value)), axes=[1], keepdims=0)
