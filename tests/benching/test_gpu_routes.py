"""Each route's real code, pointed at the CPU, and the checks that keep such a run from counting."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import edgeleaf
from edgeleaf.bench.gpu import device, litert, onnxruntime, openvino, routes
from edgeleaf_export.execution.runners import logits
from edgeleaf_export.ir import FEATURES, INPUT, Layer
from edgeleaf_export.targets.writers import WRITERS
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime import EdgeleafError
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.handcrafted import NAMES
from edgeleaf_runtime.measuring.job import Job, Protocol
from edgeleaf_runtime.measuring.steps import Steps
from edgeleaf_runtime.package import Package
from tiny import Builder, pixels

ON_CPU = {
    "litert": partial(litert.open_model, accelerator="CPU"),
    "onnxruntime": partial(onnxruntime.open_model, onnxruntime.CPU),
    "openvino": partial(openvino.open_model, device="CPU"),
}


@pytest.mark.parametrize("name", routes.ROUTES)
def test_every_route_answers_at_each_batch_size(tiny_package, name):
    route, package = routes.ROUTES[name], Package(tiny_package)
    samples = np.load(tiny_package / "reference/samples.npz")
    for batch in route.batches:
        opened = ON_CPU[route.engine](
            [package.read(each) for each in ENGINES[route.engine].files], "int8", batch
        )
        answer = opened.run(samples["inputs"][:1].repeat(batch, axis=0))
        np.testing.assert_allclose(answer, samples["probabilities"][0], atol=0.05)


@pytest.mark.parametrize("name", routes.ROUTES)
def test_every_route_feeds_handcrafted_features(name):
    net, route, photos = Builder(), routes.ROUTES[name], pixels(1)
    net.layers.append(Layer(FEATURES, "features", (INPUT,), shape=(1, 1, len(NAMES))))
    graph = net.finish(net.add("concat", net.add("mean", "norm"), FEATURES))
    for batch in route.batches:
        opened = ON_CPU[route.engine](WRITERS[route.engine](graph, False), "float32", batch)
        answer = opened.run(photos.repeat(batch, axis=0))
        np.testing.assert_allclose(answer, softmax(logits(graph, photos))[0], atol=1e-4)


@pytest.mark.parametrize("name", routes.ROUTES)
def test_every_route_refuses_a_graph_that_landed_on_the_cpu(tiny_package, name, monkeypatch):
    route = routes.ROUTES[name]
    monkeypatch.setitem(routes.ROUTES, name, replace(route, open=ON_CPU[route.engine]))
    reference, *_ = routes.candidates(Package(tiny_package), Job("", [], None, {}, [name], Protocol()))
    with pytest.raises(EdgeleafError, match=r"Not timed.*CPU"):
        reference.load(1, 1)


@pytest.fixture
def pretend_gpu(monkeypatch):
    def pretend(engine, *arguments):
        return replace(ON_CPU[engine](*arguments), placement="GPU (Pretend 1): every op", on_gpu=True)

    def in_this_process(_module, folder, name):
        job = Job.from_json(Path(folder, name).read_text())
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            return Steps(job, folder, print, lambda _: {}).measure(
                routes.candidates(Package(job.package), job)
            )

    for name, route in routes.ROUTES.items():
        monkeypatch.setitem(routes.ROUTES, name, replace(route, open=partial(pretend, route.engine)))
    monkeypatch.setattr(device, "measure_here", in_this_process)


def test_a_reference_that_is_only_onnx_and_has_no_float16_form(pretend_gpu, onnx_reference, monkeypatch):
    monkeypatch.setattr("edgeleaf_export.to_float16", Mock(side_effect=ValueError))
    (result,) = edgeleaf.bench(onnx_reference, device="gpu", runs=1, seconds=0).devices
    assert [row.engine for row in result.rows if row.role == "package" and not row.speed_up] == ["litert-gpu"]
    assert any(note.startswith("litert-gpu: the reference is only") for note in result.notes)
    assert [row.error for row in result.rows if row.error] == [
        "This reference cannot be converted to float16."
    ]


def test_a_gpus_rows_hold_float16_beside_int8_in_batches(pretend_gpu, tiny_package):
    (result,) = edgeleaf.bench(tiny_package, device="gpu", runs=1, seconds=0).devices
    assert result.raw.hardware == "Pretend 1" and not result.probe_times
    assert [(row.engine, row.precision, row.error) for row in result.rows] == [
        (name, precision, None) for name in routes.ROUTES for precision in ("float32", "float16", "int8")
    ]
    assert not [note for note in result.notes if "No throughput" in note]
    for run in result.raw.runs:
        assert tuple(each.batch for each in run.throughput) == routes.ROUTES[run.engine].batches


@pytest.mark.parametrize(
    ("log", "whole", "on_gpu"),
    [
        ("", True, True),
        ("", False, False),
        (
            "180 operations will run on the GPU, and the remaining 2 operations will run on the CPU.",
            False,
            True,
        ),
        (
            "2 operations will run on the GPU, and the remaining 180 operations will run on the CPU.",
            False,
            False,
        ),
        ("No operations will run on the GPU, and all 182 operations will run on the CPU.", False, False),
        ("Selected adapter: llvmpipe (LLVM 15)", True, False),
    ],
)
def test_litert_placement(log, whole, on_gpu):
    assert litert.placement(log, whole)[1] == on_gpu


def test_onnxruntime_placement():
    cpu, cuda = onnxruntime.CPU, onnxruntime.CUDA
    assert onnxruntime.placement([(cuda, "Conv"), (cpu, "Shape")], cuda) == (
        "1 nodes on CUDA, 1 nodes on CPU",
        True,
    )
    assert not onnxruntime.placement([(cuda, "Cast"), (cpu, "QLinearConv")], cuda)[1]
    assert not onnxruntime.placement([(cuda, "Conv")], onnxruntime.TENSORRT)[1]
