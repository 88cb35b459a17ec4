"""HZKHO, its two parents and random search. The equation numbers are the A-DADensenet paper's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from edgeleaf_export import Array

Cost = Callable[[Array], float]

POPULATION, ITERATIONS = 10, 25
BUDGET = POPULATION * (1 + 2 * ITERATIONS)  # evaluations: in each iteration a member makes two moves
ESCAPE = 0.01
INDUCED, FORAGING, DIFFUSION = 0.01, 0.02, 0.005  # the krill's top speeds
TINY = 1e-12


@dataclass(frozen=True)
class Found:
    position: Array
    cost: float
    history: Array  # the least cost after each evaluation


class Swarm:
    """Members in a box. Each remembers its best place."""

    def __init__(self, cost: Cost, low: Array, high: Array, seed: int) -> None:
        self.low, self.high, self._cost = low, high, cost
        self.random = np.random.default_rng(seed)
        self.places = np.stack([self.anywhere() for _ in range(POPULATION)])
        self.costs = np.full(POPULATION, np.inf)
        self.best_places, self.best_costs = self.places.copy(), self.costs.copy()
        self.momentum = np.zeros_like(self.places)
        self.progress = 0.0  # the share of the budget that is spent

    def anywhere(self) -> Array:
        return self.random.uniform(self.low, self.high)

    def inside(self, place: Array) -> Array:
        return np.clip(place, self.low, self.high)

    @property
    def leader(self) -> Array:
        place: Array = self.best_places[self.best_costs.argmin()]
        return place

    def visit(self, member: int, place: Array, greedy: bool) -> float:
        """Evaluate a place. A greedy member stays there only if it is better (7, 9)."""
        place = self.inside(place)
        cost = self._cost(place)
        if cost < self.costs[member] or not greedy:
            self.places[member], self.costs[member] = place, cost
        if cost < self.best_costs[member]:
            self.best_places[member], self.best_costs[member] = place, cost
        return cost


def _approach(swarm: Swarm, member: int, goal: Array) -> Array:
    here = swarm.places[member]
    place: Array = here + swarm.random.random(len(here)) * (goal - swarm.random.integers(1, 3) * here)
    return place


def forage(swarm: Swarm, member: int) -> Array:
    """A zebra follows the pioneer (6)."""
    return _approach(swarm, member, swarm.leader)


def defend(swarm: Swarm, member: int) -> Array:
    """A zebra flees a little way, or joins one that is attacked (8)."""
    if swarm.random.random() > 0.5:
        return _approach(swarm, member, swarm.places[swarm.random.integers(POPULATION)])
    here = swarm.places[member]
    place: Array = here * (1 + ESCAPE * (1 - swarm.progress) * swarm.random.uniform(-1, 1, len(here)))
    return place


def swim(swarm: Swarm, member: int) -> Array:
    """A krill is moved by its neighbours, by food and by chance (10 to 27)."""
    here, cost, left = swarm.places[member], swarm.costs[member], 1 - swarm.progress
    least = swarm.best_costs.min()

    def towards(places: Array) -> Array:
        way: Array = (places - here) / (np.linalg.norm(places - here, axis=-1, keepdims=True) + TINY)
        return way

    def gain(costs: Array) -> Array:
        share: Array = (cost - costs) / (swarm.costs.max() - least + TINY)
        return share

    distances = np.linalg.norm(swarm.places - here, axis=1)
    near = distances < distances.mean() / 5
    local = gain(swarm.costs[near]) @ towards(swarm.places[near])
    target = 2 * (swarm.random.random() + swarm.progress) * gain(least) * towards(swarm.leader)
    food = np.average(swarm.places, 0, 1 / (swarm.costs - min(least, 0) + TINY))
    own = gain(swarm.best_costs[member]) * towards(swarm.best_places[member])
    hunger = 2 * left * gain(least) * towards(food) + own
    swarm.momentum[member] *= 0.1 + 0.8 * left
    swarm.momentum[member] += INDUCED * (local + target) + FORAGING * hunger
    diffusion = DIFFUSION * left * swarm.random.uniform(-1, 1, len(here))
    # The root keeps a step the same share of each side of the box, however many sides there are.
    interval = 2 / len(here) ** 0.5 * (swarm.high - swarm.low).sum()
    place: Array = here + interval * (swarm.momentum[member] + diffusion)
    return place


def blend(zebra: Array, krill: Array) -> Array:
    """Equation 5, without its last term where that would divide by zero."""
    ratio = np.divide(krill, zebra, out=np.zeros_like(krill), where=np.abs(zebra) > TINY)
    place: Array = (zebra + krill) / 2 + ratio
    return place


def defend_and_swim(swarm: Swarm, member: int) -> Array:
    return blend(swarm.inside(defend(swarm, member)), swarm.inside(swim(swarm, member)))


# The moves of one iteration. Every member makes each in turn.
METHODS: dict[str, tuple[Callable[[Swarm, int], Array], ...]] = {
    "hzkho": (forage, defend_and_swim),
    "zebra": (forage, defend),
    "krill": (swim,),
    "random": (lambda swarm, _: swarm.anywhere(),),
}


def minimise(
    cost: Cost, low: Array, high: Array, method: str = "hzkho", budget: int = BUDGET, seed: int = 0
) -> Found:
    """The best place in the box that the method finds in exactly `budget` evaluations of a finite cost."""
    swarm, moves = Swarm(cost, low, high, seed), METHODS[method]

    def proposals() -> Iterator[tuple[int, Array]]:
        yield from enumerate(swarm.places)
        while True:
            yield from ((member, move(swarm, member)) for move in moves for member in range(POPULATION))

    costs = []
    for member, place in islice(proposals(), budget):
        costs.append(swarm.visit(member, place, greedy=method != "krill"))
        swarm.progress = len(costs) / budget
    return Found(swarm.leader, min(costs), np.minimum.accumulate(costs))
