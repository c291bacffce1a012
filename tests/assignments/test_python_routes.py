"""Each handout, solved in plain NumPy and scikit-learn without importing `reference`."""

import numpy as np
import pytest
from numpy.polynomial import Polynomial
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline


def solve_hw1(create_rng, seeds):
    def generate_data(rng, rows, sigma):
        x = rng.normal(size=rows)
        return x, -1 + 0.5 * x + 0.2 * x**2 + rng.normal(0, sigma, rows)

    def compute_errors(train, test):
        fits = [np.polyfit(*train, degree) for degree in (1, 2, 3)]
        return [np.mean((test[1] - np.polyval(fit, test[0])) ** 2) for fit in fits]

    def simulate_errors(n, sigma):
        test, rng = (
            generate_data(create_rng(seeds["test"]), 10_000, sigma),
            create_rng(seeds["replication"]),
        )
        return np.array([compute_errors(generate_data(rng, n, sigma), test) for _ in range(100)])

    def count_wins(n, sigma):
        counts = np.bincount(simulate_errors(n, sigma).argmin(axis=1), minlength=3).tolist()
        return dict(zip(["linear", "quadratic", "cubic"], counts, strict=True))

    train = generate_data(create_rng(seeds["train"]), 100, 3)
    x, y = generate_data(create_rng(seeds["test"]), 10_000, 3)
    return {
        "a": 0.8,
        "b": np.mean(train, axis=1),
        "c": compute_errors(train, train),
        "d": compute_errors(train, (x, y)),
        "e": np.mean((y - (-1 + 0.5 * x + 0.2 * x**2)) ** 2),
        "f": simulate_errors(100, 3).mean(axis=0),
        "g": count_wins(100, 3),
        "h": count_wins(50, 1),
        "i": count_wins(100, 2),
        "j": count_wins(300, 4),
    }


def solve_overfitting(create_rng, seeds):
    rng = create_rng(seeds["line"])
    x = rng.uniform(size=100)
    line = LinearRegression().fit(x[:, None], 1 + 2 * x + rng.normal(0, 0.25, 100))
    rng = create_rng(seeds["curve"])
    x = rng.uniform(size=50)
    y = 1.5 * np.sin(2 * np.pi * x) + rng.normal(0, 0.3, 50)
    x_train, x_test, y_train, y_test = train_test_split(
        x, y, test_size=0.3, random_state=seeds["split"]
    )
    fits = {degree: Polynomial.fit(x_train, y_train, degree) for degree in (1, 5, 15)}
    training = {d: mean_squared_error(y_train, fit(x_train)) for d, fit in fits.items()}
    test = {d: mean_squared_error(y_test, fit(x_test)) for d, fit in fits.items()}
    return {
        "a": [line.intercept_, line.coef_[0]],
        "b": [y.mean(), y_train.mean()],
        "c": training,
        "d": test,
        "e": {d: mean_absolute_error(y_test, fit(x_test)) for d, fit in fits.items()},
        "f": min(training, key=training.get),
        "g": min(test, key=test.get),
    }


def solve_bias_variance(create_rng, seeds):
    rng, x, truth = create_rng(seeds["train"]), np.linspace(0, 1, 25), np.sin(5 * 0.35)
    degrees = (1, 2, 3, 5, 10)
    responses = [np.sin(5 * x) + rng.normal(0, 0.6, 25) for _ in range(300)]
    predictions = np.array([[Polynomial.fit(x, y, d)(0.35) for d in degrees] for y in responses])
    y0 = create_rng(seeds["test"]).normal(truth, 0.6, 300)
    squared_bias = (predictions.mean(axis=0) - truth) ** 2
    expected = squared_bias + predictions.var(axis=0) + 0.36
    return {
        "a": truth,
        "b": predictions.mean(axis=0),
        "c": squared_bias,
        "d": predictions.var(axis=0),
        "e": np.mean((y0 - truth) ** 2),
        "f": expected,
        "g": np.mean((y0[:, None] - predictions) ** 2, axis=0),
        "h": degrees[expected.argmin()],
        "i": 0.36,
    }


def solve_classification(create_rng, seeds):
    def generate_data(rng, rows):
        y = rng.binomial(1, 0.35, rows)
        return rng.normal(np.where(y == 1, 1.5, -1), 1.25)[:, None], y

    def compute_posterior(x):
        joint_density = 0.35 * norm.pdf(x, 1.5, 1.25)
        return joint_density / (joint_density + 0.65 * norm.pdf(x, -1, 1.25))

    train, test = (
        generate_data(create_rng(seeds["train"]), 200),
        generate_data(create_rng(seeds["test"]), 2000),
    )
    boundary = brentq(lambda x: compute_posterior(x) - 0.5, -5, 5)
    models = {f"K={k}": KNeighborsClassifier(k).fit(*train) for k in (1, 3, 9, 25, 125)}
    errors = {name: 1 - model.score(*test) for name, model in models.items()}
    return {
        "a": compute_posterior(0.5),
        "b": boundary,
        "c": 0.65 * norm.sf(boundary, -1, 1.25) + 0.35 * norm.cdf(boundary, 1.5, 1.25),
        "d": [train[0].mean(), train[1].mean()],
        "e": np.mean((compute_posterior(test[0][:, 0]) > 0.5) != test[1]),
        "f": {name: 1 - model.score(*train) for name, model in models.items()},
        "g": errors,
        "h": min(errors, key=errors.get),
    }


def solve_resampling(create_rng, seeds):
    rng = create_rng(seeds["data"])
    x = rng.normal(size=200)
    y = 3 + 2 * x - 1.5 * x**2 + rng.normal(0, 2.8, 200)
    powers = [np.vander(x, degree + 1)[:, :-1] for degree in (1, 2, 3, 4)]

    def cross_validate(folds):
        held_out = list(folds.split(x))
        return [compute_validation_mse(held_out, degree) for degree in (1, 2, 3, 4)]

    def compute_validation_mse(splits, degree):
        fits = [(np.polyfit(x[train], y[train], degree), test) for train, test in splits]
        return np.mean([np.mean((y[test] - np.polyval(fit, x[test])) ** 2) for fit, test in fits])

    halves = train_test_split(np.arange(200), test_size=100, random_state=seeds["split"])
    fitted = [LinearRegression().fit(columns, y).predict(columns) for columns in powers]
    rss = np.array([np.sum((y - values) ** 2) for values in fitted])
    deviance = 200 * np.log(2 * np.pi * rss / 200) + 200
    bic = deviance + np.arange(3, 7) * np.log(200)
    rng = create_rng(seeds["bootstrap"])
    samples = [rng.choice(200, 200) for _ in range(1000)]

    noise, classes = create_rng(seeds["noise"]).normal(size=(50, 5000)), np.tile([0, 1], 25)
    selector, classifier = SelectKBest(k=100), KNeighborsClassifier(1)
    before = cross_val_score(
        classifier, selector.fit_transform(noise, classes), classes, cv=KFold(5)
    )
    inside = cross_val_score(make_pipeline(selector, classifier), noise, classes, cv=KFold(5))
    return {
        "a": [x.mean(), y.mean()],
        "b": [compute_validation_mse([halves], degree) for degree in (1, 2, 3, 4)],
        "c": cross_validate(LeaveOneOut()),
        "d": cross_validate(KFold(5, shuffle=True, random_state=seeds["folds"])),
        "e": cross_validate(KFold(10, shuffle=True, random_state=seeds["folds"])),
        "f": {
            "adjusted_r2": 1 - (1 - r2_score(y, fitted[1])) * 199 / 197,
            "Cp": (rss[1] + 4 * rss[3] / 195) / 200,
            "AIC": deviance[1] + 8,
            "BIC": bic[1],
        },
        "g": ["linear", "quadratic", "cubic", "quartic"][bic.argmin()],
        "h": np.std([np.polyfit(x[rows], y[rows], 1)[0] for rows in samples], ddof=1),
        "i": 1 - 0.8**5,
        "j": {"before": 1 - before.mean(), "inside": 1 - inside.mean()},
    }


SOLVERS = {
    "hw1": solve_hw1,
    "overfitting": solve_overfitting,
    "bias-variance": solve_bias_variance,
    "classification": solve_classification,
    "resampling": solve_resampling,
}


def convert_to_json(value):
    if isinstance(value, dict):
        return {str(name): convert_to_json(item) for name, item in value.items()}
    return np.asarray(value).tolist()


@pytest.mark.parametrize("seed_offset", [0, 70_000], ids=["shared", "personal"])
@pytest.mark.parametrize(
    ("route", "create_rng"),
    [("numpy", np.random.default_rng), ("numpy-legacy", np.random.RandomState)],
)
def test_python_solution_is_correct_in_every_part(bundled, route, create_rng, seed_offset):
    seeds = {name: seed + seed_offset for name, seed in bundled.assignment.seeds.items()}
    answers = convert_to_json(SOLVERS[bundled.id](create_rng, seeds))
    report = bundled.grader.grade(answers, seeds)
    assert {part_id: report.parts[part_id].status for part_id in answers} == dict.fromkeys(
        answers, "correct"
    )
    assert report.route == route
