"""A model whose search was run earlier, and what it scored then, so that it exports without photos."""

import io
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.data.synthetic_leaves import draw_leaves
from edgeleaf_export.ir import Graph
from edgeleaf_export.ir.storage import graph_from_bytes, graph_to_bytes
from edgeleaf_export.packaging.report import Report, Score, Trust
from edgeleaf_export.passes.simplify import simplify
from edgeleaf_export.rejection.familiarity import carried
from edgeleaf_export.rejection.fitting import Rejection, fit_rejection
from edgeleaf_runtime.manifest import Thresholds
from edgeleaf_runtime.photo import prepare

PROBES = 32


@dataclass(frozen=True)
class _Record:
    engines: dict[str, Score]
    classes: dict[str, Score]
    trust: dict[str, Trust]


@dataclass(frozen=True)
class StoredModel:
    folder: Path
    recorded: str  # where its scores come from, in words

    def pruned(self) -> Graph:
        return self._graph("pruned")

    def rejection(self, kind: str) -> Rejection:
        raw = self._json(f"fits/{kind}")
        thresholds = Thresholds.from_dict(raw["thresholds"])
        return Rejection(self._graph(f"fits/{kind}").familiarity, thresholds, raw["temperature"])

    def unpruned_rejection(self, reference: Graph, graph: Graph) -> Rejection:
        """For `graph`, which is the reference in any precision."""
        fit = self.rejection("unpruned")
        leaves = np.stack([prepare(leaf, graph.input) for leaf in draw_leaves(PROBES, seed=3)])
        return replace(fit, branch=carried(fit.branch, simplify(reference), graph, leaves))

    def with_scores(self, report: Report, labels: tuple[str, ...]) -> Report:
        record = TypeAdapter(_Record).validate_python(self._json("pruned"))
        engines = [replace(each, test=record.engines[each.engine]) for each in report.engines]
        classes, trust = dict(zip(labels, record.classes.values(), strict=True)), record.trust | report.trust
        return replace(report, recorded=self.recorded, engines=engines, classes=classes, trust=trust)

    def save_search(self, graph: Graph, report: Report) -> None:
        engines = {each.engine: each.test for each in report.engines if each.test}
        self._save("pruned", graph, asdict(_Record(engines, report.classes, report.trust)))

    def save_rejection(self, reference: Graph, data: DataSet) -> None:
        for kind, graph in {"pruned": self.pruned(), "unpruned": simplify(reference)}.items():
            fit = fit_rejection(graph, data)
            record = {"thresholds": asdict(fit.thresholds), "temperature": fit.temperature}
            self._save(f"fits/{kind}", Graph(graph.input, (), fit.branch), record)

    def _graph(self, name: str) -> Graph:
        return graph_from_bytes((self.folder / f"{name}.npz").read_bytes())

    def _json(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.json").read_bytes())

    def _save(self, name: str, graph: Graph, record: object) -> None:
        with np.load(io.BytesIO(graph_to_bytes(graph))) as arrays:
            np.savez_compressed(self.folder / f"{name}.npz", **arrays)
        (self.folder / f"{name}.json").write_text(json.dumps(record, indent=1) + "\n")
