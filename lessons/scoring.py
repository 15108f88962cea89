"""Counting how often intervals cover."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Coverage:
    """The share of ``n`` intervals that covered; ``n_failed`` more had no bounds."""

    rate: float
    mc_error: float
    n: int
    n_failed: int

    def __str__(self) -> str:
        failed = f"; {self.n_failed:,} more failed" if self.n_failed else ""
        error = f"Monte Carlo error {100 * self.mc_error:.1f} points"
        return f"{self.rate:.1%} of {self.n:,} ({error}{failed})"


def coverage(values: Any, lower: Any, upper: Any, *, strict: bool = False) -> Coverage:
    """Return how often the intervals hold their values.

    Parameters
    ----------
    values : number or array
        What each interval is trying to cover.
    lower, upper : arrays
        The ends. An interval with a missing end has failed, and is counted apart.
    strict : bool
        Count a value on an end as a miss.

    Returns
    -------
    Coverage
        ``.rate`` among the ``.n`` intervals that have both ends, its standard error
        ``.mc_error``, and ``.n_failed``.

    Examples
    --------
    >>> print(lessons.coverage(3, [1, 2, 3, 4], [5, 5, 5, 5]))
    75.0% of 4 (Monte Carlo error 21.7 points)
    """
    parts = [values, lower, upper]
    labels = [part.index for part in parts if isinstance(part, pd.Series)]
    if any(not i.equals(labels[0]) and set(i) == set(labels[0]) for i in labels):
        raise ValueError("values, lower and upper have their rows in different orders. Sort them.")
    arrays = [np.atleast_1d(np.asarray(part, dtype=float).squeeze()) for part in parts]
    if len({array.shape for array in arrays} - {(1,)}) > 1:
        shapes = ", ".join(str(array.size) for array in arrays)
        raise ValueError(f"values, lower and upper must have one length, but they have {shapes}.")
    values, lower, upper = np.broadcast_arrays(*arrays)
    if not values.size:
        raise ValueError("There are no intervals to count.")
    if (lower > upper).any():
        raise ValueError("A lower end is above its upper end. The order is values, lower, upper.")
    made = ~np.isnan(values) & (lower <= upper)
    inside = (
        (lower < values) & (values < upper) if strict else (lower <= values) & (values <= upper)
    )
    n = int(made.sum())
    rate = float(inside.sum() / n) if n else np.nan
    return Coverage(rate, float(np.sqrt(rate * (1 - rate) / max(n, 1))), n, made.size - n)
