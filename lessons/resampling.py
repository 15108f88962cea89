"""Measuring coverage on one fit: on datasets made from it, and on its held-out rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.genmod.generalized_linear_model import GLMResults

from lessons import bounds, prediction
from lessons.arguments import as_level, generator, one_of, whole_number
from lessons.blocks import CELLS, in_blocks
from lessons.fits import FAMILIES, draw_counts
from lessons.fitted import fitted
from lessons.intervals import CONFIDENCE
from lessons.solver import Array, Design

LEAVE_ONE_OUT = 2**24  # rows squared times coefficients squared, up to which each row is refitted


def resampled_intervals(
    fit: GLMResults,
    term: str,
    n_datasets: int = 100,
    *,
    source: Any = "rows",
    level: float = 0.95,
    method: str = "profile",
    family: str | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Make many datasets from a fit, refit each, and return each one's interval for a term.

    Parameters
    ----------
    fit : GLMResults
        Its own estimate is the truth that the intervals try to cover.
    term : str
        The name of a coefficient, such as ``"Eucs"``.
    n_datasets : int
        Up to a million.
    source : {"rows", "model"} or array
        Resample the rows with replacement, or draw new counts from the fitted model. An array
        holds the row numbers (from 0) of each dataset, and sets how many datasets there are.
    level : float
        0.95 or 95.
    method : {"profile", "wald"}
    family : {"negbin", "poisson", "quasipoisson"}, optional
        Refit with this family in place of the fit's own, to see what a wrong model costs.
    seed : int, optional

    Returns
    -------
    DataFrame
        A row per dataset: ``estimate, lower, upper, covers``. A dataset that cannot be fitted has
        missing bounds and does not cover.

    Examples
    --------
    >>> fit = lessons.fit_counts("Minerab ~ Eucs", lessons.load("nminer"), family="poisson")
    >>> runs = lessons.resampled_intervals(fit, "Eucs", 2000, source="model", seed=1)
    >>> bool(0.93 < runs["covers"].mean() < 0.97)
    True
    """
    level, find = as_level(level), CONFIDENCE[one_of("method", method, CONFIDENCE)]
    n_datasets, key = whole_number("n_datasets", n_datasets), generator(seed).integers(2**63)
    own = fitted(fit)
    fits, c, design = own.fits, own.term(term), own.fits.batch.design
    given = None
    if not isinstance(source, str):
        given, source = _row_numbers(source, design), "rows"
    elif one_of("source", source, ("rows", "model")) == "model":
        own.need_distribution("draw new counts")
    mu = fits.batch.mu(fits.beta)
    if family is not None:
        fits = replace(fits, family=one_of("family", family, FAMILIES), adjusted=True)

    def work(block: Array) -> Array:
        rng, shape = np.random.default_rng([key, block[0]]), (len(block), design.n)
        if source == "model":
            again = fits.refit(y=draw_counts(rng, mu, fits.alpha[0], shape))
        else:
            rows = rng.integers(design.n, size=shape) if given is None else given[block]
            cells = rows + design.n * np.arange(len(block))[:, None]
            uses = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
            again = fits.refit(weights=uses.astype(float))
        each = np.broadcast_to(c, again.beta.shape)
        result = np.column_stack([again.estimate(each)[0], find(again, each, level)])
        result[~np.isfinite(result[:, 1:]).any(axis=1)] = np.nan  # the data said nothing of it
        return result

    total = n_datasets if given is None else len(given)
    estimate, lower, upper = in_blocks(work, total, 2 * design.cells).T
    truth = c @ fits.beta[0]
    covers = (lower <= truth) & (truth <= upper)
    return pd.DataFrame({"estimate": estimate, "lower": lower, "upper": upper, "covers": covers})


def _row_numbers(source: Any, design: Design) -> Array:
    rows = np.atleast_2d(source)
    if (
        rows.ndim != 2
        or rows.dtype.kind not in "iuf"
        or not len(rows)
        or rows.shape[1] <= design.p
        or not np.isin(rows, np.arange(design.n)).all()
    ):
        raise ValueError(
            f'source must be "rows", "model" or an array of row numbers from 0 to {design.n - 1}, '
            f"with a line of more than {design.p} numbers for each dataset."
        )
    return rows.astype(int)


def band_study(
    fit: GLMResults, new: Any, n_datasets: int, *, level: float = 0.95, seed: int | None = None
) -> pd.DataFrame:
    """Draw datasets from a fit, refit each, and make both default intervals at one new row.

    Parameters
    ----------
    fit : GLMResults
        A Poisson or negative binomial fit, which serves as the truth.
    new : DataFrame or dict
        One row.
    n_datasets : int
    level : float
    seed : int, optional

    Returns
    -------
    DataFrame
        A row per dataset: ``true_mu`` with its interval ``lower, upper``, and a new count
        ``observed`` with its interval ``least, most``.

    Examples
    --------
    >>> fit = lessons.fit_counts("Minerab ~ Eucs", lessons.load("nminer"))
    >>> lessons.band_study(fit, {"Eucs": 20}, 10, seed=1).shape
    (10, 6)
    """
    n_datasets, key = whole_number("n_datasets", n_datasets), generator(seed).integers(2**63)
    level, own = as_level(level), fitted(fit)
    own.need_distribution("draw new counts")
    fits, row = own.fits, own.rows(new)
    if len(row.c) != 1:
        raise ValueError(f"new must hold one complete row, but it holds {len(row.c)}.")
    mu, true_mu = fits.batch.mu(fits.beta), np.exp(row.c @ fits.beta[0] + row.offset)

    def work(block: Array) -> Array:
        rng, each = np.random.default_rng([key, block[0]]), np.zeros(len(block), dtype=int)
        again = fits.refit(y=draw_counts(rng, mu[each], fits.alpha[0]))
        means = np.exp(bounds.trusted(again, row.c[each], level) + row.offset)
        counts = prediction.mixture(again, row.c[each], row.offset[each], level)
        observed = draw_counts(rng, true_mu[each], fits.alpha[0])
        return np.column_stack([true_mu[each], means, observed, counts])

    columns = ["true_mu", "lower", "upper", "observed", "least", "most"]
    return pd.DataFrame(in_blocks(work, n_datasets, 2 * fits.batch.design.cells), columns=columns)


def holdout_intervals(fit: GLMResults, *, level: float = 0.95) -> pd.DataFrame:
    """Return each row's prediction interval, from a fit that has not seen the row.

    Each row is left out in turn. Past 500 rows, or fewer for a large model, every tenth row is
    left out together, in ten turns. If that would remove a whole group, the rows are shuffled first.

    Parameters
    ----------
    fit : GLMResults
        A Poisson or negative binomial fit.
    level : float
        0.95 or 95.

    Returns
    -------
    DataFrame
        ``observed, lower, upper`` for each fitted row. The bounds are missing where the other
        rows say nothing about it, as for the only row of a group.

    Examples
    --------
    >>> looms = lessons.load("warpbreaks")
    >>> fit = lessons.fit_counts("breaks ~ wool + tension", looms, family="poisson")
    >>> held = lessons.holdout_intervals(fit)
    >>> print(lessons.coverage(held["observed"], held["lower"], held["upper"]))
    64.8% of 54 (Monte Carlo error 6.5 points)
    """
    level, own = as_level(level), fitted(fit)
    own.need_distribution("give a prediction interval")
    rows, design = own.rows(), own.fits.batch.design
    if design.n - design.p < 2:
        raise ValueError("There are too few rows to leave one out. Use fewer predictors.")
    singly = design.n <= 500 and (design.n * design.p) ** 2 <= LEAVE_ONE_OUT
    singly |= 0.9 * design.n - design.p < 2

    def work(turn: Array, block: Array) -> Array:
        held = turn == block[:, None]
        again = own.fits.refit(weights=1.0 - held)
        which = np.nonzero(held)[1]
        ends = prediction.mixture(again, rows.c[which], rows.offset[which], level)
        ends[bounds.unbounded(again, rows.c[which]).all(axis=1)] = np.nan
        return np.column_stack([which, ends])

    def predict(turn: Array) -> Array:
        found = in_blocks(partial(work, turn), turn.max() + 1, design.cells if singly else CELLS)
        return found[np.argsort(found[:, 0]), 1:].T

    turn = np.arange(design.n) % (design.n if singly else 10)
    lower, upper = predict(turn)
    if not singly and np.isnan(lower).mean() > 0.01:  # the rows go through their groups in tens
        lower, upper = predict(np.random.default_rng(0).permutation(turn))
    return rows.table(observed=own.model.endog, lower=lower, upper=upper)
