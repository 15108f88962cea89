"""What must hold for any data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import lessons

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=20)
families = st.sampled_from(["negbin", "poisson"])
ENDS = ["lower", "upper"]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The mean is estimated")


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, mean = draw(st.integers(15, 60)), draw(st.sampled_from([1, 10, 1e4]))
    data = pd.DataFrame({"x": rng.normal(size=n), "t": rng.uniform(1, 5, n)})
    data["g"] = np.resize(list("abc"), n)
    shape = draw(st.sampled_from([0.7, 5, 1e6]))
    return data.assign(
        y=rng.poisson(mean * data["t"] * np.exp(data["x"] / 2) * rng.gamma(shape, 1 / shape, n))
    )


def intervals(data, family, level=0.95):
    fit = lessons.fit_counts("y ~ x + g", data, family=family, exposure="t")
    return [
        lessons.coef_intervals(fit, level=level)[ENDS],
        lessons.mean_intervals(fit, level=level)[ENDS].sort_index(),
        lessons.prediction_intervals(fit, level=level)[ENDS].sort_index(),
    ]


def assert_same(ours, theirs):
    for a, b, whole in zip(ours, theirs, [False, False, True], strict=True):
        assert_allclose(a, b, rtol=1e-3, atol=1 if whole else 1e-5)


@seeded
@given(tables(), families)
def test_row_order_changes_nothing(data, family):
    assert_same(intervals(data.sample(frac=1, random_state=0), family), intervals(data, family))


@seeded
@given(tables(), families, st.sampled_from([1e-6, 1e7]), st.sampled_from([0, 2000]))
def test_a_rescaled_predictor_rescales_its_slope_alone(data, family, factor, origin):
    plain = intervals(data, family)
    scaled = intervals(data.assign(x=factor * (data["x"] + origin)), family)
    scaled[0].loc["x"] *= factor
    assert_same([scaled[0][1:], *scaled[1:]], [plain[0][1:], *plain[1:]])


@seeded
@given(tables(), families, st.sampled_from([1e-6, 1e6]))
def test_a_rescaled_exposure_moves_the_intercept_alone(data, family, factor):
    scaled = intervals(data.assign(t=factor * data["t"]), family)
    scaled[0].loc["Intercept"] += np.log(factor)
    assert_same(scaled, intervals(data, family))


@seeded
@given(tables(), families, st.floats(0.5, 0.95))
def test_a_higher_level_is_wider(data, family, level):
    pairs = zip(intervals(data, family, level), intervals(data, family, level + 0.04), strict=True)
    for narrow, wide in pairs:
        assert (wide["lower"] <= narrow["lower"]).all() and (narrow["upper"] <= wide["upper"]).all()
        assert not wide.equals(narrow)
