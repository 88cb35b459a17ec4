"""Random small ONNX networks, from every op that the importer reads."""

import numpy as np
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

HEIGHT, WIDTH, CHANNELS = 24, 20, 16


class Net:
    """NCHW nodes with seeded weights. Every block takes and gives CHANNELS channels."""

    def __init__(self, seed):
        self.random, self.nodes, self.constants = np.random.default_rng(seed), [], []

    def __call__(self, op, *inputs, outputs=1, **attributes):
        names = [f"{op}{len(self.nodes)}_{at}" for at in range(outputs)]
        given = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(op, given, names, f"/{names[0]}/{op}", **attributes))
        return names[0] if outputs == 1 else names

    def constant(self, value):
        value = np.asarray(value)
        value = value.astype(np.float32 if value.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def noise(self, *shape):
        return self.random.normal(0, np.prod(shape[1:]) ** -0.5, shape)

    def conv(self, x, inputs=CHANNELS, outputs=CHANNELS, kernel=(1, 1), **attributes):
        weight = self.noise(outputs, inputs // attributes.get("group", 1), *kernel)
        return self("Conv", x, weight, 0.2 * self.noise(outputs), kernel_shape=kernel, **attributes)

    def per_channel(self):
        return self.random.uniform(0.2, 1.2, (CHANNELS, 1, 1))

    def norm(self, x):
        return self("BatchNormalization", x, *(self.per_channel().ravel() for _ in range(4)))

    def excite(self, x, gate, pool="GlobalAveragePool"):
        return self("Mul", self(gate, self.conv(self("Relu", self.conv(self(pool, x))))), x)

    def upsampled(self, x):
        return self("Resize", x, "", [1.0, 1.0, 2.0, 2.0], mode="nearest")

    def model(self, x):
        photo = helper.make_tensor_value_info("input", TensorProto.FLOAT, ["batch", 3, HEIGHT, WIDTH])
        result = helper.make_tensor_value_info(x, TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "random", [photo], [result], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)


def _spatial_attention(net, x):
    both = net("Concat", net("ReduceMean", x, [1]), net("ReduceMax", x, [1]), axis=1)
    return net("Mul", x, net("Sigmoid", net.conv(both, 2, 1, (3, 3), pads=[1] * 4)))


def _two_scales(net, x):
    big = net.conv(net.upsampled(x), kernel=(3, 3), pads=[1] * 4)
    both = net("Concat", big, net.excite(net.upsampled(x), "Sigmoid", "GlobalMaxPool"), axis=1)
    return net.conv(net("MaxPool", both, kernel_shape=[2, 2], strides=[2, 2]), 2 * CHANNELS)


def _swapped_halves(net, x):
    first, second = net("Split", x, outputs=2, axis=1, num_outputs=2)
    return net("Concat", net.conv(second, CHANNELS // 2, CHANNELS // 2), first, axis=1)


def _spelt_gelu(net, x):
    return net("Mul", net("Mul", x, net("Add", net("Erf", net("Div", x, 2**0.5)), 1.0)), 0.5)


WINDOW = {"kernel_shape": [3, 3], "pads": [1] * 4}
BLOCKS = {
    **{
        op: lambda net, x, op=op: net(op, net.conv(x))
        for op in ("Relu", "Sigmoid", "Tanh", "Elu", "Selu", "LeakyRelu", "HardSwish", "HardSigmoid", "Gelu")
    },
    **{
        op: lambda net, x, op=op: net(op, x, net.per_channel())
        for op in ("Add", "Sub", "Mul", "Div", "PRelu")
    },
    "clip": lambda net, x: net("Min", net("Max", net("Clip", x, -1.0, 2.0), -0.5), 1.5),
    "relu6": lambda net, x: net("Clip", net.norm(net.conv(x)), 0.0, 6.0),
    "swish": lambda net, x: net.conv(net("Mul", net("Sigmoid", y := net.conv(x)), y)),
    "spelt hard-swish": lambda net, x: net(
        "Div", net("Mul", x, net("Clip", net("Add", x, 3.0), 0.0, 6.0)), 6.0
    ),
    "spelt GELU": _spelt_gelu,
    "square": lambda net, x: net("Pow", net("Neg", net("Tanh", x)), 2.0),
    "softmax": lambda net, x: net("Softmax", x, axis=1),
    "residual": lambda net, x: net("Relu", net("Sum", x, net.conv(x, kernel=(3, 3), pads=[1] * 4))),
    "difference": lambda net, x: net("Sub", x, net("GlobalAveragePool", x)),
    "dense": lambda net, x: net.conv(
        net("Concat", x, net.conv(net("Relu", net.norm(x))), axis=1), 2 * CHANNELS
    ),
    "lone concat": lambda net, x: net("Dropout", net("Concat", x, axis=1)),
    "depthwise": lambda net, x: net.conv(x, kernel=(3, 3), group=CHANNELS, strides=[2, 2], pads=[1] * 4),
    "grouped": lambda net, x: net.conv(x, kernel=(1, 3), group=2, auto_pad="SAME_UPPER"),
    "dilated": lambda net, x: net.conv(x, kernel=(3, 3), dilations=[2, 2], pads=[2] * 4),
    "excite": lambda net, x: net.conv(net.excite(net("HardSwish", x), "HardSigmoid")),
    "spatial attention": _spatial_attention,
    "two scales": _two_scales,
    "upsample": lambda net, x: net.conv(net.upsampled(x), kernel=(3, 3), strides=[2, 2], pads=[1] * 4),
    "resize": lambda net, x: net("Resize", x, "", "", [9, 13], axes=[2, 3], mode="linear"),
    "max pool": lambda net, x: net("MaxPool", x, strides=[2, 2], ceil_mode=1, **WINDOW),
    "average of the pixels": lambda net, x: net("AveragePool", x, **WINDOW),
    "average with zeros": lambda net, x: net("AveragePool", x, count_include_pad=1, **WINDOW),
    "pad and crop": lambda net, x: net(
        "Slice", net("Pad", x, [0, 0, 2, 1, 0, 0, 0, 1]), [1, 0], [99, -1], [2, 3]
    ),
    "reversed channels": lambda net, x: net("Gather", x, np.arange(CHANNELS)[::-1], axis=1),
    "swapped halves": _swapped_halves,
    "channels last": lambda net, x: net(
        "Transpose",
        net("MatMul", net("Transpose", x, perm=[0, 2, 3, 1]), net.noise(CHANNELS, CHANNELS)),
        perm=[0, 3, 1, 2],
    ),
}
BEYOND_TFLITE = {op: lambda net, x, op=op: net(op, x) for op in ("Erf", "Softplus", "Mish")}


def _flattened(net, x):
    x = net("Resize", x, "", "", [4, 3], axes=[2, 3], mode="linear")
    batch = net("Unsqueeze", net("Gather", net("Shape", x), 0), [0])
    return net("Reshape", x, net("Concat", batch, [-1], axis=0)), 12 * CHANNELS


def _flattened_and_normed(net, x):
    x, width = _flattened(net, x)
    return net("BatchNormalization", x, *(net.random.uniform(0.5, 1.5, width) for _ in range(4))), width


HEADS = {
    "mean": lambda net, x: (net("Flatten", net("GlobalAveragePool", x)), CHANNELS),
    "max": lambda net, x: (net("ReduceMax", x, [2, 3], keepdims=0), CHANNELS),
    "flatten": _flattened,
    "flatten and norm": _flattened_and_normed,
}
ENDINGS = {"Identity": 3, "Softmax": 3, "LogSoftmax": 3, "Sigmoid": 1}  # and the number of outputs


def network(blocks, head="mean", ending="Softmax", seed=0):
    net = Net(seed)
    x = net.conv(net("Sub", net("Div", "input", 60.0), 2.0), 3, kernel=(3, 3), pads=[1] * 4)
    for name in blocks:
        x = (BLOCKS | BEYOND_TFLITE)[name](net, x)
    x, width = HEADS[head](net, x)
    classes = ENDINGS[ending]
    return net.model(net(ending, net("Gemm", x, net.noise(classes, width), net.noise(classes), transB=1)))


def networks():
    pick = [st.sampled_from(sorted(each)) for each in (BLOCKS, HEADS, ENDINGS)]
    return st.builds(network, st.lists(pick[0], min_size=2, max_size=4), *pick[1:], st.integers(0, 99))
