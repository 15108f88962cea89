"""A batch of fitted count models. The reader's own fit is a batch of one."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import special

from lessons.dispersion import estimate_alpha
from lessons.solver import Array, Batch, Design, first_guess, inverse, pick, solve

FAMILIES = ("negbin", "poisson", "quasipoisson")


@dataclass(frozen=True)
class Fits:
    """Coefficients and their uncertainty. A dataset that could not be fitted has missing ones.

    A quantity of interest is a combination ``c @ beta``: a slope, or the log of a mean. Methods
    take one ``c`` for each dataset, or any number of them where the batch holds one dataset.
    """

    batch: Batch
    family: str
    adjusted: bool  # how alpha was estimated
    beta: Array  # (datasets, p)
    cov: Array  # (datasets, p, p), the scale included
    scale: Array  # (datasets,)
    df: float  # of the t distribution; infinite for the normal
    steps: int  # that Newton's method took for the Poisson fit

    @property
    def alpha(self) -> Array:
        """Each dataset's alpha, which is 0 for Poisson."""
        return np.zeros(len(self.beta)) if self.batch.alpha is None else self.batch.alpha[:, 0]

    def take(self, which: Array) -> Self:
        """Return some of the fits."""
        beta, cov, scale = (pick(values, which) for values in (self.beta, self.cov, self.scale))
        return replace(self, batch=self.batch.take(which), beta=beta, cov=cov, scale=scale)

    def estimate(self, c: Array) -> tuple[Array, Array]:
        """Return c @ beta and its standard error."""
        spread = c @ self.cov[0] if len(self.cov) == 1 else (c[:, None, :] @ self.cov)[:, 0]
        return np.vecdot(c, self.beta), np.sqrt(np.abs(np.vecdot(spread, c)))

    def critical(self, level: float) -> float:
        """Return z* or t*."""
        return float(special.stdtrit(self.df, (1 + level) / 2))

    def refit(self, **changes: Any) -> "Fits":
        """Fit the same model to other counts (``y``) or to other uses of its rows (``weights``)."""
        batch = replace(self.batch, alpha=None, **changes)
        return fit_batch(batch, self.family, self.adjusted, start=self.beta)


def fit_batch(batch: Batch, family: str, adjusted: bool = True, start: Array | None = None) -> Fits:
    """Fit every dataset of a batch."""
    beta, _, _, steps = solve(batch, first_guess(batch) if start is None else start)
    n = batch.design.n if batch.weights is None else batch.weights.sum(axis=1).min()
    df = float(n - batch.design.p)
    if family == "negbin":
        alpha, beta = estimate_alpha(batch, beta, adjusted)
        batch = replace(batch, alpha=alpha)
        beta, scale = solve(batch, beta).beta, np.full(len(beta), n / df)
    elif family == "quasipoisson":
        mu = np.maximum(batch.mu(beta), 1e-100)
        scale = batch.weighted((batch.y - mu) * (batch.y / mu - 1)).sum(axis=1) / df
        scale[scale < 1e-7] = np.nan  # an exact fit leaves no variation to measure
    else:
        scale, df = np.ones(len(beta)), np.inf
    cov = inverse(batch.information(beta)) * scale[:, None, None]
    return Fits(batch, family, adjusted, beta, cov, scale, df, steps)


def standardised(X: Array, R: Array | None = None) -> tuple[Design, Array]:
    """Return unrelated columns of unit size, and the matrix ``basis`` that makes them from X.

    Fitting on ``X @ basis`` makes every result blind to a predictor's units and origin. ``R`` is
    the triangle of X's QR decomposition, if that is at hand.
    """
    basis = np.linalg.inv(np.linalg.qr(X, mode="r") if R is None else R) * np.sqrt(X.shape[-2])
    return Design(X @ basis), basis


def draw_counts(
    rng: np.random.Generator,
    mu: Array,
    alpha: Array | float = 0.0,
    size: tuple[int, ...] | None = None,
) -> Array:
    """Draw counts with these means: Poisson, or negative binomial where alpha is above 0."""
    if np.count_nonzero(alpha):
        shape = 1 / np.maximum(alpha, 1e-100)
        mu = rng.gamma(shape, mu / shape, size)
    return rng.poisson(np.minimum(mu, 1e18), size).astype(float)  # NumPy refuses larger means
