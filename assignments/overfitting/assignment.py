import numpy as np

from reference import (
    Array,
    Assignment,
    Choice,
    Data,
    Draws,
    Figure,
    Normal,
    Numbers,
    Setting,
    Split,
    Uniform,
    fit_line,
    fit_polynomial,
    mae,
    mse,
    polynomial,
    split,
)

DEGREES = (1, 5, 15)
MODELS = [f"degree_{degree}" for degree in DEGREES]
Degrees = tuple[int, ...]
Residuals = dict[str, Array]  # On the training and test sets, with a row for each degree.

homework = Assignment(
    "Fitting and overfitting",
    seeds={"line": 146, "curve": 147, "split": 148},
    settings={
        "line_rows": Setting(100, "a sample of {} rows for the line"),
        "line_sigma": Setting(0.25, "noise with σ = {} around the line"),
        "coefficients": (1, 2),
        "n": Setting(50, "a sample of {} points on the curve"),
        "sigma": Setting(0.3, "noise with σ = {} around the curve"),
        "amplitude": Setting(1.5, "a sine wave of amplitude {}"),
        "training_share": Setting(0.7, "a training share of {}"),
        "degrees": DEGREES,
    },
)


def f(x: Array, amplitude: float) -> Array:
    wave: Array = np.sin(2 * np.pi * x)
    return amplitude * wave


@homework.data(seed="line")
def line_sample(
    stream: Draws, line_rows: int, line_sigma: float, coefficients: tuple[float, ...]
) -> Data:
    x, noise = stream.in_any_order(x=Uniform(line_rows), noise=Normal(line_rows, sd=line_sigma))
    return Data(x, polynomial(x, coefficients) + noise)


@homework.data(seed="curve")
def curve_sample(stream: Draws, n: int, sigma: float, amplitude: float) -> Data:
    x, noise = stream.in_any_order(x=Uniform(n), noise=Normal(n, sd=sigma))
    return Data(x, f(x, amplitude) + noise)


@homework.data(seed="split")
def train_test_split(stream: Draws, curve_sample: Data, training_share: float) -> Split:
    return split(stream, curve_sample, training_share)


def residuals_of(fitted_to: Data, sets: Split, degrees: Degrees) -> Residuals:
    x, y = np.concatenate([rows.x for rows in sets]), np.concatenate([rows.y for rows in sets])
    predictions = fit_polynomial(fitted_to, max(degrees)).predictions(x)
    errors = np.array([y - predictions[degree] for degree in degrees])
    return {"training": errors[:, : len(sets.train)], "test": errors[:, len(sets.train) :]}


@homework.step
def residuals(train_test_split: Split, degrees: Degrees) -> Residuals:
    return residuals_of(train_test_split.train, train_test_split, degrees)


@homework.step
def training_errors(residuals: Residuals) -> Array:
    return mse(residuals["training"], 0)


@homework.step
def test_errors(residuals: Residuals) -> Array:
    return mse(residuals["test"], 0)


@homework.part("a", Numbers("intercept", "slope", of="estimate"), points=2)
def estimates(line_sample: Data) -> tuple[Array, Array]:
    """The least-squares intercept and slope."""
    return fit_line(line_sample)


@homework.part("b", Numbers("mean_all", "mean_train", of="mean"), points=0)
def response_means(curve_sample: Data, train_test_split: Split) -> list[float]:
    """The mean of y over all {n} points, and over the training set."""
    return [curve_sample.y.mean(), train_test_split.train.y.mean()]


@homework.part("c", Numbers(*MODELS, of="training MSE"), points=3)
def training_mse(training_errors: Array) -> Array:
    """The training MSE of each degree."""
    return training_errors


@homework.part("d", Numbers(*MODELS, of="test MSE"), points=3)
def test_mse(test_errors: Array) -> Array:
    """The test MSE of each degree."""
    return test_errors


@homework.part("e", Numbers(*MODELS, of="test MAE"), points=3)
def test_mae(residuals: Residuals) -> Array:
    """The test MAE of each degree."""
    return mae(residuals["test"], 0)


@homework.part("f", Choice(*DEGREES))
def training_winner(training_errors: Array) -> int:
    """The degree with the lowest training MSE."""
    return DEGREES[training_errors.argmin()]


@homework.part("g", Choice(*DEGREES))
def test_winner(test_errors: Array) -> int:
    """The degree with the lowest test MSE."""
    return DEGREES[test_errors.argmin()]


homework.choice(
    "h",
    "A health board asks which habits raise blood pressure, and by how much. What is its goal?",
    ["prediction", "inference"],
    answer="inference",
    any_settings=True,
)
homework.choice(
    "i",
    "You assume that f is a cubic, and estimate its four coefficients. What sort of method is it?",
    ["parametric", "nonparametric"],
    answer="parametric",
    any_settings=True,
)
homework.choice(
    "j",
    "A shop groups its customers by what they buy, with no labels given. What sort of learning?",
    ["supervised", "unsupervised"],
    answer="unsupervised",
    any_settings=True,
)
homework.choice(
    "k",
    "A post office reads each handwritten digit of a postcode. What sort of problem is it?",
    ["regression", "classification"],
    answer="classification",
    any_settings=True,
)
homework.choice(
    "l",
    "Even the true f mispredicts new points on the curve. What sort of error is that?",
    ["reducible", "irreducible"],
    answer="irreducible",
    any_settings=True,
)
homework.prose(
    "m",
    "Why can't training error choose the degree, and what goes wrong at each end of the range?",
    rubric=[
        "Training error is measured on the data that were fitted, so it never rises with degree.",
        "The line is too simple for the curve: it underfits, and errs on both sets.",
        "The highest degree follows the noise, and swings wildly where training points are few.",
        "The claims are tied to the student's own errors in parts c to e.",
    ],
    points=2,
)


@homework.slip(estimates)
def x_on_y(sample: Data) -> tuple[Array, Array]:
    """Regressing x on y.

    The response comes first in lm(y ~ x), and second in polyfit(x, y, 1).
    """
    return fit_line(Data(sample.y, sample.x))


@homework.slip(train_test_split)
def first_rows(stream: Draws, sample: Data, share: float) -> Split:
    """Training on the first rows, with no random split.

    Pick the training rows with sample() or train_test_split().
    """
    rows = round(share * len(sample))
    return Split(sample[:rows], sample[rows:])


@homework.slip(train_test_split)
def default_test_size(stream: Draws, sample: Data) -> Split:
    """Holding out a quarter of the rows, as train_test_split does when test_size is left out."""
    return split(stream, sample, (len(sample) * 3 // 4) / len(sample))


@homework.slip(residuals)
def fitted_to_every_row(sets: Split, degrees: Degrees, curve_sample: Data) -> Residuals:
    """Fitting to all the points, the test rows among them.

    Fit to the training rows alone, or the test set is no longer new to the model.
    """
    return residuals_of(curve_sample, sets, degrees)


@homework.slip(test_mae)
def median_absolute_error(residuals: Residuals) -> Array:
    """Taking the median of the absolute errors.

    The MAE is their mean.
    """
    return np.asarray(np.median(np.abs(residuals["test"]), axis=1))


@homework.figure
def fitted_curves(train_test_split: Split, degrees: Degrees, amplitude: float) -> Figure:
    train, test = train_test_split
    grid = np.linspace(train.x.min(), train.x.max(), 300)
    fits = fit_polynomial(train, max(degrees)).predictions(grid)
    limit = 2 * np.abs(train.y).max()  # One wild swing would flatten everything else.
    lines = {f"degree {d}": (grid, fits[d].clip(-limit, limit)) for d in degrees}
    return Figure(
        "The fits and the true f",
        "x",
        "y",
        points={"training set": (train.x, train.y), "test set": (test.x, test.y)},
        lines=lines | {"true f": (grid, f(grid, amplitude))},
    )


@homework.figure
def errors_by_degree(train_test_split: Split, degrees: Degrees) -> Figure:
    every = tuple(range(1, max(degrees) + 1))
    errors = residuals(train_test_split, every).items()
    lines = {name: (np.array(every), np.log10(mse(error, 0))) for name, error in errors}
    return Figure("Training and test error by degree", "degree", "log₁₀ MSE", lines=lines)
