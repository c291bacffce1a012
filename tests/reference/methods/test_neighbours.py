import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from reference import Data, knn_classify, knn_error, knn_mean

KS = (1, 3, 15)


def collect_accepted_classes(open_stream, train, x, k):
    """Return the set of classes that R's routes accept for each x."""
    stream = open_stream(1)
    default_classes = knn_classify(stream, train, x, [k])[0]
    flipped_route = "/".join(["r", *(option for (option,) in stream.forks)])
    flipped_classes = knn_classify(open_stream(1, flipped_route), train, x, [k])[0]
    return [{int(a), int(b)} for a, b in zip(default_classes, flipped_classes, strict=True)]


@given(st.integers(0, 999), st.sampled_from([(), (1,), (3,)]))
def test_means_match_scikit_learn(seed, columns):
    rng = np.random.default_rng(seed)
    train = Data(rng.normal(size=(15, *columns)), rng.normal(size=15))
    x = rng.normal(size=(9, *columns))
    models = [KNeighborsRegressor(k).fit(train.x.reshape(15, -1), train.y) for k in KS]
    expected = [model.predict(x.reshape(9, -1)) for model in models]
    np.testing.assert_allclose(knn_mean(train, x, KS), expected)


def test_error_rates_match_scikit_learn_across_chunks(open_stream):
    rng = np.random.default_rng(0)
    train, test = (Data(rng.normal(size=(n, 2)), rng.integers(2, size=n)) for n in (300, 2000))
    scores = [KNeighborsClassifier(k).fit(train.x, train.y).score(test.x, test.y) for k in KS]
    stream = open_stream(1, "numpy")
    np.testing.assert_allclose(knn_error(stream, train, test, KS), 1 - np.array(scores))
    assert not stream.forks


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
@pytest.mark.parametrize(("k", "y"), [(1, [0, 1, 0, 1]), (1, [1, 1, 0, 0]), (3, [0, 0, 1, 1])])
def test_routes_cover_the_random_votes_of_class_knn(open_stream, r_json, shape, k, y):
    # Around 0, rows 1 and 2 tie for nearest; around 0.5, rows 1 and 4 tie for third.
    train_x, offsets = [-1, 1, 1.7, 2], np.array([0, 2e-5, -2e-5, 5e-5, -5e-5, 1e-2])
    x = offsets + (0 if k == 1 else 0.5)
    r_classes = r_json(f"""set.seed(1); lapply(c{tuple(x.tolist())}, function(x) I(unique(replicate(
        60, as.integer(as.character(class::knn(cbind(c{tuple(train_x)}), x,
        c{tuple(y)}, {k})))))))""")
    train = Data(np.reshape(train_x, shape), np.array(y))
    accepted = collect_accepted_classes(open_stream, train, x.reshape(shape), k)
    assert all(
        set(classes) <= accepted_classes
        for classes, accepted_classes in zip(r_classes, accepted, strict=True)
    )
    # Row order decides whether a near tie counts, so only the first and last x are exact.
    assert [accepted[i] for i in (0, -1)] == [set(r_classes[i]) for i in (0, -1)]


def test_too_many_tied_votes_are_rejected(open_stream):
    train = Data(np.arange(30.0), np.arange(30) % 2)
    with pytest.raises(ValueError, match="at random"):
        knn_classify(open_stream(1), train, train.x + 0.5, [1])


@pytest.mark.parametrize("k", [2, 0, -1, 7, 1.5])
def test_invalid_k_is_rejected(open_stream, k):
    train = Data(np.arange(5.0), np.arange(5) % 2)
    with pytest.raises(ValueError, match="K"):
        knn_classify(open_stream(1), train, train.x, [k])
