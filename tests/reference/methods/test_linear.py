import numpy as np
import pytest

from reference import Data, fit_line, most_correlated


def test_batched_lines_match_polyfit():
    x, y = np.random.default_rng(0).normal(50, size=(2, 4, 30))
    expected = [np.polyfit(*pair, 1)[::-1] for pair in zip(x, y, strict=True)]
    np.testing.assert_allclose(np.transpose(fit_line(Data(x, y))), expected)


def test_columns_are_selected_by_absolute_correlation():
    rng = np.random.default_rng(0)
    x, y = rng.normal(np.arange(60), np.arange(1, 61), (25, 60)), rng.normal(size=25)
    strongest = np.argsort(-np.abs(np.corrcoef(x.T, y)[-1, :-1]))[:7]
    assert most_correlated(Data(x, y), 7).tolist() == sorted(strongest)
    with pytest.raises(ValueError, match="count must be from 1 to 60, got 61"):
        most_correlated(Data(x, y), 61)
