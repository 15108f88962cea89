"""``fit_counts``: from a formula and a table to a checked statsmodels fit."""

import sys
from collections import ChainMap
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import patsy
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM, GLMResults, GLMResultsWrapper

from lessons import columns
from lessons.arguments import listed, one_of, tell
from lessons.fits import FAMILIES, Fits, fit_batch, standardised
from lessons.formulas import FUNCTIONS, Formula, no_column, read_formula
from lessons.solver import Array, Batch

MOST_COEFFICIENTS = 200
MOST_CELLS = 50_000_000  # rows times coefficients


class CountResults(GLMResults):
    """statsmodels' results, with a likelihood that the covariance's scale leaves alone."""

    alpha: float  # the variance is mu + alpha * mu**2
    fits: Fits
    basis: Array
    exposure_column: str | None
    given_rows: pd.DataFrame  # the fitted rows, with all the columns that they came with

    def llf_scaled(self, scale: float | None = None) -> float:
        if self.fits.family == "quasipoisson":
            return np.nan  # it has no likelihood
        return super().llf_scaled(1.0 if scale is None else scale)

    @cached_property
    def mu(self) -> Array:
        return np.maximum(self.model.predict(self.params), 1e-100)  # statsmodels divides by it

    @cached_property
    def llnull(self) -> float:
        return self.family.loglike(self.model.endog, self.null)

    def info_criteria(self, crit: str, scale: float | None = None, dk_params: int = 0) -> float:
        return super().info_criteria(crit, scale, dk_params + (self.fits.family == "negbin"))


def fit_counts(
    formula: str,
    data: pd.DataFrame,
    *,
    family: str = "negbin",
    exposure: str | None = None,
    alpha: str = "adjusted",
) -> GLMResults:
    """Check a table of counts, and fit a log-linear model to it.

    Parameters
    ----------
    formula : str
        Such as ``"breaks ~ wool * tension"`` or ``"birds ~ np.log(area) + C(site)"``. Put a name
        with spaces or signs in backticks or in ``Q("...")``.
    data : DataFrame
        A row for each independent count. Rows with a missing value in a column that the model
        uses are left out, with a warning.
    family : {"negbin", "poisson", "quasipoisson"}
        The negative binomial allows a variance of ``mu + alpha * mu**2``, and estimates alpha.
    exposure : str, optional
        The column that holds each row's effort: hours, hectares, people at risk.
    alpha : {"adjusted", "ml"}
        How to estimate alpha. Maximum likelihood, R's choice, is too low in small samples.

    Returns
    -------
    GLMResults
        The usual statsmodels results, with the estimate of alpha as ``.alpha``.

    Examples
    --------
    >>> fit = lessons.fit_counts("Minerab ~ Eucs", lessons.load("nminer"))
    >>> print(f"slope {fit.params['Eucs']:.3f}, alpha {fit.alpha:.3f}")
    slope 0.142, alpha 0.721
    """
    one_of("family", family, FAMILIES)
    one_of("way to estimate alpha", alpha, ("adjusted", "ml"))
    if not isinstance(data, pd.DataFrame | dict):
        raise ValueError(
            f"data must be a DataFrame, not a {type(data).__name__}. Read a file with read_counts."
        )
    data = pd.DataFrame(data)
    caller = sys._getframe(1)  # a formula may call the reader's own functions
    names = ChainMap(caller.f_locals, caller.f_globals, FUNCTIONS)
    parsed = read_formula(formula, data, names)
    table, kept = _checked_table(data, parsed, exposure)
    model = _model(parsed.text, table, exposure, patsy.EvalEnvironment([names]))
    batch, basis = checked_batch(model, table.index)
    fits = fit_batch(batch, family, alpha == "adjusted")
    if np.isnan(fits.scale[0]):
        raise ValueError(
            "The model fits every count exactly, so quasi-Poisson has no variation to measure. "
            'Use family="negbin".'
        )
    if not np.isfinite(fits.cov).all():
        raise ValueError(
            f"The counts in {parsed.response!r} are too sparse or uneven for this model: only "
            f"{np.count_nonzero(model.endog)} of {len(table)} are above zero. Try fewer predictors."
        )
    vanished = batch.eta(fits.beta)[0] < np.log(1e-9 + 1e-12 * model.endog.sum())
    if (vanished & (model.endog == 0)).any():
        tell(
            f"The mean is estimated as 0 for {vanished.sum():,} rows whose counts are all 0 (rows "
            f"{listed(table.index[vanished], 4)}). Some estimates are really infinite, so trust "
            "the profile intervals and not .summary(). Check that no predictor restates the count."
        )
    return _results(model, fits, basis, exposure, data[kept])


def _checked_table(
    data: pd.DataFrame, formula: Formula, exposure: str | None
) -> tuple[pd.DataFrame, Array]:
    """Return the rows and columns that the model will use, and which rows those are."""
    if exposure is not None and not isinstance(exposure, str):
        raise ValueError('exposure must be the name of a column, such as exposure="hours".')
    if exposure == formula.response:
        raise ValueError(f"{exposure!r} is the count, so it cannot also be the exposure.")
    for name in [formula.response, *formula.predictors, *([exposure] if exposure else [])]:
        if name not in data:
            raise no_column(name, list(data))
        if list(data).count(name) > 1:
            raise ValueError(f"Two columns are called {name!r}. Rename one of them.")
    counts = columns.as_counts(data[formula.response])
    columns.refuse_total_row(data, counts)
    used = {formula.response: counts}
    for name in formula.predictors:
        used[name] = columns.as_predictor(data[name], name in formula.grouped, name in formula.bare)
    if exposure:
        used[exposure] = columns.as_exposure(data[exposure])
    table = pd.DataFrame(used)
    missing = table.isna()
    if len(table) and missing.all().any():
        raise ValueError(
            f"Every value of {listed(table.columns[missing.all()])} is missing. Fill it in, or "
            "choose another column."
        )
    kept = ~missing.to_numpy().any(axis=1)
    if missing.any(axis=None):
        tell(
            f"Left out {(~kept).sum():,} of {len(table):,} rows, for missing values in "
            f"{listed(table.columns[missing.any()])} (rows {listed(table.index[~kept], 4)})."
        )
        table = table[kept]
    if exposure and (idle := table[exposure] == 0).any():
        if (impossible := idle & (table[formula.response] > 0)).any():
            raise ValueError(
                f"{columns.first(table[formula.response], impossible).capitalize()} in "
                f"{formula.response!r}, but its exposure {exposure!r} is 0. Nothing can be counted "
                "with no effort: correct one of the two."
            )
        tell(f"Left out {idle.sum():,} of {len(table):,} rows, whose exposure {exposure!r} is 0.")
        table, kept[kept.copy()] = table[~idle], ~idle
    if len(table) < 2:
        raise ValueError(f"A fit needs more rows than coefficients; usable rows: {len(table)}.")
    for name in formula.predictors:
        if table[name].dtype == "boolean":  # the formula's parser knows only NumPy's kind
            table[name] = table[name].astype(bool)
        if hasattr(table[name], "cat"):
            table[name] = table[name].cat.remove_unused_categories()
        as_groups = name in formula.grouped or (
            name in formula.bare and hasattr(table[name], "cat")
        )
        columns.refuse_identifier(table[name], as_groups)
        if as_groups:  # before the formula's parser builds a square matrix of that size
            _refuse_size(len(table), table[name].nunique())
    return table, kept


def _model(formula: str, table: pd.DataFrame, exposure: str | None, names: Any) -> GLM:
    """Return the statsmodels model, having counted its coefficients before building any matrix."""
    try:
        with np.errstate(all="ignore"):
            keep = patsy.NAAction(NA_types=[])
            specs = patsy.incr_dbuilders(formula, lambda: iter([table]), names, keep)
            _refuse_size(len(table), len(specs[1].column_names))
            y, X = patsy.build_design_matrices(specs, table, keep, return_type="dataframe")
    except patsy.PatsyError as error:
        raise ValueError(f"Cannot work out the formula: {error}") from None
    refuse_undefined(X)
    effort = table[exposure] if exposure else None
    model = GLM(
        y, X, families.Poisson(), exposure=effort, formula=formula, model_spec=X.design_info
    )
    model.formula, model.data.frame = formula, table
    return model


def _refuse_size(n: int, p: int) -> None:
    if p > MOST_COEFFICIENTS or n * p > MOST_CELLS:
        raise ValueError(
            f"The model has {p:,} coefficients and {n:,} rows. The limits are {MOST_COEFFICIENTS} "
            f"coefficients, and {MOST_CELLS:,} for rows times coefficients. Merge groups, drop "
            "predictors, or add up like rows and give an exposure."
        )
    if n <= p:
        raise ValueError(
            f"A fit needs more rows than coefficients, but there are {n} rows for {p} "
            "coefficients. Use fewer predictors or more rows."
        )


def refuse_undefined(X: pd.DataFrame) -> None:
    """Refuse a term such as log(0), which statsmodels would drop or fit in silence."""
    rows, terms = np.nonzero(~np.isfinite(X.to_numpy()))
    if rows.size:
        raise ValueError(
            f"{X.columns[terms[0]]} is {X.iloc[rows[0], terms[0]]} in row {X.index[rows[0]]}. "
            "Choose a transformation that suits every value, such as np.log1p where there are zeros."
        )


def checked_batch(model: GLM, index: pd.Index) -> tuple[Batch, Array]:
    """Return a model's data on standardised columns, and the basis that makes those columns."""
    X, terms = np.asarray(model.exog, dtype=float), np.array(model.exog_names)
    _refuse_size(*X.shape)
    y = columns.as_counts(pd.Series(model.endog, index, name=model.endog_names)).to_numpy()
    if not y.any():
        raise ValueError(
            f"All counts in {model.endog_names!r} are 0, so there is nothing to model. Check that "
            "it is the right column."
        )
    R: Any = np.linalg.qr(X, mode="r")
    lengths = np.linalg.norm(R, axis=0)
    if (empty := lengths == 0).any():
        raise ValueError(
            f"No row has anything to say about {listed(terms[empty])}. Drop the interaction, or "
            "the unused group."
        )
    _, sizes, directions = np.linalg.svd(R / lengths)
    if sizes[-1] < 1e-9:
        tied = np.abs(directions[sizes < 1e-9]).max(axis=0) > 1e-6
        raise ValueError(
            f"The terms {listed(terms[tied])} are collinear: one can be worked out from the rest, "
            "so their effects cannot be told apart. Take one out of the formula."
        )
    design, basis = standardised(X, R)
    parts = [part for part in (model.offset, model.exposure) if part is not None]
    return Batch(design, y[None], np.sum(parts, axis=0)[None] if parts else None), basis


def _results(
    model: GLM, fits: Fits, basis: Array, exposure: str | None, rows: pd.DataFrame
) -> GLMResults:
    """Hand our estimates to statsmodels, so that .summary() reports what we report."""
    alpha, scale = float(fits.alpha[0]), float(fits.scale[0])
    if alpha > 0:
        model.family = families.NegativeBinomial(alpha=alpha)
    model.family.alpha, model.scale = alpha, scale
    model.df_model, model.df_resid = len(basis) - 1, len(model.endog) - len(basis)
    cov = basis @ fits.cov[0] @ basis.T
    results = CountResults(model, basis @ fits.beta[0], cov / scale, scale, use_t=fits.df < np.inf)
    results.alpha, results.fits, results.basis = alpha, fits, basis
    results.exposure_column, results.given_rows = exposure, rows
    results.method, results.converged = "Newton", True
    results.fit_history, model.mu = {"iteration": fits.steps}, results.mu
    return GLMResultsWrapper(results)
