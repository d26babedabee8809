"""Fits a family of distributions to data, by maximum likelihood."""

import ast
import re
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any

import numpy as np

from ..errors import InputError, unknown
from ..options import listed
from ..results import Floats
from ..simulation import formulas
from .distributions import distribution, scipy_family
from .families import counts, positive, real
from .families.family import Family, Fixed
from .families.mixture import MOST_COMPONENTS, NormalMixture, normal_mixture
from .populations import Mixture, Population

FAMILIES: dict[str, type[Family]] = {
    "normal": real.Normal,
    "lognormal": positive.Lognormal,
    "exponential": positive.Exponential,
    "gamma": positive.Gamma,
    "weibull": positive.Weibull,
    "beta": positive.Beta,
    "uniform": real.Uniform,
    "cauchy": real.Cauchy,
    "logistic": real.Logistic,
    "laplace": real.Laplace,
    "t": real.StudentT,
    "pareto": positive.Pareto,
    "poisson": counts.Poisson,
    "geometric": counts.Geometric,
    "geometric0": counts.Geometric0,
    "bernoulli": counts.Bernoulli,
    "binomial": counts.Binomial,
    "negative-binomial": counts.NegativeBinomial,
}
MIXTURE = "normal-mixture"
NAMES = (*FAMILIES, MIXTURE)
_SYNONYMS = {
    "norm": "normal",
    "gaussian": "normal",
    "gaussian-mixture": MIXTURE,
    "lognorm": "lognormal",
    "log-normal": "lognormal",
    "expon": "exponential",
    "weibull-min": "weibull",
    "student-t": "t",
    "geom": "geometric",
    "binom": "binomial",
    "nbinom": "negative-binomial",
}


@dataclass(frozen=True)
class Model:
    """A family, with any of its parameters that are known. Only a mixture has `components`."""

    key: str
    fixed: Fixed = field(default_factory=dict)
    components: int | None = None

    @property
    def family(self) -> type[Family]:
        return normal_mixture(self.components) if self.components else FAMILIES[self.key]

    def given(self, values: Fixed) -> "Model":
        """The model in which these parameters are known too."""
        family, fixed = self.family, dict(self.fixed)
        for name, value in values.items():
            if name not in (choices := [*family.names(), *family.reciprocals]):
                raise unknown(f"parameter of the {family.label} family named", name, choices)
            most = 1 if name in family.probabilities else np.inf
            if not (name in family.locations or 0 < value < most) or (name == "n" and value % 1):
                raise InputError(f"The {family.label} family’s {name} cannot be {value:g}.")
            if (own := family.reciprocals.get(name, name)) in fixed:
                raise InputError(f"The {family.label} family’s {own} is set twice. Leave one out.")
            fixed[own] = value if own == name else 1 / value
        if sum(fixed.get(name, 0) for name in family.probabilities) >= 1:
            raise InputError("The weights that are given must add up to less than 1.")
        return replace(self, fixed=fixed)

    @property
    def free(self) -> list[str]:
        return [name for name in self.family.names() if name not in self.fixed]

    @property
    def reported(self) -> list[str]:
        """The free parameters, and those that follow from them."""
        family = self.family
        return self.free + [
            n for n in family.derived if family.reciprocals.get(n) not in self.fixed
        ]

    @property
    def known(self) -> str:
        return ", ".join(f"{name}={value:g}" for name, value in self.fixed.items())

    @property
    def name(self) -> str:
        arguments = ", ".join(str(each) for each in (self.components, self.known) if each)
        return f"{self.key}({arguments})" if arguments else self.key

    def refit(self, samples: Floats) -> Family:
        """The fit to each row, which is sorted."""
        family = self.family
        members = family.fit(samples, self.fixed) if self.free else family(**self.fixed)
        return family.of_table(members.table(len(samples)))

    def best(self, ordered: Floats) -> Family | str:
        """The member that fits sorted data best, or the reason why there is none."""
        family = self.family
        if (outside := ordered[~family.allows(ordered)]).size:
            others = f" and {outside.size - 1:,} more outside that" if outside.size > 1 else ""
            return f"it gives only {family.support}, and the data hold {outside[0]:g}{others}"
        if ordered[0] == ordered[-1] and len(self.free) > 1 and not family.discrete:
            return "the values do not vary"
        with np.errstate(all="ignore"):
            member = self.refit(ordered[None])
            loglik = member.log_likelihood(ordered[None]).item()
            low, high = member.quantile(np.array([0.25, 0.75]))[0]
        if np.isfinite(loglik) and (family.discrete or high - low > 1e-9 * _least_gap(ordered)):
            return member
        if self.fixed and family.irregular and ordered[0] < ordered[-1]:
            return f"with {self.known}, some of the values are impossible"
        return family.no_maximum


def _least_gap(ordered: Floats) -> float:
    gaps = np.diff(ordered)
    return float(gaps[gaps > 0].min()) if gaps.any() else 0.0


def _key(name: str) -> str:
    name = name.replace("_", "-")
    return _SYNONYMS.get(name, name)


def _calls(written: object) -> list[tuple[str, list[float], dict[str, float]]]:
    # YAML splits [t(df=3, scale=1), normal] at every comma, so the pieces are joined again.
    text = re.sub(r"(?<=[a-zA-Z]{3})[- ](?=[a-zA-Z])", "_", ", ".join(map(str, listed(written))))
    tree = formulas.parse(text)
    nodes = tree.elts if isinstance(tree, ast.List | ast.Tuple) and tree.elts else [tree]
    return [formulas.call(node) for node in nodes]


def _mixture(given: list[float], named: dict[str, float]) -> Model:
    named = dict(named)
    count, *others = [*given, *([named.pop("components")] if "components" in named else [])] or [2]
    if others or count not in range(2, MOST_COMPONENTS + 1):
        raise InputError(
            f"A mixture takes its number of components, from 2 to {MOST_COMPONENTS}, and then any "
            f"known parameters by name, as in {MIXTURE}(2, sd1=1)."
        )
    return Model(MIXTURE, components=int(count)).given(named)


def _model(name: str, given: list[float], named: dict[str, float]) -> Model:
    if (key := _key(name)) == MIXTURE:
        return _mixture(given, named)
    if key not in FAMILIES:
        raise unknown("family", name, NAMES)
    names = FAMILIES[key].names()
    if len(given) > len(names):
        raise InputError(f"The parameters of {key} are only {', '.join(names)}.")
    return Model(key).given(dict(zip(names, given, strict=False)) | named)


def models_of(written: object) -> list[Model]:
    """Families by name, with known parameters in brackets: gamma, binomial(10), uniform(low=0)."""
    models = {model.name: model for model in starmap(_model, _calls(written))}
    for model in models.values():
        if not model.free:
            raise InputError(f"{model.name} leaves no parameter to fit. Give fewer values.")
    return list(models.values())


def _by_scipy(family: str, x: Floats) -> list[Any]:
    """A family keeps the support that textbooks give it, such as a chi-square's from 0."""
    found = scipy_family(family)
    if not hasattr(found, "fit"):
        discrete = "poisson, binomial, bernoulli, geometric, negative-binomial or integers"
        raise InputError(f"The {family} family cannot be fitted. For counts, choose {discrete}.")
    fixed = {"floc": 0} if found.a in (0, 1) else {}
    if (found.a, found.b) == (0, 1):
        fixed["fscale"] = 1
    return list(found.fit(x, **fixed))


def unfit(family: str, reason: str = "") -> InputError:
    because = f": {reason}" if reason else ""
    return InputError(
        f"The {family} family cannot give these data{because}. Choose another family."
    )


def _other_population(family: str, x: Floats) -> Population:
    """The fit of a family that is not among ours: equally likely integers, or one of scipy's."""
    try:
        with np.errstate(all="ignore"):
            parameters = [x.min(), x.max()] if family == "integers" else _by_scipy(family, x)
    except InputError:
        raise
    except (ValueError, RuntimeError):
        raise unfit(family) from None
    try:
        population = distribution(family, [float(value) for value in parameters], {})
    except InputError:
        raise unfit(family) from None
    low, high = population.quantile([0, 1])
    slack = 4 * np.spacing(np.abs(x).max())
    if x.min() < low - slack or x.max() > high + slack or (population.discrete and np.any(x % 1)):
        raise unfit(family)
    return population


def fitted(family: str, x: Floats) -> Population:
    """The member of a family that fits the data best, as a population."""
    if _key(_calls(family)[0][0]) not in NAMES:
        return _other_population(family, x)
    model, *others = models_of(family)
    if others:
        raise InputError(f"Resamples are drawn from one family, but got {family}.")
    if isinstance(member := model.best(np.sort(x)), str):
        raise unfit(model.family.label, member)
    name, arguments = member.population()
    columns = [np.ravel(value).astype(np.float64).tolist() for value in arguments]
    parts: list[Population] = [distribution(name, [*row], {}) for row in zip(*columns, strict=True)]
    if isinstance(member, NormalMixture):
        return Mixture(parts, np.ravel(member.weights).tolist())
    return parts[0]
