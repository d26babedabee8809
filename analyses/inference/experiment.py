"""Repeated sampling from a known population, on the bootstrap's own kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np
from numpy.random import Generator

from ..data.inputs import About, Data, resolve
from ..data.populations import Population
from ..data.sample import Sample
from ..options import SEED, Formula, PopulationName, Seed, Weights
from ..results import Floats
from ..simulation.batches import Drawn
from ..simulation.draws import generator, simulate
from ..statistics.definition import Statistic, define

STREAM = 4


class Setting(TypedDict, total=False):
    """The options that every study of a population takes."""

    seed: Seed
    weights: Weights


@dataclass(frozen=True, eq=False)
class Experiment:
    """Samples of size n from a population."""

    population: Population
    n: int
    seed: int

    @staticmethod
    def of(population: PopulationName, data: Data, n: int, setting: Setting) -> "Experiment":
        return Experiment(
            resolve(population, data, About(weights=setting.get("weights"))),
            n,
            setting.get("seed", SEED),
        )

    @cached_property
    def pilot(self) -> Sample:
        """One sample: it sets the scale of sums, and the bandwidth for a mode."""
        x = self.population.draw(generator((self.seed, 0)), (self.n,))
        return Sample((x,), (self.population.name,), declared_discrete=self.population.discrete)

    def define(self, formula: Formula, method: str = "linear") -> Statistic:
        return define(formula, self.pilot, method)

    def samples(self, rng: Generator, rows: int, keep: int) -> Floats:
        return self.population.draw(rng, (rows, self.n))[:keep]

    @property
    def stream(self) -> tuple[int, ...]:
        return self.seed, STREAM, self.n

    def values(self, statistics: Sequence[Statistic], trials: int) -> list[Floats]:
        """Each statistic, on the same samples."""
        frame = self.pilot.source

        def work(rng: Generator, rows: int, keep: int) -> Floats:
            batch = Drawn(frame.holding(self.samples(rng, rows, keep)))
            return np.array([statistic.value(batch) for statistic in statistics]).T

        parallel = all(statistic.parallel for statistic in statistics)
        return list(simulate(work, trials, self.n, self.stream, parallel=parallel).T)
