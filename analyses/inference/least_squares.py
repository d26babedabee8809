"""Least squares, for the data and for many resamples of them.

The predictors are centred and made orthonormal once. A resample's normal equations are then close
to the identity, so solving them loses nothing even when the predictors are nearly collinear.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..results import Floats, Ints

SINGULAR = 1e-10


@dataclass(frozen=True, eq=False)
class Fit:
    """y - mean = basis @ weights + residuals, and coefficients = offset + back @ weights."""

    basis: Floats
    back: Floats
    offset: Floats
    weights: Floats
    residuals: Floats

    @staticmethod
    def of(x: Floats, y: Floats) -> "Fit":
        n, p = x.shape[0], x.shape[1] + 1
        if n <= p:
            raise InputError(f"Fitting {p} coefficients needs more than {p} rows, and n is {n}.")
        centred = x - x.mean(axis=0)
        sizes = np.ptp(x, axis=0)
        design = np.column_stack([np.ones(n), centred / np.where(sizes, sizes, np.inf)])
        basis, triangle = np.linalg.qr(design)
        if np.abs(np.diag(triangle)).min() < SINGULAR:
            raise InputError(
                "A predictor is constant, or a combination of the others. Leave it out of x."
            )
        unscale = np.diag([1, *(1 / sizes)])
        unscale[0, 1:] = -x.mean(axis=0) / sizes
        deviations = y - y.mean()
        weights = basis.T @ deviations
        residuals = deviations - basis @ weights
        if np.abs(residuals).max() <= 32 * np.spacing(np.abs(y).max()):  # Only rounding is left.
            residuals[:] = 0
        offset = np.eye(p)[0] * y.mean()
        return Fit(basis, unscale @ np.linalg.inv(triangle), offset, weights, residuals)

    @cached_property
    def coefficients(self) -> Floats:
        return self.offset + self.back @ self.weights

    @cached_property
    def row_weights(self) -> Floats:
        """Each coefficient is a weighted sum of y. This has a row of weights for each."""
        return self.back @ self.basis.T

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray((self.basis**2).sum(axis=1))

    @cached_property
    def _free(self) -> Floats:
        """1 - leverage; infinite for a row that the fit must pass through, whose residual is 0."""
        return np.where(self.leverage < 1 - SINGULAR, 1 - self.leverage, np.inf)

    @cached_property
    def adjusted(self) -> Floats:
        """Residuals scaled up to the variance of the errors."""
        return self.residuals / np.sqrt(self._free)

    @cached_property
    def _deviations(self) -> Floats:
        return self.basis @ self.weights + self.residuals

    def errors(self, variance: Floats | float) -> Floats:
        """The coefficients' standard errors, given the variance of each row's error."""
        return np.asarray(np.sqrt((self.row_weights**2 * variance).sum(axis=1)))

    def jackknife(self) -> Floats:
        """The coefficients and R-squared without each row in turn, by the deletion formulas."""
        n, e, y = self.residuals.size, self.residuals, self._deviations
        pull = np.where(np.isfinite(self._free), e / self._free, np.nan)
        unexplained = (e @ e - e * pull) / (y @ y - y * y * n / (n - 1))
        return np.column_stack(
            [self.coefficients - self.row_weights.T * pull[:, None], 1 - unexplained]
        )

    def refit(self, basis: Floats, errors: Floats) -> Floats:
        """For each resample: its coefficients, R-squared, then the coefficients' sandwich errors.

        `basis` is (resamples, p, n), or (1, p, n) if the predictors are fixed; the response is the
        fitted one plus `errors`, (resamples, n). A resample that has no unique fit gives NaN.
        """
        inverse, singular = _inverses(np.einsum("rin,rjn->rij", basis, basis))
        shift = (inverse @ np.einsum("rin,rn->ri", basis, errors)[:, :, None])[:, :, 0]
        squares = (errors - np.einsum("ri,rin->rn", shift, basis)) ** 2
        y = errors + np.einsum("i,rin->rn", self.weights, basis)
        total = np.einsum("rn,rn->r", y, y)
        explained = _explained(squares.sum(axis=1), y.sum(axis=1), total, y.shape[1])
        bread = self.back @ inverse
        meat = np.einsum("rin,rjn->rij", basis * squares[:, None], basis)
        sandwich = np.sqrt(np.fmax(((bread @ meat) * bread).sum(axis=2), 0))
        # What is left of a perfect fit's errors is rounding.
        sandwich[squares.sum(axis=1) <= 1e-24 * total] = 0
        table = np.column_stack([self.coefficients + shift @ self.back.T, explained, sandwich])
        return np.where(singular[:, None], np.nan, table)

    def totals(self, units: Ints) -> Floats:
        """For each unit, the sums over its rows that `refit_totals` needs."""
        b, e, y = self.basis.T, self.residuals, self._deviations
        terms = (*(one * other for one in b for other in b), *(b * e), e * e, y, y * y, None)
        return np.column_stack([np.bincount(units, term) for term in terms])

    def refit_totals(self, totals: Floats) -> Floats:
        """The coefficients and R-squared of each set of units, given the sum of their `totals`."""
        p = self.weights.size
        inverse, singular = _inverses(totals[:, : p * p].reshape(-1, p, p))
        cross = totals[:, p * p : p * p + p]
        squares, y, y_squares, n = totals[:, -4:].T
        shift = (inverse @ cross[:, :, None])[:, :, 0]
        explained = _explained(squares - (shift * cross).sum(axis=1), y, y_squares, n)
        table = np.column_stack([self.coefficients + shift @ self.back.T, explained])
        return np.where(singular[:, None], np.nan, table)


def _inverses(grams: Floats) -> tuple[Floats, np.ndarray]:
    singular = np.linalg.eigvalsh(grams)[:, 0] < SINGULAR
    return np.linalg.inv(np.where(singular[:, None, None], np.eye(grams.shape[1]), grams)), singular


def _explained(residual: Floats, total: Floats, squares: Floats, n: Floats | int) -> Floats:
    """R-squared, from the residuals' sum of squares and the sum and the sum of squares of y."""
    spread = squares - total**2 / n
    return np.where(spread > 1e-13 * squares, 1 - residual / spread, np.nan)
