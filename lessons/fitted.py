"""The reader's fit as the interval functions need it, and new rows to go with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import patsy
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM, GLMResults

from lessons import columns
from lessons.arguments import listed, one_of
from lessons.fits import Fits, fit_batch
from lessons.formulas import column_name, columns_used
from lessons.models import CountResults, checked_batch, refuse_undefined
from lessons.solver import Array


@dataclass(frozen=True)
class Rows:
    """Rows to predict at. ``c`` and ``offset`` cover those that have no missing value."""

    index: pd.Index
    complete: Array
    c: Array
    offset: Array

    def table(self, **values: Array) -> pd.DataFrame:
        """Return a row of results for every row asked about."""
        result = np.full((len(self.index), len(values)), np.nan)
        result[self.complete] = np.column_stack(list(values.values()))
        return pd.DataFrame(result, self.index, list(values))


@dataclass(frozen=True)
class Fitted:
    """A fit that we know how to make intervals for."""

    model: GLM
    fits: Fits
    basis: Array  # row j gives coefficient j as a combination of the standardised ones
    data: pd.DataFrame  # the rows that were fitted
    exposure: str | None

    def term(self, name: str) -> Array:
        """Return the combination that picks out one coefficient."""
        terms = self.model.exog_names
        return self.basis[terms.index(one_of("term", name, terms))]

    def need_distribution(self, purpose: str) -> None:
        """Refuse quasi-Poisson, which states a variance and nothing more."""
        if self.fits.family == "quasipoisson":
            raise ValueError(
                f"Quasi-Poisson has no distribution of counts, so it cannot {purpose}. Fit the "
                'negative binomial: family="negbin".'
            )

    def predictors(self) -> list[str]:
        """Return the columns that the formula uses."""
        spec = getattr(self.model.data, "model_spec", None)
        if not isinstance(spec, patsy.DesignInfo):
            raise ValueError("New rows need a fit made from a formula. Use fit_counts or smf.glm.")
        return columns_used(spec, list(self.data))

    def inputs(self) -> list[str]:
        """Return the columns that a new row needs: the predictors and the exposure."""
        return list(dict.fromkeys(self.predictors() + ([self.exposure] if self.exposure else [])))

    @property
    def response(self) -> str:
        """The column of counts."""
        return column_name(self.model.endog_names)

    def is_grouped(self, name: str) -> bool:
        """Return whether the formula takes a column as groups, and not as a quantity."""
        factors = self.model.data.model_spec.factor_infos.values()
        grouped = [column_name(info.factor.code) for info in factors if info.type == "categorical"]
        return name in grouped or self.data[name].dtype.kind not in "iuf"

    def typical(self, at: dict[str, Any] | None = None) -> dict[str, Any]:
        """Return each predictor and the exposure: as in ``at``, or its commonest or median value."""
        names = self.inputs()
        at = {one_of("predictor", name, names): value for name, value in (at or {}).items()}
        usual = {
            name: self.data[name].mode().iloc[0]
            if self.is_grouped(name)
            else self.data[name].quantile(0.5, interpolation="lower")
            for name in names
        }
        return usual | at

    def rows(self, new: Any = None) -> Rows:
        """Return the fitted rows, or new ones."""
        batch = self.fits.batch
        if new is None:
            offset = np.zeros(batch.design.n) if batch.offset is None else batch.offset[0]
            return Rows(self.data.index, np.ones(len(offset), dtype=bool), batch.design.X, offset)
        new = _as_table(new)
        if batch.offset is not None and self.exposure is None:
            raise ValueError(
                "This fit has an offset or exposure that is not a column of its data, so its value "
                'at new rows is unknown. Use fit_counts(..., exposure="column").'
            )
        predictors, needed = self.predictors(), self.inputs()
        if faulty := [name for name in needed if list(new).count(name) != 1]:
            raise ValueError(
                f"The new rows need one column for {listed(faulty)}, which the fit uses. They have "
                f"{listed(new) or 'none'}."
            )
        table = pd.DataFrame(
            {name: _like(self.data[name], new[name]) for name in needed}, new.index
        )
        complete = table.notna().all(axis=1).to_numpy()
        plain_bools = dict.fromkeys(table.select_dtypes("boolean"), bool)
        table, offset = table[complete].astype(plain_bools), np.zeros(complete.sum())
        if self.exposure:
            effort = columns.as_exposure(table[self.exposure]).to_numpy()
            if (effort == 0).any():
                raise ValueError(
                    f"The exposure {self.exposure!r} is 0 in a new row, where nothing can be "
                    "counted. Give an exposure above 0."
                )
            offset = np.log(effort)
        return Rows(new.index, complete, self._design(table[predictors]) @ self.basis, offset)

    def _design(self, new: pd.DataFrame) -> Array:
        """Return the design matrix of new rows."""
        if new.columns.empty and self.model.exog_names == ["Intercept"]:
            return np.ones((len(new), 1))
        # A term such as I(x - x.mean()) would change its meaning on new rows. Working out the old
        # rows with the new ones shows whether it has.
        n, both = len(self.data), pd.concat([self.data[list(new)], new], ignore_index=True)
        try:
            with np.errstate(all="ignore"):
                keep = patsy.NAAction(NA_types=[])
                (X,) = patsy.build_design_matrices([self.model.data.model_spec], both, keep)
        except patsy.PatsyError as error:
            raise ValueError(f"Cannot work out the formula for the new rows: {error}") from None
        X, terms, old = np.asarray(X), np.array(self.model.exog_names), self.model.exog
        changed = np.ones(len(terms), dtype=bool)
        if len(X) == len(both):
            changed = ~(np.abs(X[:n] - old).max(axis=0) <= 1e-10 * np.abs(old).max(axis=0))
        if changed.any():
            raise ValueError(
                f"The meaning of {listed(terms[changed])} depends on which rows it is given, or the "
                "data has changed since the fit. Use center(x) or standardize(x), or store the "
                "term as a column, and fit again."
            )
        refuse_undefined(pd.DataFrame(X[n:], new.index, terms))
        return X[n:]


def _as_table(new: Any) -> pd.DataFrame:
    """Return new rows as a DataFrame."""
    if isinstance(new, pd.Series):  # a column of a table, or one of its rows
        new = new.to_frame() if new.index.inferred_type != "string" else new.to_dict()
    if isinstance(new, dict) and not any(isinstance(values, set) for values in new.values()):
        new = pd.DataFrame(new, index=[0] if all(np.ndim(v) == 0 for v in new.values()) else None)
    if not isinstance(new, pd.DataFrame):
        raise ValueError(f'new must be a DataFrame or a dict such as {{"x": [1, 2]}}, not {new!r}.')
    return new


def _like(old: pd.Series, new: pd.Series) -> pd.Series:
    """Return a new column as the same kind of thing as the fitted one."""
    if old.dtype.kind in "iuf":
        return columns.as_numbers(new)
    if old.dtype.kind in "mM":
        if new.dropna().size and new.dtype.kind in "iuf":
            raise ValueError(
                f"The new {new.name!r} must hold dates or times, as the fitted one does."
            )
        return new.astype(old.dtype)
    known = {label: label for label in old.unique()}
    spelled = {" ".join(str(label).split()): label for label in known}
    exact = new.astype(object).map(known.get).astype(object)
    text = columns.as_text(new)
    labels = exact.where(exact.notna(), text.map(spelled.get))
    if (unknown := text.notna() & labels.isna()).any():
        raise ValueError(
            f"In the new {new.name!r}, {columns.first(text, unknown)}, a group that the fit has "
            f"not seen. The known levels are {listed(sorted(spelled))}."
        )
    return labels.astype("boolean" if old.dtype.kind == "b" else old.dtype)


def fitted(fit: Any) -> Fitted:
    """Accept a fit from ``fit_counts`` or a plain Poisson GLM, and refuse any other."""
    results = getattr(fit, "_results", fit)
    if isinstance(results, CountResults):
        data = results.model.data.frame
        return Fitted(results.model, results.fits, results.basis, data, results.exposure_column)
    if fault := _not_plain_poisson(results):
        raise ValueError(
            f"These intervals do not suit {fault}. Pass the result of lessons.fit_counts(...), or "
            "of smf.glm(..., family=sm.families.Poisson()).fit()."
        )
    model = results.model
    data = _fitted_rows(model)
    batch, basis = checked_batch(model, data.index)
    theirs = np.linalg.solve(basis, results.params)[None]
    fits = fit_batch(batch, "poisson", start=theirs)  # statsmodels stops a little early
    if not fits.batch.loglik(fits.beta)[0] - batch.loglik(theirs)[0] < 1e-3:
        raise ValueError(
            "This fit is not at the maximum of its likelihood: it is constrained, or it did not "
            "converge. Use lessons.fit_counts(...)."
        )
    return Fitted(model, fits, basis, data, _exposure_column(data, batch.offset))


def _fitted_rows(model: GLM) -> pd.DataFrame:
    """Return the rows of a plain fit. statsmodels keeps no copy, so its table may have changed."""
    labels = model.data.row_labels
    if not hasattr(model.data, "frame"):
        return pd.DataFrame(index=range(len(model.endog)) if labels is None else labels)
    data = pd.DataFrame(model.data.frame)
    if data.index.is_unique:
        data = data.reindex(labels)
    else:
        left_out = getattr(model.data, "missing_row_idx", [])
        data = data.iloc[np.setdiff1d(np.arange(len(data)), left_out)]
    counts = data.get(column_name(model.endog_names), model.endog)
    if len(data) != len(model.endog) or not np.array_equal(counts, model.endog):
        raise ValueError("The table has changed since this model was fitted to it. Fit it again.")
    return data


def _not_plain_poisson(results: Any) -> str | None:
    """Return what sets a fit apart from an ordinary log-link Poisson GLM, if anything does."""
    if not isinstance(results, GLMResults) or type(results.model) is not GLM:
        return f"a {type(results).__name__}"
    family = results.family
    if type(family) is not families.Poisson or not isinstance(family.link, families.links.Log):
        return f"a {type(family).__name__} GLM with the {type(family.link).__name__} link"
    if results.scale != 1 or results.use_t or results.cov_type != "nonrobust":
        return "a fit with its own scale, t or covariance"
    if np.any(results.model.iweights != 1) or hasattr(results, "constraints"):
        return "a fit with weights or constraints"
    return None


def _exposure_column(data: pd.DataFrame, offset: Array | None) -> str | None:
    """Return the one column whose log is a plain fit's offset, if there is one."""
    if offset is None:
        return None
    numbers, effort = data.select_dtypes("number").astype(float), np.exp(offset[0])
    matches = [name for name, column in numbers.items() if np.allclose(column, effort, 1e-12, 0)]
    return str(matches[0]) if len(matches) == 1 else None
