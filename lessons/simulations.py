"""Measuring coverage on simulated data, where the truth is known."""

import numpy as np
import pandas as pd
from scipy import special

from lessons import bounds, prediction
from lessons.arguments import as_level, generator, one_of, whole_number
from lessons.blocks import in_blocks
from lessons.fits import fit_batch, standardised
from lessons.intervals import PREDICTION
from lessons.solver import Array, Batch, Design

QUANTILE_METHODS = (
    "inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen "
    "weibull linear median_unbiased normal_unbiased lower higher midpoint nearest"
)


def simulate_counts(rng: np.random.Generator, n_obs: int, rounded: bool = False) -> Array:
    """Draw one dataset of the coverage study. Return the rows x1, x2, mu, y."""
    x1, x2 = rng.normal(5, 1, n_obs), rng.normal(2, 0.5, n_obs)
    mu = np.exp(1 + 0.25 * x1 + 0.5 * x2)
    return np.array([x1, x2, mu := mu.round() if rounded else mu, rng.poisson(mu)])


def coverage_study(
    n_datasets: int,
    *,
    n_obs: int = 200,
    method: str = "bootstrap",
    draws: int = 500,
    level: float = 0.95,
    rounded: bool = False,
    quantile_method: str = "inverted_cdf",
    seed: int | None = None,
) -> pd.DataFrame:
    """Simulate datasets, fit all rows but the last, and make an interval at the last.

    The truth is x1 ~ N(5, 1), x2 ~ N(2, sd 0.5), mu = exp(1 + 0.25 x1 + 0.5 x2), y ~ Poisson(mu).
    One seed gives the same datasets for every method.

    Parameters
    ----------
    n_datasets : int
        Up to a million.
    n_obs : int
        Rows in each dataset, the held-out one included: 5 to a million.
    method : {"bootstrap", "mixture", "plugin", "wald", "delta"}
        The first three are for a new count. The last two are for the mean: Wald on the log scale,
        and the classic mean plus and minus t* standard errors on the count scale.
    draws : int
        Refits of each dataset, for the bootstrap.
    level : float
        0.95 or 95.
    rounded : bool
        Round each true mean to a whole number, which makes the fitted model false.
    quantile_method : str
        As in ``np.quantile``. The default gives whole numbers; R's default is ``"linear"``.
    seed : int, optional

    Returns
    -------
    DataFrame
        A row per dataset: ``observed, true_mu, mu, lower, upper``.

    Examples
    --------
    >>> runs = lessons.coverage_study(2000, method="delta", seed=1)
    >>> bool(0.15 < lessons.coverage(runs["observed"], runs["lower"], runs["upper"]).rate < 0.21)
    True
    """
    n_datasets, n_obs = whole_number("n_datasets", n_datasets), whole_number("n_obs", n_obs, 5)
    level, draws, key = (
        as_level(level),
        whole_number("draws", draws),
        generator(seed).integers(2**63),
    )
    one_of("method", method, ["bootstrap", *PREDICTION, "wald", "delta"])
    one_of("quantile_method", quantile_method, QUANTILE_METHODS.split())

    def work(block: Array) -> Array:
        streams = [np.random.default_rng([key, number]) for number in block]
        x1, x2, true_mu, y = np.stack([simulate_counts(r, n_obs, rounded) for r in streams], axis=1)
        X = np.stack([np.ones_like(x1), x1 - 5, (x2 - 2) / 0.5], axis=2)  # standardised
        fits = fit_batch(Batch(Design(X[:, :-1]), y[:, :-1]), "poisson")
        last, zero = X[:, -1], np.zeros(len(block))
        eta, se = fits.estimate(last)
        mu = np.exp(eta)
        if method == "bootstrap":
            counts = np.full((len(block), draws), np.nan)
            for i, rng in enumerate(streams):
                batch = Batch(Design(X[i, :-1]), y[i : i + 1, :-1])
                refits = prediction.refitted(batch, fits.beta[i : i + 1], draws, rng)
                counts[i] = prediction.next_counts(refits, last[i : i + 1], zero[:1], rng)
            ends = prediction.middle(counts, level, quantile_method)
        elif method == "delta":
            t = special.stdtrit(n_obs - 1, (1 + level) / 2)
            ends = mu[:, None] + bounds.SIDES * (t * mu * se)[:, None]
        elif method == "wald":
            ends = np.exp(bounds.wald(fits, last, level))
        else:
            ends = PREDICTION[method](fits, last, zero, level)
        return np.column_stack([y[:, -1], true_mu[:, -1], mu, ends])

    cells = 3 * n_obs + (n_obs * draws // 10 if method == "bootstrap" else 0)
    columns = ["observed", "true_mu", "mu", "lower", "upper"]
    return pd.DataFrame(in_blocks(work, n_datasets, cells), columns=columns)


def slope_bounds(x: Array, y: Array, family: str = "negbin") -> Array:
    """Return the 95% profile bounds of the slope on x, for each row of counts in y."""
    design, basis = standardised(np.column_stack([np.ones_like(x), x]))
    fits = fit_batch(Batch(design, y), family)
    return bounds.profile(fits, np.tile(basis[1], (len(y), 1)), 0.95)


def cluster_study(
    n_datasets: int, *, sites: int = 20, visits: int = 10, seed: int | None = None
) -> pd.DataFrame:
    """Simulate repeated visits to sites, and make the slope's 95% interval in two ways.

    A site's mean is exp(1 + 0.5 x + luck), with x spread evenly from -1 to 1 and luck drawn once
    for the site from N(0, sd 0.5). Each visit is a Poisson count. The true slope is 0.5.

    Parameters
    ----------
    n_datasets, sites, visits : int
    seed : int, optional

    Returns
    -------
    DataFrame
        A row per dataset. ``visit_lower, visit_upper`` come from the default model with a row for
        each visit, and ``site_lower, site_upper`` from the same with a row for each site.

    Examples
    --------
    >>> runs = lessons.cluster_study(200, seed=1)
    >>> bool(lessons.coverage(0.5, runs["visit_lower"], runs["visit_upper"]).rate < 0.8)
    True
    """
    n_datasets, key = whole_number("n_datasets", n_datasets), generator(seed).integers(2**63)
    sites, visits = whole_number("sites", sites, 4, 1000), whole_number("visits", visits, 1, 1000)
    x = np.linspace(-1, 1, sites)

    def work(block: Array) -> Array:
        rng = np.random.default_rng([key, block[0]])
        mu = np.exp(1 + 0.5 * x + rng.normal(0, 0.5, (len(block), sites)))
        y = rng.poisson(mu[:, :, None], (*mu.shape, visits)).astype(float)
        by_visit = slope_bounds(np.repeat(x, visits), y.reshape(len(block), -1))
        return np.hstack([by_visit, slope_bounds(x, y.sum(axis=2))])

    columns = ["visit_lower", "visit_upper", "site_lower", "site_upper"]
    return pd.DataFrame(in_blocks(work, n_datasets, sites * visits), columns=columns)
