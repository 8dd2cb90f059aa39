from math import log

import pytest

from shortlist.errors import InputError
from shortlist.theory import h_g, h_id, h_id_tilde, h_low

MEANS = [0.5, 1.0, 0.0, 0.75]


def test_h_low():
    assert h_low(MEANS, 0.3, k=2) == pytest.approx((-4 + (4 + 1)) / 64)
    assert h_low(MEANS, 0.3) == pytest.approx((-4 + (4 + 1) / 2) / 64)


def test_an_arm_exactly_epsilon_below_the_best_is_not_good():
    # 0.3 − 0.1 rounds to just under 0.2.
    assert h_low([0.3] * 10 + [0.2] * 90, 0.1, k=2) == pytest.approx((2 * 90 / 10 - 1) * 100 / 64)


def test_h_g():
    first = (4 + 16) * log(40) + (4 + 1) * log(10)
    second = ((4 + 16) * log(20) + (16 + 16 / 9) * log(10)) / 2
    assert [h_g(MEANS, 0.3, 0.1, j) for j in (1, 2, None)] == pytest.approx([first, second, min(first, second)])
    # The second arm is nearer to the third than to the first, so its gap to the first counts.
    assert h_g([1, 0.6, 0.5], 0.45, 0.1, j=1) == pytest.approx((4 + 6.25) * log(30) + 4 * log(10))


def test_nothing_is_needed_when_every_arm_is_good():
    assert h_low(MEANS, 2) == h_g(MEANS, 2, 0.1) == 0


def test_h_id():
    first = (4 + 16) * log(40) + (4 + 1) * log(10)
    assert h_id(MEANS, 0.5, 0.1, j=1) == pytest.approx(first)
    assert h_id(MEANS, 0.5, 0.1, k=2) == pytest.approx(32 * log(40) + (16 + 16 / 9) * log(10))
    assert h_id(MEANS, 0.5, 0.1) == pytest.approx((32 * log(20) + (16 + 16 / 9) * log(10)) / 2)
    assert h_id_tilde(MEANS, 0.5, 0.1) == pytest.approx(4 * 4 * log(10))
    assert h_id_tilde(MEANS, 0.5, 0.1, k=2) == pytest.approx(4 * 16 * log(10))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: h_low(MEANS, 0), "epsilon is 0"),
        (lambda: h_low(MEANS, 0.3, k=3), r"k is 3.*\[1, 2\]"),
        (lambda: h_g([], 0.3, 0.1), "means must be a list"),
        (lambda: h_id(MEANS, 0.5, 0.1, k=2, j=1), "j is 1"),
        (lambda: h_id(MEANS, 1, 0.1), "No mean is above"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
