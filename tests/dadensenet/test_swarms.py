import numpy as np
import pytest

from benchmarks.hzkho import FUNCTIONS, problem
from edgeleaf.models.papers.dadensenet.swarms import METHODS, blend, minimise


def median_cost(name, method, dimensions=5):
    return np.median(
        [minimise(*problem(name, dimensions, seed), method, seed=seed).cost for seed in range(9)]
    )


@pytest.mark.parametrize("name", FUNCTIONS)
def test_hzkho_and_krill_beat_random_search_away_from_the_origin(name):
    assert FUNCTIONS[name][0](np.zeros(5)) == pytest.approx(0, abs=1e-12)
    assert max(median_cost(name, "hzkho"), median_cost(name, "krill")) < median_cost(name, "random")


@pytest.mark.parametrize("method", ["hzkho", "krill"])
def test_a_swarm_closes_in_on_a_shifted_sphere(method):
    assert median_cost("sphere", method, dimensions=2) < median_cost("sphere", "random", dimensions=2) / 2


@pytest.mark.parametrize("method", ["hzkho", "zebra"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_zebra_steps_find_an_optimum_at_the_origin(name, method):
    assert minimise(*problem(name, 2, 0, shifted=False), method).cost < 0.01


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("budget", [3, 47])
@pytest.mark.parametrize("function", [np.sum, lambda x: 0.0, lambda x: -100 - x[0]])
def test_a_search_keeps_to_its_budget_box_and_seed(method, budget, function):
    low, high, seen = np.array([0.0, -3, 2]), np.array([1.0, 0, 2]), []

    def cost(place):
        seen.append(place.copy())
        return function(place)

    with np.errstate(all="raise"):
        found = minimise(cost, low, high, method, budget, seed=1)
    assert len(seen) == budget and ((low <= seen) & (seen <= high)).all()
    assert found.cost == function(found.position) == min(map(function, seen)) == found.history[-1]
    assert (minimise(function, low, high, method, budget, seed=1).position == found.position).all()
    assert (minimise(function, low, high, method, 1, seed=2).position != seen[0]).any()


def test_equation_5_and_its_zeros():
    assert blend(np.array([2.0, 0, 4, 0]), np.array([6.0, 6, 0, 0])).tolist() == [7, 3, 2, 0]
