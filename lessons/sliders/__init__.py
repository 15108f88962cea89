"""One slider for each notebook. Each call makes a new one, with no state shared."""

from lessons.sliders.birds import (
    curve_by_eye,
    mean_at,
    next_count,
    profile_and_wald,
    repeated_samples,
)
from lessons.sliders.mechanism import Slider, levels, steps
from lessons.sliders.own import explore
from lessons.sliders.studies import overdispersion, sample_size

__all__ = [
    "Slider", "curve_by_eye", "explore", "levels", "mean_at", "next_count", "overdispersion",
    "profile_and_wald", "repeated_samples", "sample_size", "steps",
]  # fmt: skip
