import numpy as np

from reference import count_wins, mae, mse


def test_errors_average_along_each_row():
    observed = np.array([[1, -3], [0, 4]])
    assert mse(observed, 0).tolist() == [5, 8]
    assert mae(observed, 0).tolist() == [2, 2]


def test_count_wins_gives_ties_to_the_first_column_and_includes_zero_counts():
    assert count_wins(np.array([[1, 1, 2], [3, 2, 4]])).tolist() == [1, 1, 0]
