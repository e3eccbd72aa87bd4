import numpy as np
import pytest
from scipy import stats

from gnpkit.experiments.claims import verdict_of
from gnpkit.experiments.measures import binned
from gnpkit.experiments.statistics import estimate, holm, p_value


def test_the_interval_worked_by_hand():
    assert estimate(np.array([1.0, 2, 3])) == pytest.approx((2, 1, 4.3027 / 3**0.5), rel=1e-4)
    assert str(estimate(np.array([1234.5]))) == "1,234"


def test_the_paired_test_agrees_with_scipy_and_survives_no_spread():
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    assert p_value(first - second) == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert [p_value(np.zeros(5)), p_value(np.ones(5)), p_value(np.ones(1))] == [1, 0, 1]


def test_holm_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


SURE, UNSURE = np.array([9.0, 10, 11]), np.array([-4.0, 1, 6])


@pytest.mark.parametrize(
    ("quantities", "within", "verdict"),
    [
        ([SURE, SURE], None, "holds"),
        ([SURE, UNSURE], None, "inconclusive"),
        ([UNSURE, -SURE], None, "does not hold"),
        ([np.zeros(3)], None, "inconclusive"),
        ([np.ones(2)], None, "inconclusive"),
        ([7 - SURE], None, "does not hold"),
        ([7 - SURE, *[UNSURE] * 4], None, "inconclusive"),  # one of five may look so by chance
        ([SURE], (7, 13), "holds"),
        ([SURE], (9, 13), "inconclusive"),
        ([SURE], (0, 7), "does not hold"),
    ],
)
def test_verdicts(quantities, within, verdict):
    assert verdict_of(quantities, within) == verdict


def test_curves_have_25_points_however_long_the_run():
    assert binned(range(50)).tolist() == [2 * n + 0.5 for n in range(25)]
    assert binned([1, 2]).tolist() == [1] * 12 + [2] * 13
