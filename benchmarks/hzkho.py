"""HZKHO beside its two parents and random search, at an equal number of evaluations.

python -m benchmarks.hzkho                 on standard test functions
python -m benchmarks.hzkho --data PHOTOS   on A-DADensenet's own choice of features and settings
"""

import argparse
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from edgeleaf.models.papers.dadensenet.swarms import BUDGET, METHODS, Cost, minimise
from edgeleaf.photos import open_photos
from edgeleaf_export import Array, start_keras
from edgeleaf_runtime.measuring.machine import hardware

RESULTS = Path(__file__).parent / "results" / "hzkho.json"
DIMENSIONS = 10


def sphere(x: Array) -> float:
    return float((x**2).sum())


def rastrigin(x: Array) -> float:
    return float((x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum())


def rosenbrock(x: Array) -> float:
    x = x + 1
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def ackley(x: Array) -> float:
    return float(
        20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean())) - np.exp(np.cos(2 * np.pi * x).mean())
    )


# Each is 0 at the origin and larger elsewhere. The number is half the side of its usual box.
FUNCTIONS = {
    "sphere": (sphere, 100.0),
    "rastrigin": (rastrigin, 5.12),
    "rosenbrock": (rosenbrock, 30.0),
    "ackley": (ackley, 32.768),
}


def problem(name: str, dimensions: int, seed: int, shifted: bool = True) -> tuple[Cost, Array, Array]:
    """A zebra's steps pull towards the origin, so only an optimum that lies elsewhere is a fair test."""
    function, half = FUNCTIONS[name]
    optimum = np.random.default_rng([1, seed]).uniform(-0.8 * half, 0.8 * half, dimensions) * shifted
    return lambda x: function(x - optimum), np.full(dimensions, -half), np.full(dimensions, half)


def summary(costs: dict[str, list[float]]) -> dict[str, Any]:
    """`p` is Mann and Whitney's two-sided test of a difference from HZKHO."""
    rows = {}
    for method, found in costs.items():
        low, median, high = np.percentile(found, [25, 50, 75])
        p = mannwhitneyu(found, costs["hzkho"]).pvalue
        row = {"median": median, "lower_quartile": low, "upper_quartile": high, "p": p}
        rows[method] = {key: float(f"{value:.4g}") for key, value in row.items()}
    return rows


def on_functions(seeds: int) -> dict[str, Any]:
    rows: dict[str, Any] = {"seeds": seeds, "dimensions": DIMENSIONS}
    for where, shifted in ("shifted", True), ("centred", False):
        for name in FUNCTIONS:
            problems = [problem(name, DIMENSIONS, seed, shifted) for seed in range(seeds)]
            costs = {
                method: [minimise(*each, method, seed=seed).cost for seed, each in enumerate(problems)]
                for method in METHODS
            }
            rows[f"{where} {name}"] = summary(costs)
    return rows


def on_photos(data: Path, seeds: int) -> dict[str, Any]:
    photos = open_photos(data)
    start_keras()
    from edgeleaf.models.papers.dadensenet.training import RECIPES, prepare_search

    *_, trials = prepare_search(photos, RECIPES["quick"], seed=0)
    costs = {method: [trials.search(BUDGET, seed, method)[1] for seed in range(seeds)] for method in METHODS}
    return {"seeds": seeds, "objective": summary(costs), "each_seed": costs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, help="a set of photos")
    parser.add_argument("--seeds", type=int, help="30 on functions and 3 on photos by default")
    given = parser.parse_args()
    part = given.data.resolve().name if given.data else "functions"
    rows = on_photos(given.data, given.seeds or 3) if given.data else on_functions(given.seeds or 30)
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    results[part] = {"processor": hardware(), "numpy": version("numpy"), "evaluations": BUDGET, **rows}
    print(json.dumps(results[part], indent=2))
    RESULTS.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
