import numpy as np

from reference import (
    Array,
    Assignment,
    Choice,
    Data,
    Draws,
    Figure,
    Normal,
    Number,
    Numbers,
    Setting,
    Uniform,
    fit_polynomial,
    mse,
)

DEGREES = (1, 2, 3, 5, 10)
MODELS = [f"degree_{degree}" for degree in DEGREES]
Degrees = tuple[int, ...]

homework = Assignment(
    "Bias and variance",
    seeds={"train": 211, "test": 213},
    settings={
        "n": Setting(25, "training sets of n = {} rows"),
        "sigma": 0.6,
        "frequency": Setting(5, "the curve sin({}x)"),
        "x0": Setting(0.35, "the point x₀ = {}"),
        "replications": Setting(300, "a loop of {} replications"),
        "degrees": DEGREES,
    },
)


def f(x: Array | float, frequency: float) -> Array:
    return np.asarray(np.sin(frequency * x))


@homework.data(seed="train", repeat="replications")
def training_sets(stream: Draws, n: int, sigma: float, frequency: float) -> Data:
    noise = stream.draw(Normal(n, sd=sigma), "noise")
    x = np.linspace(0, 1, n)
    return Data(np.broadcast_to(x, noise.shape), f(x, frequency) + noise)


@homework.data(seed="test")
def new_responses(
    stream: Draws, replications: int, sigma: float, frequency: float, x0: float
) -> Array:
    return np.asarray(f(x0, frequency) + stream.draw(Normal(replications, sd=sigma), "noise"))


@homework.step
def predictions(training_sets: Data, x0: float, degrees: Degrees) -> Array:
    """A row for each degree, and a column for each replication."""
    fits = fit_polynomial(training_sets, max(degrees)).predictions(np.array([x0]))
    return np.array([fits[degree].ravel() for degree in degrees])


@homework.step
def squared_biases(predictions: Array, frequency: float, x0: float) -> Array:
    return np.asarray((predictions.mean(axis=1) - f(x0, frequency)) ** 2)


@homework.step
def variances(predictions: Array) -> Array:
    return np.asarray(predictions.var(axis=1))


@homework.step
def expected_errors(squared_biases: Array, variances: Array, sigma: float) -> Array:
    return np.asarray(squared_biases + variances + sigma**2)


@homework.part("a", Number(), points=0)
def true_value(frequency: float, x0: float) -> Array:
    """The true f({x0})."""
    return f(x0, frequency)


@homework.part("b", Numbers(*MODELS, of="mean prediction", mean_of_rows=True), points=0)
def mean_prediction(predictions: Array) -> Array:
    """Each degree's mean prediction at x₀ over the {replications} replications."""
    return np.asarray(predictions.mean(axis=1))


@homework.part("c", Numbers(*MODELS, of="squared bias"), points=3)
def squared_bias(squared_biases: Array) -> Array:
    """Each degree's squared bias at x₀."""
    return squared_biases


@homework.part("d", Numbers(*MODELS, of="variance"), points=3)
def variance(variances: Array) -> Array:
    """The variance of each degree's predictions at x₀."""
    return variances


@homework.part("e", Number())
def noise(new_responses: Array, frequency: float, x0: float) -> Array:
    """The mean squared distance of the new responses from f(x₀)."""
    return mse(new_responses, f(x0, frequency))


@homework.part("f", Numbers(*MODELS, of="expected total MSE"), points=2)
def expected_test_mse(expected_errors: Array) -> Array:
    """Each degree's squared bias + variance + σ²."""
    return expected_errors


@homework.part("g", Numbers(*MODELS, of="simulated MSE"), points=2)
def simulated_test_mse(predictions: Array, new_responses: Array) -> Array:
    """Each degree's mean squared error in predicting the new responses."""
    return mse(new_responses, predictions)


@homework.part("h", Choice(*DEGREES))
def best_degree(expected_errors: Array) -> int:
    """The degree at the bottom of the U-curve of part f."""
    return DEGREES[expected_errors.argmin()]


@homework.part("i", Number())
def floor(sigma: float) -> float:
    """The expected test MSE that no method can beat."""
    return sigma**2


homework.choice(
    "j",
    "What does a parametric form that is too simple for the true f do?",
    ["underfits", "overfits"],
    answer="underfits",
    any_settings=True,
)
homework.choice(
    "k",
    "Which part of the line's error shrinks towards zero as the training set grows?",
    ["bias", "variance", "noise"],
    answer="variance",
    any_settings=True,
)
homework.prose(
    "l",
    "Why is the curve U-shaped, and why are parts f and g close but not equal?",
    rubric=[
        "Squared bias tends to fall as the degree rises, while variance rises.",
        "The best degree balances the two, and no degree's expected MSE is below Var(ε).",
        "The sum is exact in expectation; g also holds the chance error of the new responses.",
        "The claims are tied to the student's own numbers in parts c to g.",
    ],
    points=2,
)


@homework.slip(training_sets)
def random_x(stream: Draws, n: int, sigma: float, frequency: float) -> Data:
    """Drawing x at random for each training set.

    Here x is evenly spaced and never changes; only the noise is drawn anew.
    """
    x, noise = stream.in_order(x=Uniform(n), noise=Normal(n, sd=sigma))
    return Data(x, f(x, frequency) + noise)


@homework.slip(variances, credit=0.5)
def sample_variance(predictions: Array) -> Array:
    """Dividing the variance by one less than the number of replications, as var() does.

    The decomposition needs mean((p - mean(p))^2).
    """
    return np.asarray(predictions.var(axis=1, ddof=1))


@homework.slip(squared_biases)
def squared_before_averaging(predictions: Array, frequency: float, x0: float) -> Array:
    """Squaring each prediction's error before averaging.

    That is squared bias plus variance. Average the predictions first, then subtract f(x₀).
    """
    return mse(predictions, f(x0, frequency))


@homework.slip(squared_biases)
def bias_not_squared(predictions: Array, frequency: float, x0: float) -> Array:
    """Leaving the bias unsquared."""
    return np.asarray(predictions.mean(axis=1) - f(x0, frequency))


@homework.slip(expected_errors)
def noise_left_out(squared_biases: Array, variances: Array) -> Array:
    """Adding squared bias and variance alone.

    A new response also brings its own noise, σ².
    """
    return np.asarray(squared_biases + variances)


@homework.slip(expected_errors)
def sigma_not_squared(squared_biases: Array, variances: Array, sigma: float) -> Array:
    """Adding σ instead of σ²."""
    return np.asarray(squared_biases + variances + sigma)


@homework.slip(expected_errors, credit=0.5)
def simulated_noise(
    squared_biases: Array, variances: Array, new_responses: Array, frequency: float, x0: float
) -> Array:
    """Adding the simulated noise of part e.

    The expected test MSE takes σ² itself.
    """
    return np.asarray(squared_biases + variances + noise(new_responses, frequency, x0))


@homework.figure
def u_curve(squared_biases: Array, variances: Array, sigma: float, degrees: Degrees) -> Figure:
    terms = {
        "squared bias": squared_biases,
        "variance": variances,
        "Var(ε)": np.full(len(degrees), sigma**2),
        "expected test MSE": expected_errors(squared_biases, variances, sigma),
    }
    lines = {name: (np.array(degrees), values) for name, values in terms.items()}
    return Figure("The expected test MSE at x₀, and its parts", "degree", "error", lines=lines)


@homework.figure
def spread_of_predictions(predictions: Array, degrees: Degrees) -> Figure:
    densities = {f"degree {d}": row for d, row in zip(degrees, predictions, strict=True)}
    return Figure("Predictions at x₀", "prediction", "density", densities=densities)
