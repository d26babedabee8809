"""A population as the script writes it: one of scipy's, a mixture of them, or the data."""

from samplebook.analyses.data.distributions import Named
from samplebook.analyses.data.populations import Mixture, Population
from samplebook.documents.script.columns import NoShortForm
from samplebook.documents.script.source import call, literal


def population_source(population: Population) -> str:
    """The data are taken to be in `x`."""
    if isinstance(population, Mixture):
        if population.discrete:
            raise NoShortForm
        parts = ", ".join(map(population_source, population.parts))
        return f"Mixture([{parts}], {literal(population.weights)})"
    if isinstance(population, Named):
        family, given, named = population.in_scipy
        return call(f"stats.{family}", *given, **named)
    return "empirical(x)"
