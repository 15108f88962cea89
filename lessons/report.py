"""A fit put into sentences, in the reader's own names and units."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.genmod.generalized_linear_model import GLMResults

from lessons.diagnostics import pearson_dispersion
from lessons.fitted import fitted
from lessons.formulas import column_name, quoted
from lessons.intervals import coef_intervals
from lessons.resampling import holdout_intervals


def plain(value: Any, digits: int = 7) -> str:
    """Return a label as it is, and a number as a reader would write it."""
    if not isinstance(value, Real) or isinstance(value, bool):
        return str(value)
    number = float(value)
    if not np.isfinite(number):
        return "unknown" if np.isnan(number) else "no limit"
    if 10**digits <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number * (abs(number) > 1e-9 or digits > 3):.{digits}g}"


def describe_row(count: str, where: dict[str, Any], row: pd.Series, level: float) -> str:
    """Return the sentences for the mean and for a new count, at one row of a ``band_table``."""
    place = " and ".join(f"{name} is {plain(value)}" for name, value in where.items())
    mu, lower, upper = (plain(row[name], 3) for name in ("mu", "lower", "upper"))
    words = (
        f"Where {place}, the mean of {count} is {mu} "
        f"({level:.0%} confidence interval {lower} to {upper})."
    )
    if "least" in row:
        ends = f"{plain(row['least'])} to {plain(row['most'])}"
        words += f" For one new count there, the {level:.0%} prediction interval is {ends}."
    return words


def rate_ratios(fit: GLMResults) -> pd.DataFrame:
    """Return each comparison in a fit of plain predictors, with its ratio and 95% interval."""
    own, table = fitted(fit), coef_intervals(fit)[["estimate", "lower", "upper"]]
    spec, rows = own.model.data.model_spec, {}
    written = {term.name() for term in spec.terms}
    simple = {form for name in own.predictors() for form in (quoted(name), f"C({quoted(name)})")}
    if written - simple != {"Intercept"}:
        raise ValueError(
            "Ratios can be put in words only for a plain sum of predictors, with an intercept. For "
            "this formula, take np.exp of lessons.coef_intervals(fit)."
        )
    table.loc[np.isinf(table[["lower", "upper"]]).any(axis=1), "estimate"] = np.nan
    for term in spec.terms[1:]:
        info, part = spec.factor_infos[term.factors[0]], table.iloc[spec.term_slices[term]]
        name = column_name(info.factor.code)
        if info.type == "categorical":
            base, *others = map(plain, info.categories)
            for group, values in zip(others, part.to_numpy(), strict=True):
                rows[f"{name} {group} against {base}"] = values
        else:  # a step of 1 may be far too small or too large to mean anything
            step = 10 ** np.floor(np.log10(np.ptp(own.data[name]) / 4))
            step = max(step, 1) if (own.data[name] % 1 == 0).all() else step
            rows[f"{name} higher by {plain(step)}"] = step * part.to_numpy()[0]
    with np.errstate(over="ignore"):
        return np.exp(pd.DataFrame.from_dict(rows, "index", columns=["ratio", "lower", "upper"]))


def findings(fit: GLMResults, poisson: GLMResults, ratios: pd.DataFrame) -> list[str]:
    """Return what a default fit says, and how far it can be trusted."""
    own, sentences = fitted(fit), []
    target = f"the mean of {own.response}" + (
        f" per unit of {own.exposure}" if own.exposure else ""
    )
    for comparison, (ratio, lower, upper) in ratios.head(12).iterrows():
        verdict = ", which includes no change" if lower <= 1 <= upper else ""
        size = f"is {plain(ratio, 3)} times as large"
        if np.isnan(ratio):
            size = "changes by a ratio that a group of zeros leaves open"
        sentences.append(
            f"For {comparison}, {target} {size} "
            f"(95% confidence interval {plain(lower, 3)} to {plain(upper, 3)}{verdict})."
        )
    if len(own.predictors()) > 1:
        sentences.append("Each comparison holds the other predictors fixed.")
    held = holdout_intervals(fit).dropna()
    inside = held["observed"].between(held["lower"], held["upper"])
    return [
        *sentences,
        f"The Pearson dispersion under Poisson is {pearson_dispersion(poisson):.2f}, where 1 means "
        f"that Poisson holds. The negative binomial used here has alpha {fit.alpha:.3g}.",
        f"Held out of the fit, {inside.sum():,} of {len(held):,} rows ({inside.mean():.0%}) fell "
        "inside their 95% prediction intervals.",
    ]
