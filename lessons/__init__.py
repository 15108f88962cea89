"""Helpers for a course on confidence and prediction intervals for counts."""

from importlib import import_module
from typing import Any

# Each name is imported when it is first used, so that `lessons start` need not load statsmodels.
_HOMES = {
    "load": "data",
    "read_counts": "files",
    "fit_counts": "models",
    "coef_intervals": "intervals",
    "mean_intervals": "intervals",
    "prediction_intervals": "intervals",
    "augment": "diagnostics",
    "pearson_dispersion": "diagnostics",
    "resampled_intervals": "resampling",
    "band_study": "resampling",
    "holdout_intervals": "resampling",
    "coverage_study": "simulations",
    "cluster_study": "simulations",
    "coverage": "scoring",
    "check": "exercises",
    "hint": "exercises",
    "solution": "exercises",
    "Lab": "lab",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lessons' has no attribute {name!r}")
    return getattr(import_module(f"lessons.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
