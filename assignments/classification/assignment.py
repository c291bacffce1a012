import math
from statistics import NormalDist

import numpy as np

from reference import (
    Array,
    Assignment,
    Bernoulli,
    Choice,
    Data,
    Draws,
    Figure,
    Normal,
    Number,
    Numbers,
    Setting,
    knn_error,
    knn_mean,
)

KS = (1, 3, 9, 25, 125)
MODELS = [f"k_{k}" for k in KS]
Ks = tuple[int, ...]
NUMERICAL = Number(absolute=0.001)  # uniroot() and integrate() print more digits than are right.

homework = Assignment(
    "The Bayes classifier and KNN",
    seeds={"train": 301, "test": 302},
    settings={
        "n": Setting(200, "a training set of n = {} rows"),
        "test_rows": Setting(2000, "a test set of {} rows"),
        "prior": Setting(0.35, "a chance of {} for class 1"),
        "mean0": Setting(-1, "a mean of {} in class 0"),
        "mean1": Setting(1.5, "a mean of {} in class 1"),
        "sigma": 1.25,
        "x0": Setting(0.5, "the point x = {}"),
        "ks": KS,
    },
)


def generate(
    stream: Draws, rows: int, prior: float, means: tuple[float, float], sigma: float
) -> Data:
    y = stream.draw(Bernoulli(rows, prior), "the classes")
    return Data(stream.draw(Normal(rows, np.take(means, y), sigma), "x"), y)


def chance_of_one(x: Array, boundary: float, mean0: float, mean1: float, sigma: float) -> Array:
    log_odds = (x - boundary) * (mean1 - mean0) / sigma**2
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


@homework.data(seed="train")
def training_set(
    stream: Draws, n: int, prior: float, mean0: float, mean1: float, sigma: float
) -> Data:
    return generate(stream, n, prior, (mean0, mean1), sigma)


@homework.data(seed="test")
def test_set(
    stream: Draws, test_rows: int, prior: float, mean0: float, mean1: float, sigma: float
) -> Data:
    return generate(stream, test_rows, prior, (mean0, mean1), sigma)


@homework.step
def boundary(prior: float, mean0: float, mean1: float, sigma: float) -> float:
    return (mean0 + mean1) / 2 + sigma**2 * math.log((1 - prior) / prior) / (mean1 - mean0)


# These two take the stream because class::knn settles tied votes at random.
@homework.data(after=training_set)
def training_errors(stream: Draws, training_set: Data, ks: Ks) -> Array:
    return knn_error(stream, training_set, training_set, ks)


@homework.data(after=test_set)
def test_errors(stream: Draws, training_set: Data, test_set: Data, ks: Ks) -> Array:
    return knn_error(stream, training_set, test_set, ks)


@homework.part("a", Number())
def posterior(x0: float, boundary: float, mean0: float, mean1: float, sigma: float) -> Array:
    """The chance of class 1 at x = {x0}."""
    return chance_of_one(np.array(x0), boundary, mean0, mean1, sigma)


@homework.part("b", NUMERICAL, points=2)
def bayes_boundary(boundary: float) -> float:
    """The x at which the Bayes classifier changes class."""
    return boundary


@homework.part("c", NUMERICAL, points=2)
def bayes_error(boundary: float, prior: float, mean0: float, mean1: float, sigma: float) -> float:
    """The Bayes error rate."""
    below = [NormalDist(mean, sigma).cdf(boundary) for mean in (mean0, mean1)]
    return (1 - prior) * (1 - below[0]) + prior * below[1]


@homework.part("d", Numbers("mean_x", "mean_y", of="mean"), points=0)
def training_means(training_set: Data) -> list[float]:
    """The means of x and y in the training set."""
    return [training_set.x.mean(), training_set.y.mean()]


@homework.part("e", Number())
def bayes_test_error(test_set: Data, boundary: float) -> float:
    """The Bayes classifier's error rate on the test set."""
    return float(np.mean((test_set.x > boundary) != test_set.y))


@homework.part("f", Numbers(*MODELS, of="training error"), points=3)
def knn_training_error(training_errors: Array) -> Array:
    """KNN's training error rate for each K."""
    return training_errors


@homework.part("g", Numbers(*MODELS, of="test error"), points=3)
def knn_test_error(test_errors: Array) -> Array:
    """KNN's test error rate for each K."""
    return test_errors


@homework.part("h", Choice(*KS))
def best_k(test_errors: Array) -> int:
    """The K with the lowest test error rate; the smallest, if several share it."""
    return KS[test_errors.argmin()]


homework.choice(
    "i",
    "As K grows, one of bias and variance tends to rise while the other falls. Which rises?",
    ["bias", "variance"],
    answer="bias",
    any_settings=True,
)
homework.prose(
    "j",
    "Why do training and test error disagree about K, and how near does KNN get to the Bayes rate?",
    rubric=[
        "With K = 1 each training row is its own neighbour, so a training error of 0 is no guide.",
        "A small K has low bias and high variance; a large K has more bias and less variance.",
        "No classifier beats the Bayes rate in expectation, though one may on a given test set.",
        "The claims are tied to the student's own rates in parts c and e to g.",
    ],
    points=2,
)


@homework.slip(boundary)
def priors_ignored(mean0: float, mean1: float) -> float:
    """Putting the boundary halfway between the means.

    That holds only for equally likely classes. Weight each density by its class's chance.
    """
    return (mean0 + mean1) / 2


@homework.slip(boundary)
def priors_swapped(prior: float, mean0: float, mean1: float, sigma: float) -> float:
    """Giving each class the other's prior chance."""
    return boundary(1 - prior, mean0, mean1, sigma)


@homework.slip(bayes_error)
def errors_unweighted(boundary: float, mean0: float, mean1: float, sigma: float) -> float:
    """Averaging the two classes' error rates equally.

    Weight each by its class's chance.
    """
    return bayes_error(boundary, 0.5, mean0, mean1, sigma)


@homework.slip(knn_training_error, knn_test_error)
def accuracy_for_error(errors: Array) -> Array:
    """Reporting the accuracy, as score() does.

    The error rate is the share that is wrong.
    """
    return np.asarray(1 - errors)


@homework.slip(knn_training_error, knn_test_error, credit=0.5)
def percentages(errors: Array) -> Array:
    """Reporting percentages.

    Send each rate as a share between 0 and 1.
    """
    return np.asarray(100 * errors)


@homework.figure
def estimated_chances(
    training_set: Data, ks: Ks, boundary: float, mean0: float, mean1: float, sigma: float
) -> Figure:
    grid = np.linspace(training_set.x.min(), training_set.x.max(), 300)
    votes = knn_mean(training_set, grid, ks[-3:])
    lines = {f"K = {k}": (grid, share) for k, share in zip(ks[-3:], votes, strict=True)}
    return Figure(
        "The chance of class 1, and KNN's estimates of it",
        "x",
        "chance of class 1",
        points={"training set": (training_set.x, training_set.y)},
        lines=lines | {"truth": (grid, chance_of_one(grid, boundary, mean0, mean1, sigma))},
    )


@homework.figure
def errors_by_k(training_errors: Array, test_errors: Array, ks: Ks) -> Figure:
    lines = {"training": (np.log10(ks), training_errors), "test": (np.log10(ks), test_errors)}
    return Figure("KNN's error rates", "log₁₀ K", "error rate", lines=lines)
