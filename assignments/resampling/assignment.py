from functools import partial

import numpy as np

from reference import (
    Array,
    Assignment,
    Choice,
    Criteria,
    Data,
    Draws,
    Figure,
    Folds,
    Normal,
    Number,
    Numbers,
    Setting,
    Split,
    bootstrap,
    consecutive_folds,
    cross_validate,
    fit_line,
    information_criteria,
    knn_error,
    most_correlated,
    polynomial,
    polynomial_loocv,
    polynomial_mse,
    split,
)

FEW_FOLDS, MANY_FOLDS = 5, 10

homework = Assignment(
    "Cross-validation and the bootstrap",
    seeds={"data": 351, "split": 363, "folds": 364, "bootstrap": 365, "noise": 366},
    settings={
        "n": Setting(200, "a data set of n = {} rows"),
        "sigma": 2.8,
        "coefficients": (3, 2, -1.5),
        "training_share": Setting(0.5, "a training share of {}"),
        "k": Setting(FEW_FOLDS, "cross-validation with {} folds"),
        "resamples": Setting(1000, "a bootstrap of {} samples"),
        "small_n": Setting(5, "a bootstrap sample of {} rows"),
        "noise_rows": Setting(50, "{} rows of noise"),
        "predictors": Setting(5000, "{} noise predictors"),
        "picked": Setting(100, "picking {} predictors"),
        "blocks": Setting(5, "cross-validation with {} blocks"),
    },
)

MODELS = ("linear", "quadratic", "cubic", "quartic")
DEGREES = (1, 2, 3, 4)
QUADRATIC = DEGREES.index(2)


@homework.data(seed="data")
def data_set(stream: Draws, n: int, sigma: float, coefficients: tuple[float, ...]) -> Data:
    x, noise = stream.in_order(x=Normal(n), noise=Normal(n, sd=sigma))
    return Data(x, polynomial(x, coefficients) + noise)


@homework.data(seed="split")
def validation_split(stream: Draws, data_set: Data, training_share: float) -> Split:
    return split(stream, data_set, training_share)


@homework.data(seed="folds")
def folds(stream: Draws, data_set: Data, k: int) -> Array:
    return stream.draw(Folds(len(data_set), k), "the folds")


@homework.step
def k_fold_errors(data_set: Data, folds: Array) -> Array:
    if folds.ndim == 2:  # A slip below gives each model its own row of folds.
        return np.diag([k_fold_errors(data_set, own) for own in folds])
    return cross_validate(data_set, folds, partial(polynomial_mse, degrees=DEGREES))


@homework.step
def criteria(data_set: Data) -> Criteria:
    return information_criteria(data_set, polynomial_mse(data_set, data_set, DEGREES), DEGREES)


@homework.data(seed="bootstrap", repeat="resamples")
def bootstrap_samples(stream: Draws, data_set: Data) -> Data:
    return bootstrap(stream, data_set)


@homework.step
def bootstrap_slopes(bootstrap_samples: Data) -> Array:
    return fit_line(bootstrap_samples).slope


@homework.data(seed="noise")
def noise_set(stream: Draws, noise_rows: int, predictors: int) -> Data:
    x = stream.matrix(Normal(noise_rows * predictors), noise_rows, "the predictors")
    return Data(x, np.arange(noise_rows) % 2)


# This takes the stream because class::knn settles tied votes at random.
@homework.data(after=noise_set)
def screening_errors(stream: Draws, noise_set: Data, picked: int, blocks: int) -> list[Array]:
    error = partial(knn_error, stream, ks=[1])

    def screen_and_score(train: Data, test: Data) -> Array:
        kept = most_correlated(train, picked)
        return error(train.columns(kept), test.columns(kept))

    block = consecutive_folds(len(noise_set), blocks)
    screened_set = noise_set.columns(most_correlated(noise_set, picked))
    return [
        cross_validate(screened_set, block, error),
        cross_validate(noise_set, block, screen_and_score),
    ]


@homework.part("a", Numbers("mean_x", "mean_y", of="mean"), points=0)
def means(data_set: Data) -> list[float]:
    """The means of x and y."""
    return [data_set.x.mean(), data_set.y.mean()]


@homework.part("b", Numbers(*MODELS, of="validation MSE"), points=2)
def validation_mse(validation_split: Split) -> Array:
    """Each model's MSE on the rows held out."""
    return polynomial_mse(validation_split.train, validation_split.test, DEGREES)


@homework.part("c", Numbers(*MODELS, of="LOOCV MSE"), points=2)
def loocv_mse(data_set: Data) -> Array:
    """Each model's leave-one-out MSE."""
    return polynomial_loocv(data_set, DEGREES)


def k_fold_mse(k_fold_errors: Array) -> Array:
    """Each model's {k}-fold cross-validated MSE."""
    return k_fold_errors


homework.part("d", Numbers(*MODELS, of=f"{FEW_FOLDS}-fold CV MSE"), points=2)(k_fold_mse)
homework.part("e", Numbers(*MODELS, of=f"{MANY_FOLDS}-fold CV MSE"), points=2, k=MANY_FOLDS)(
    k_fold_mse
)


@homework.part("f", Numbers("adjusted_r2", "cp", "aic", "bic"), points=2)
def quadratic_criteria(criteria: Criteria) -> list[float]:
    """The quadratic model's adjusted R², Cp, AIC and BIC."""
    return [criterion[QUADRATIC] for criterion in criteria]


@homework.part("g", Choice(*MODELS))
def best_by_bic(criteria: Criteria) -> str:
    """The model that BIC prefers."""
    return MODELS[criteria.bic.argmin()]


@homework.part("h", Number(), points=2)
def standard_error(bootstrap_slopes: Array) -> float:
    """The bootstrap standard error of the linear model's slope."""
    return float(bootstrap_slopes.std(ddof=1))


@homework.part("i", Number())
def chance_of_inclusion(small_n: int) -> float:
    """The chance that a given row is in a bootstrap sample, when n = {small_n}."""
    return 1 - (1 - 1 / small_n) ** small_n


@homework.part("j", Numbers("before", "inside", of="error rate"), points=2)
def screened_error(screening_errors: list[Array]) -> list[Array]:
    """The CV error rate with the predictors picked before the folds, and inside each."""
    return screening_errors


homework.choice(
    "k",
    "Why is a time series resampled in blocks, and not row by row?",
    ["speed", "dependence", "normality", "outliers"],
    answer="dependence",
    any_settings=True,
)
homework.prose(
    "l",
    "Which error rate in part j can be trusted, and why is the other so far from it?",
    rubric=[
        "The classes are unrelated to the predictors, so any classifier's true error rate is 0.5.",
        "Picking on all the rows lets the held-out classes shape the model, which flatters it.",
        "Every step that looks at the response must be redone inside each fold.",
        "The claims are tied to the student's own rates in part j.",
    ],
    points=2,
)


@homework.slip(folds)
def new_folds_for_each_model(stream: Draws, data: Data, k: int) -> Array:
    """Drawing new folds for each model.

    Set the seed again before each call to cv.glm, so that all the models meet the same folds.
    """
    return np.array([folds(stream, data, k) for _ in MODELS])


@homework.slip(folds)
def folds_not_shuffled(stream: Draws, data: Data, k: int) -> Array:
    """Cutting the rows into folds without shuffling them.

    In scikit-learn, pass KFold(shuffle=True, random_state=...) as cv, not a number.
    """
    return consecutive_folds(len(data), k)


@homework.slip(loocv_mse, k_fold_mse, credit=0.5)
def negated_score(source: Data | Array) -> Array:
    """Keeping the minus sign of scikit-learn's neg_mean_squared_error."""
    return -(loocv_mse(source) if isinstance(source, Data) else source)


@homework.slip(criteria, credit=0.75)
def sigma_not_counted(data: Data) -> Criteria:
    """Leaving σ out of the count of parameters in AIC and BIC, as statsmodels does.

    Use the handout's formulas, which count d + 2.
    """
    right = criteria(data)
    return right._replace(aic=right.aic - 2, bic=right.bic - np.log(len(data)))


@homework.slip(standard_error, credit=0.5)
def divided_by_b(slopes: Array) -> float:
    """Dividing by the number of samples, as numpy.std does.

    Pass ddof=1.
    """
    return float(slopes.std())


@homework.slip(standard_error)
def standard_error_of_the_mean(slopes: Array) -> float:
    """Dividing the slopes' standard deviation by the root of their number.

    Their standard deviation is itself the standard error.
    """
    return float(standard_error(slopes) / np.sqrt(len(slopes)))


@homework.slip(chance_of_inclusion)
def chance_of_exclusion(small_n: int) -> float:
    """Giving the chance that the row is left out."""
    return 1 - chance_of_inclusion(small_n)


@homework.figure
def estimates_of_error(data_set: Data, validation_split: Split, k_fold_errors: Array) -> Figure:
    errors = {
        "training": polynomial_mse(data_set, data_set, DEGREES),
        "validation set": validation_mse(validation_split),
        "LOOCV": loocv_mse(data_set),
        "k-fold": k_fold_errors,
    }
    lines = {name: (np.array(DEGREES), error) for name, error in errors.items()}
    return Figure("Estimates of the test MSE", "degree", "MSE", lines=lines)


@homework.figure
def spread_of_slopes(bootstrap_slopes: Array) -> Figure:
    return Figure(
        "The bootstrap's slopes", "slope", "density", densities={"slope": bootstrap_slopes}
    )
