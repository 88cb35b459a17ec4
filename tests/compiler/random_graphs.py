"""Random small networks of every op."""

from hypothesis import settings
from hypothesis import strategies as st

from tiny import Builder

QUICK = settings(max_examples=12, deadline=None, derandomize=True)
BLOCKS = {
    "dense": lambda net, x: net.dense_layer(x),
    "residual": lambda net, x: net.residual(x),
    "residual relu": lambda net, x: net.residual(x, "relu"),
    "gate": lambda net, x: net.gate(x),
    "transition": lambda net, x: net.transition(x),
    "maxpool": lambda net, x: net.maxpool(x),
    "strided": lambda net, x: net.conv(x, 24, 3, 2),
    "depthwise": lambda net, x: net.depthwise(x, 5, 2, "relu"),
    "resnext": lambda net, x: net.resnext(x),
    "grouped": lambda net, x: net.grouped(x, 24, 4, 3, 2),
    "depth multiplier": lambda net, x: net.grouped(x, 2 * net.shape(x)[2], net.shape(x)[2]),
    "norm": lambda net, x: net.depthwise(x),
    "pad": lambda net, x: net.add("pad", x, pads=(0, 1, 2, 0)),
    "branches": lambda net, x: net.add("concat", *(net.conv(x, 8, 1, 1, "relu") for _ in range(5)), x),
}


@st.composite
def graphs(draw):
    net = Builder(draw(st.integers(0, 99)))
    x = net.conv("norm", 16, draw(st.sampled_from([1, 3])), 1, draw(st.sampled_from(["", "relu"])))
    for name in draw(st.lists(st.sampled_from(sorted(BLOCKS)), min_size=2, max_size=4)):
        x = BLOCKS[name](net, x)
    return net.finish(x)
