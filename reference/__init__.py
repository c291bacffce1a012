"""The public API for writing assignments."""

from reference.answer_types import Choice, Counts, Number, Numbers, Prose
from reference.assignment import Assignment
from reference.data import Array, Data, Split
from reference.figures import Figure
from reference.matrix_types import CountMatrix, Matrix
from reference.methods.criteria import Criteria, information_criteria
from reference.methods.linear import fit_line, most_correlated
from reference.methods.metrics import count_wins, mae, mse
from reference.methods.neighbours import knn_classify, knn_error, knn_mean
from reference.methods.polynomials import fit_polynomial, polynomial, polynomial_mse
from reference.methods.resampling import bootstrap, cross_validate, polynomial_loocv, split
from reference.rng.distributions import Bernoulli, Normal, Uniform
from reference.rng.draws import Draws
from reference.rng.sampling import Folds, Resample, Sample, consecutive_folds
from reference.steps import Setting

__all__ = [
    "Array",
    "Assignment",
    "Bernoulli",
    "Choice",
    "CountMatrix",
    "Counts",
    "Criteria",
    "Data",
    "Draws",
    "Figure",
    "Folds",
    "Matrix",
    "Normal",
    "Number",
    "Numbers",
    "Prose",
    "Resample",
    "Sample",
    "Setting",
    "Split",
    "Uniform",
    "bootstrap",
    "consecutive_folds",
    "count_wins",
    "cross_validate",
    "fit_line",
    "fit_polynomial",
    "information_criteria",
    "knn_classify",
    "knn_error",
    "knn_mean",
    "mae",
    "most_correlated",
    "mse",
    "polynomial",
    "polynomial_loocv",
    "polynomial_mse",
    "split",
]
