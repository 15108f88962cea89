"""Quantities from the course's data, from which right and wrong answers are worked out."""

from functools import cache
from typing import Any

import numpy as np
from scipy import stats
from statsmodels.genmod.generalized_linear_model import GLMResults

from lessons.data import load
from lessons.intervals import mean_intervals
from lessons.models import fit_counts

SIDES = np.array([-1, 1])
z = stats.norm.ppf


@cache
def birds(family: str = "poisson") -> GLMResults:
    """Return the fit of Minerab ~ Eucs, with alpha by maximum likelihood."""
    return fit_counts("Minerab ~ Eucs", load("nminer"), family=family, alpha="ml")


def slope() -> float:
    return birds().params["Eucs"]


def slope_se() -> float:
    return birds().bse["Eucs"]


@cache
def at(trees: int) -> Any:
    """Return the birds' eta, eta_se, mu, lower and upper at a number of trees."""
    return mean_intervals(birds(), {"Eucs": trees}).iloc[0]


def around(estimate: Any, se: Any, critical: float = z(0.975)) -> np.ndarray:
    """Return an estimate give or take a multiple of its standard error."""
    return estimate + SIDES * critical * se
