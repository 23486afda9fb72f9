import numpy as np
import pytest

from covey.learners._classic._java_random import java_draws


@pytest.mark.parametrize(
    ("seed", "bound", "expected"), [(1, 100, [85, 88, 47, 13, 54]), (42, 10, [0, 3, 8, 4, 0])]
)
def test_known_sequences(seed, bound, expected):
    assert java_draws(seed, np.full(5, bound)).tolist() == expected


def test_powers_of_two_and_redraws_match_exact_arithmetic():
    bounds = [1, 2, 64, 2**30, 2**30 + 1, 7] * 20
    state, expected = 5 ^ 0x5DEECE66D, []
    while len(expected) < len(bounds):
        state = (state * 0x5DEECE66D + 11) % 2**48
        bits, bound = state >> 17, bounds[len(expected)]
        if bound.bit_count() == 1:
            expected.append(bits * bound // 2**31)
        elif bits < 2**31 // bound * bound:
            expected.append(bits % bound)
    assert java_draws(5, np.array(bounds)).tolist() == expected
