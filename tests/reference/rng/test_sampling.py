import numpy as np
import pytest
from sklearn.model_selection import KFold

from reference import Folds, Resample, Sample, consecutive_folds
from reference.rng.sampling import Holdout

SHAPES = [(200, 5), (200, 10), (43, 5), (23, 3)]


def test_samples_match_numpy(open_stream):
    def draw_sample(route):
        return open_stream(8, route).draw(Sample(5, 30)).tolist()

    assert draw_sample("numpy") == np.random.default_rng(8).choice(30, 5, replace=False).tolist()
    assert draw_sample("numpy/permutation") == np.random.default_rng(8).permutation(30)[:5].tolist()
    assert draw_sample("numpy-legacy") == np.random.RandomState(8).choice(30, 5, False).tolist()
    assert draw_sample("numpy-legacy") == np.random.RandomState(8).permutation(30)[:5].tolist()


def test_resamples_match_a_loop_over_integers_or_randint(open_stream):
    for route, draw in [
        ("numpy", np.random.default_rng(8).integers),
        ("numpy-legacy", np.random.RandomState(8).randint),
    ]:
        expected = [draw(0, 7, 7) for _ in range(9)]
        assert np.array_equal(open_stream(8, route, replications=9).draw(Resample(7, 7)), expected)


@pytest.mark.parametrize("route", ["numpy", "numpy-legacy"])
@pytest.mark.parametrize(("rows", "k"), SHAPES)
def test_folds_match_kfold(open_stream, route, rows, k):
    for folds, splitter in [
        (open_stream(3, route).draw(Folds(rows, k)), KFold(k, shuffle=True, random_state=3)),
        (consecutive_folds(rows, k), KFold(k)),
    ]:
        for fold, (_, test) in enumerate(splitter.split(np.zeros(rows))):
            assert np.array_equal(np.flatnonzero(folds == fold), test)


def test_manual_folds_match_r(open_stream, r_json):
    calls = ", ".join(f"{{set.seed(3); sample(rep(1:{k}, length.out = {n}))}}" for n, k in SHAPES)
    for (rows, k), expected in zip(SHAPES, r_json(f"list({calls})"), strict=True):
        stream = open_stream(3, "r/folds-by-hand")
        assert (stream.draw(Folds(rows, k)) + 1).tolist() == expected
        assert (("folds-by-hand",) in stream.forks) == (rows % k != 0)


@pytest.mark.parametrize("route", ["r", "r/sampler-before-3.6", "numpy", "numpy/permutation"])
@pytest.mark.parametrize(
    "draw",
    [
        Sample(11, 10),
        Resample(3, 0),
        Resample(3, 2.5),
        Holdout(10, 10),
        Holdout(10, 0),
        Folds(10, 11),
        Folds(10, 0),
        Folds(10, 2.5),
    ],
)
def test_invalid_parameters_are_rejected(open_stream, route, draw):
    with pytest.raises(ValueError, match=r"must be .*, got "):
        open_stream(1, route).draw(draw)
