"""Checks on the arguments that many functions share, and the way they warn."""

import inspect
import warnings
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np


def listed(names: Iterable[Any], most: int = 12) -> str:
    """Return names in quotes, for a message."""
    quoted = [repr(str(name)) for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def one_of(what: str, value: Any, choices: Iterable[str]) -> str:
    """Return the value, if it is one of the choices."""
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Unknown {what} {value!r}. Choose from {listed(choices, 40)}.")
    return value


def as_level(level: Any) -> float:
    """Return a level such as 0.95 or 95 as a fraction."""
    if isinstance(level, Real):
        number = float(level)
        if 0 < number < 1:
            return number
        if 1 < number < 50:
            raise ValueError(
                f"level={level} is unclear. The level is the share to cover, such as 0.95 or 95, "
                f"and not a z value. If you do mean {number:g}%, write {number / 100:g}."
            )
        if 50 <= number < 100:
            return number / 100
        if number == 1:
            raise ValueError("level=1 is ambiguous: 1% or 100%? Write a level such as 0.95 or 95.")
    raise ValueError(f"level must lie between 0 and 100%, such as 0.95 or 95, but it is {level!r}.")


def whole_number(what: str, value: Any, least: int = 1, most: int = 1_000_000) -> int:
    """Return the value as an int, if it is a whole number in the range."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if least <= number <= most and number.is_integer():
            return int(number)
    raise ValueError(f"{what} must be a whole number from {least} to {most:,}, not {value!r}.")


def tell(message: str) -> None:
    """Warn, and point at the user's own line however deep in the package we are."""
    frame, depth = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("lessons."):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, UserWarning, stacklevel=depth)


def generator(seed: Any) -> np.random.Generator:
    """Return the random stream of a seed; a fresh one for None."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}.") from None
