"""The data sets that come with the course."""

from pathlib import Path

import pandas as pd

from lessons.arguments import one_of
from lessons.paths import COURSE

NAMES = ("nminer", "van_drivers", "insurance", "warpbreaks")


def path_of(name: str) -> Path:
    """Return the CSV file of a bundled data set."""
    return COURSE / "data" / f"{one_of('data set', name, NAMES)}.csv"


def load(name: str) -> pd.DataFrame:
    """Return one of the course's data sets.

    Parameters
    ----------
    name : {"nminer", "van_drivers", "insurance", "warpbreaks"}
        The columns, sources and licences are in ``data/README.md``.

    Returns
    -------
    DataFrame
        A fresh copy, yours to change.

    Examples
    --------
    >>> lessons.load("nminer").shape
    (31, 8)
    """
    # The districts of the insurance data are numbered, but they are labels and not quantities.
    return pd.read_csv(path_of(name), dtype={"District": "category"})
