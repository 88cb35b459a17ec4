"""Small models and photo sets, built in code."""

import os
import zipfile
from dataclasses import replace

import numpy as np
from PIL import Image

from edgeleaf_export.ir import INPUT, Graph, Layer, affine
from edgeleaf_runtime.manifest import MANIFEST, TFLITE, Manifest, Resize
from edgeleaf_runtime.package import Package, sha256

LABELS = ("blight", "healthy", "rust")
COLOURS = {"blight": (120, 90, 60), "healthy": (60, 150, 60), "rust": (190, 110, 40)}
SIDE = 32


class Builder:
    """Layers with seeded random weights. Each method returns the new layer's name."""

    def __init__(self, seed=0, side=SIDE):
        self.random, self.side = np.random.default_rng(seed), side
        self.layers = [Layer(INPUT, "input"), affine("norm", INPUT, np.full(3, 1 / 60), [-2.1, -2.0, -1.8])]

    def shape(self, name):
        return Graph(Resize(self.side, self.side), tuple(self.layers)).shapes[name]

    def add(self, op, *inputs, **fields):
        self.layers.append(Layer(f"{op}{len(self.layers)}", op, inputs, **fields))
        return self.layers[-1].name

    def _weighted(self, op, source, shape, stride, activation):
        size = shape[1]
        weight = self.random.normal(0, (1.5 / np.prod(shape[1:])) ** 0.5, shape).astype(np.float32)
        bias = self.random.normal(0, 0.2, shape[0]).astype(np.float32)
        window = {"kernel": (size, size), "stride": (stride, stride), "pads": (size // 2,) * 4}
        return self.add(op, source, weight=weight, bias=bias, activation=activation, **window)

    def conv(self, source, channels, size=1, stride=1, activation=""):
        return self._weighted(
            "conv", source, (channels, size, size, self.shape(source)[2]), stride, activation
        )

    def depthwise(self, source, size=1, stride=1, activation=""):
        return self._weighted("depthwise", source, (self.shape(source)[2], size, size, 1), stride, activation)

    def grouped(self, source, channels, groups, size=3, stride=1, activation=""):
        shape = (channels, size, size, self.shape(source)[2] // groups)
        name = self._weighted("grouped", source, shape, stride, activation)
        self.layers[-1] = replace(self.layers[-1], group_size=channels // groups)
        return name

    def resnext(self, source, groups=8):
        wide = self.grouped(self.conv(source, 64, activation="relu"), 64, groups, activation="relu")
        return self.add("add", source, self.conv(wide, self.shape(source)[2]), activation="relu")

    def dense_layer(self, source, growth=16):
        narrow = self.conv(self.depthwise(source, activation="relu"), 32, activation="relu")
        return self.add("concat", source, self.conv(narrow, growth, 3))

    def residual(self, source, activation=""):
        wide = self.depthwise(self.conv(source, 48, activation="relu6"), 3, activation="relu6")
        return self.add("add", source, self.conv(wide, self.shape(source)[2]), activation=activation)

    def gate(self, source):
        squeezed = self.conv(self.add("mean", source), 8, activation="relu")
        return self.add("mul", source, self.conv(squeezed, self.shape(source)[2], activation="relu6"))

    def transition(self, source, channels=32):
        narrow = self.conv(self.depthwise(source, activation="relu"), channels)
        return self.add("avgpool", narrow, kernel=(2, 2), stride=(2, 2))

    def maxpool(self, source):
        return self.add("maxpool", source, kernel=(3, 3), stride=(2, 2), pads=(1, 1, 1, 1))

    def finish(self, source, classes=3):
        self.conv(self.add("mean", source), classes)
        return Graph(Resize(self.side, self.side), ()).with_layers(self.layers)


def dense_net(seed=0):
    net = Builder(seed)
    x = net.maxpool(net.conv("norm", 32, 3, 2, "relu"))
    x = net.transition(net.dense_layer(net.dense_layer(x)))
    return net.finish(net.depthwise(net.dense_layer(net.dense_layer(x)), activation="relu"))


def mobile_net(seed=0):
    net = Builder(seed)
    x = net.residual(net.residual(net.conv(net.conv("norm", 16, 3, 2, "relu6"), 32)))
    return net.finish(net.conv(net.residual(net.conv(net.gate(x), 32, 3, 2)), 64, activation="relu"))


def resnext(seed=0):
    net = Builder(seed)
    x = net.resnext(net.conv("norm", 32, 3, 2, "relu"))
    return net.finish(net.resnext(net.conv(x, 32, 3, 2, "relu"), groups=16))


def leaf(label, seed, side=48):
    """A blotchy photo whose colour gives its class. No two look like copies."""
    random = np.random.default_rng([seed, *label.encode()])
    blotches = Image.fromarray(random.integers(70, 186, (8, 8), np.uint8)).resize((side, side), Image.BICUBIC)
    pixels = np.asarray(blotches, float)[..., None] - 128 + COLOURS.get(label, (90, 90, 200))
    return Image.fromarray(np.clip(pixels + random.normal(0, 6, (side, side, 3)), 0, 255).astype(np.uint8))


def pixels(count, seed=0, side=SIDE):
    return np.stack(
        [np.asarray(leaf(LABELS[index % 3], seed * 1000 + index, side)) for index in range(count)]
    )


def write_photos(folder, labels=LABELS, counts=(24, 20, 8)):
    for number, (split, count) in enumerate(zip(("train", "val", "test"), counts, strict=True)):
        for label in labels:
            (folder / split / label).mkdir(parents=True)
            for index in range(count):
                leaf(label, number * 1000 + index).save(folder / split / label / f"{index}.png")
    return folder


def taught(graph):
    """The graph with a classifier that knows the three classes."""
    from edgeleaf_export.execution.runners import pooled
    from edgeleaf_export.pruning.truncation import fit_classifier

    last = graph[graph.output.inputs[0]].inputs[0]
    features = pooled(graph, [last])(pixels(120, seed=9, side=graph.height))
    return fit_classifier(graph, last, features, 8 * np.eye(3)[np.arange(120) % 3]).graph


def leaf_data(labels=None, counts=(12, 16)):
    """Training and validation leaves of these of the three classes, with no files behind them."""
    from functools import partial

    from edgeleaf_export.data.data_set import DataSet
    from edgeleaf_export.data.views import Sample
    from edgeleaf_runtime.photo import prepare

    train, val = (
        [
            Sample(
                partial(prepare, leaf(label, number * 1000 + index)),
                LABELS.index(label),
                f"{label}{number}.{index}",
            )
            for label in labels or LABELS
            for index in range(count)
        ]
        for number, count in enumerate(counts)
    )
    return DataSet(train, val)


def write_package(folder):
    """A real int8 package of a small DenseNet, calibrated and with its familiarity."""
    from edgeleaf_export import GraphTeacher
    from edgeleaf_export.packaging.package import Written
    from edgeleaf_export.passes.int8_kernels import suit_int8_kernels
    from edgeleaf_export.passes.raw_input import read_raw_input
    from edgeleaf_export.quantization.equalization import equalize
    from edgeleaf_export.quantization.quantize import quantize
    from edgeleaf_export.rejection.fitting import fit_rejection
    from edgeleaf_runtime.engines import ENGINES

    reference, photos, size = taught(dense_net()), pixels(48), Resize(SIDE, SIDE)
    graph = quantize(equalize(suit_int8_kernels(read_raw_input(reference)), photos), photos)
    fit = fit_rejection(graph, leaf_data())
    more = {"provenance": {"max_drop": 1.0}, "unsure": fit.thresholds, "temperature": fit.temperature}
    manifest = Manifest("tiny", LABELS, size, size, "int8", "Apache-2.0", **more)
    written = Written.of(fit.applied(graph), manifest, ENGINES)
    for name, content in written.package(GraphTeacher(reference, LABELS)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def reissued(package, **changes):
    """Change a package as if it had been exported with these fields in its manifest."""
    manifest = replace(Package(package).manifest, **changes)
    inner = replace(manifest, files=Package(package / TFLITE).manifest.files, checksum="")
    with zipfile.ZipFile(package / TFLITE) as archive:
        end = archive.infolist()[0].header_offset
    os.truncate(package / TFLITE, end)
    with zipfile.ZipFile(package / TFLITE, "a") as archive:
        archive.writestr(MANIFEST, inner.to_json())
    (package / "labels.txt").write_bytes(manifest.labels_file)
    files = {name: sha256((package / name).read_bytes()) for name in manifest.files}
    (package / MANIFEST).write_bytes(replace(manifest, files=files).with_checksum().to_json())
    return package
