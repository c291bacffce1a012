import numpy as np

from reference import (
    Array,
    Assignment,
    Counts,
    Data,
    Draws,
    Figure,
    Normal,
    Number,
    Numbers,
    Setting,
    count_wins,
    fit_polynomial,
    mae,
    mse,
    polynomial,
    polynomial_mse,
)

homework = Assignment(
    "Evaluating a regression model",
    seeds={"train": 611, "test": 612, "replication": 613},
    settings={
        "n": Setting(100, "a training set of n = {} rows"),
        "sigma": 3,
        "test_rows": Setting(10_000, "a test set of {} rows"),
        "replications": Setting(100, "a loop of {} replications"),
        "coefficients": (-1, 0.5, 0.2),
    },
)

MODELS = ("linear", "quadratic", "cubic")
DEGREES = (1, 2, 3)
Coefficients = tuple[float, ...]


def generate(stream: Draws, rows: int, sigma: float, coefficients: Coefficients) -> Data:
    x, noise = stream.in_any_order(x=Normal(rows), noise=Normal(rows, sd=sigma))
    return Data(x, polynomial(x, coefficients) + noise)


@homework.data(seed="train")
def training_set(stream: Draws, n: int, sigma: float, coefficients: Coefficients) -> Data:
    return generate(stream, n, sigma, coefficients)


@homework.data(seed="test")
def test_set(stream: Draws, test_rows: int, sigma: float, coefficients: Coefficients) -> Data:
    return generate(stream, test_rows, sigma, coefficients)


@homework.data(seed="replication", repeat="replications")
def replicated_training_sets(
    stream: Draws, n: int, sigma: float, coefficients: Coefficients
) -> Data:
    return generate(stream, n, sigma, coefficients)


@homework.step
def table_of_errors(replicated_training_sets: Data, test_set: Data) -> Array:
    return polynomial_mse(replicated_training_sets, test_set, DEGREES)


@homework.part("a", Number(), points=0)
def true_function(coefficients: Coefficients) -> Array:
    """The true f(2)."""
    return polynomial(2, coefficients)


homework.file(
    "a_code",
    "Your code for f and for the function that generates a data set.",
    rubric=[
        "f is the function in the handout.",
        "The generator takes the number of rows and σ, and uses σ as a standard deviation.",
        "It returns x and y together, and sets no seed of its own.",
    ],
    points=0,
)


@homework.part("b", Numbers("mean_x", "mean_y", of="mean"), points=0)
def training_means(training_set: Data) -> list[float]:
    """The means of x and y in the training set."""
    return [training_set.x.mean(), training_set.y.mean()]


@homework.figure
def training_scatter(training_set: Data, coefficients: Coefficients) -> Figure:
    grid = np.linspace(training_set.x.min(), training_set.x.max(), 200)
    return Figure(
        "The training set and the true f",
        "x",
        "y",
        points={"training set": (training_set.x, training_set.y)},
        lines={"true f": (grid, polynomial(grid, coefficients))},
    )


homework.plot(
    "b_plot",
    "Your plot of the training set with the true f.",
    rubric=["The training set is a scatter plot of y against x.", "The true f is drawn over it."],
    points=0,
    figure=training_scatter,
)


@homework.part("c", Numbers(*MODELS, of="training MSE"), points=0)
def training_mse(training_set: Data) -> Array:
    """The training MSE of each model."""
    return polynomial_mse(training_set, training_set, DEGREES)


@homework.figure
def fitted_curves(training_set: Data, coefficients: Coefficients) -> Figure:
    grid = np.linspace(training_set.x.min(), training_set.x.max(), 200)
    fits = fit_polynomial(training_set, max(DEGREES)).predictions(grid)
    lines = {model: (grid, fits[degree]) for model, degree in zip(MODELS, DEGREES, strict=True)}
    return Figure(
        "The training set, the three fits and the true f",
        "x",
        "y",
        points={"training set": (training_set.x, training_set.y)},
        lines=lines | {"true f": (grid, polynomial(grid, coefficients))},
    )


homework.plot(
    "c_plot",
    "Your plot of the three fitted models with the true f.",
    rubric=[
        "The three fitted curves are drawn over the training set.",
        "The true f is drawn too.",
        "A legend or labels tell the curves apart.",
    ],
    points=0,
    figure=fitted_curves,
)


@homework.part("d", Numbers(*MODELS, of="test MSE"), points=3)
def test_mse(training_set: Data, test_set: Data) -> Array:
    """The test MSE of each model."""
    return polynomial_mse(training_set, test_set, DEGREES)


@homework.part("e", Number(), points=1)
def optimal_mse(test_set: Data, coefficients: Coefficients) -> Array:
    """The test MSE of the true f."""
    return mse(test_set.y, polynomial(test_set.x, coefficients))


@homework.part("f", Numbers(*MODELS, of="mean test MSE", mean_of_rows=True), points=2)
def mean_test_mse(table_of_errors: Array) -> Array:
    """Each model's mean test MSE over the {replications} replications."""
    return np.asarray(table_of_errors.mean(axis=0))


@homework.figure
def replicated_errors(table_of_errors: Array) -> Figure:
    densities = dict(zip(MODELS, table_of_errors.T, strict=True))
    return Figure("Test MSE over the replications", "test MSE", "density", densities=densities)


homework.plot(
    "f_plot",
    "Your plot of the distribution of each model's test MSE.",
    rubric=[
        "The distribution of the test MSE is shown for each of the three models.",
        "The models are labelled, and share a scale.",
    ],
    points=0,
    figure=replicated_errors,
)


def wins(table_of_errors: Array) -> Array:
    """How often each model has the lowest test MSE, with n = {n} and σ = {sigma}."""
    return count_wins(table_of_errors)


homework.part("g", Counts(*MODELS), points=2)(wins)
homework.part("h", Counts(*MODELS), points=0, n=50, sigma=1)(wins)
homework.file(
    "h_code",
    "Your code for the function that runs the simulation.",
    rubric=[
        "The function takes n, σ and a test set, and uses no global value in their place.",
        "It sets the seed once, before the replications.",
        "It returns how often each model wins.",
    ],
    points=0,
)
homework.part("i", Counts(*MODELS), points=2, sigma=2)(wins)
homework.part("j", Counts(*MODELS), points=2, n=300, sigma=4)(wins)

homework.prose(
    "k",
    "How do σ and n change the winner, and why doesn't the true form always win?",
    rubric=[
        "More noise favours the simpler model, because the flexible fits vary more.",
        "More rows lower the variance of every fit, so the linear model's bias counts for more.",
        "The quadratic is unbiased, but on one sample its variance can exceed the line's bias.",
        "The claims are tied to the student's own counts in parts g, i and j.",
    ],
    points=2,
)


@homework.slip(training_mse, test_mse, table_of_errors)
def powers_without_i(train: Data, test: Data | None = None) -> Array:
    """Writing y ~ x + x^2 without I().

    In a formula, x^2 is just x, so all three models are the same line. Write I(x^2) or poly(x, 2).
    """
    return polynomial_mse(train, test or train, (1, 1, 1))


@homework.slip(test_mse, table_of_errors)
def highest_power_alone(train: Data, test: Data) -> Array:
    """Leaving the lower powers out of the formulas, as in y ~ I(x^2).

    Each model needs every power up to its degree.
    """
    errors = [
        polynomial_mse(Data(power(train.x, d), train.y), Data(power(test.x, d), test.y), [1])
        for d in DEGREES
    ]
    return np.concatenate(errors, axis=-1)


def power(x: Array, degree: int) -> Array:
    return x if degree == 1 else x * power(x, degree - 1)


@homework.slip(test_mse, table_of_errors)
def predict_without_newdata(train: Data, test: Data) -> Array:
    """Calling predict() without newdata.

    It then returns the fitted values, which R recycles against the test set. Pass
    newdata = a data frame whose column has the same name as in the formula.
    """
    recycled = np.arange(len(test)) % len(train)
    uses = np.bincount(recycled, minlength=len(train))
    totals = np.bincount(recycled, test.y, minlength=len(train))
    fitted = fit_polynomial(train, max(DEGREES)).predictions(train.x)
    squares = [test.y @ test.y - 2 * fitted[d] @ totals + fitted[d] ** 2 @ uses for d in DEGREES]
    return np.asarray(np.stack(squares, axis=-1) / len(test))


@homework.slip(test_mse, table_of_errors)
def scored_against_f(train: Data, test: Data, coefficients: Coefficients) -> Array:
    """Comparing the predictions with the true f(x) instead of y.

    The test MSE compares them with the noisy responses.
    """
    return polynomial_mse(train, Data(test.x, polynomial(test.x, coefficients)), DEGREES)


@homework.slip(test_mse)
def absolute_errors(train: Data, test: Data) -> list[Array]:
    """Averaging absolute errors instead of squared ones."""
    return [mae(test.y, fit_polynomial(train, degree).predict(test.x)) for degree in DEGREES]


@homework.slip(test_mse, table_of_errors)
def squared_mean(train: Data, test: Data) -> Array:
    """Squaring after averaging, as in mean(y - yhat)^2.

    Square each error first: mean((y - yhat)^2).
    """
    # Adding 1 to y adds 1 and twice the mean error to the MSE, with no prediction made.
    raised = polynomial_mse(train, Data(test.x, test.y + 1), DEGREES)
    return np.asarray(((raised - polynomial_mse(train, test, DEGREES) - 1) / 2) ** 2)


@homework.slip(training_mse)
def residual_variance(train: Data) -> Array:
    """Reporting summary(fit)$sigma^2.

    That divides by the residual degrees of freedom; the MSE divides by n.
    """
    return np.asarray(training_mse(train) * len(train) / (len(train) - np.array(DEGREES) - 1))


@homework.slip(optimal_mse)
def variance_of_y(test: Data) -> float:
    """Taking var(y), the variance of the test set's responses.

    That includes the variation that f explains. Average the squares of y - f(x).
    """
    return float(test.y.var(ddof=1))


@homework.slip(optimal_mse, credit=0.5)
def noise_variance(sigma: float) -> float:
    """Taking σ² itself.

    That is the optimum in theory, but the question asks for the value on this test set.
    """
    return sigma**2


@homework.slip(mean_test_mse)
def median_for_mean(errors: Array) -> Array:
    """Taking the median of the replications instead of the mean."""
    return np.asarray(np.median(errors, axis=0))


@homework.slip(wins)
def highest_wins(errors: Array) -> Array:
    """Counting the highest MSE as the winner.

    Use which.min or argmin.
    """
    return count_wins(-errors)
