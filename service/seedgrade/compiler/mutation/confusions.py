"""Tables of the functions, arguments and values that students confuse."""

import re
from itertools import takewhile
from typing import NamedTuple

from seedgrade.compiler.syntax.dialects import Language


def _split_groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(";")]


R_DISTRIBUTIONS = (
    *("norm", "unif", "exp", "binom", "pois", "t", "gamma", "beta", "chisq", "lnorm", "geom"),
    *("cauchy", "weibull", "logis", "nbinom", "hyper", "f", "multinom"),
)
DRAW_FUNCTIONS: dict[Language, frozenset[str]] = {
    "r": frozenset(
        {f"r{name}" for name in R_DISTRIBUTIONS}
        | {"sample", "sample.int", "mvrnorm", "rmvnorm", "slice_sample", "sample_n", "sample_frac"}
    ),
    "python": frozenset(
        """normal standard_normal uniform random exponential standard_exponential binomial poisson
        standard_t gamma beta chisquare lognormal geometric standard_cauchy weibull laplace logistic
        multinomial multivariate_normal integers choice choices permutation shuffle rand randn
        randint gauss expovariate sample rvs""".split()  # noqa: SIM905
    ),
}
RANDOMIZED_FUNCTIONS = (
    *("kmeans", "cv.glmnet", "cv.glm", "randomForest", "boot", "knn", "gbm", "createFolds"),
    *("createDataPartition", "initial_split", "arima.sim"),
)
PRESENTATION_FUNCTIONS = (
    *("print", "cat", "message", "display", "plot", "lines", "points", "legend", "show"),
    *("library", "require", "stop", "stopifnot", "warning", "source", "setwd", "data"),
)
# A mutant of one of these calls could damage something outside the worker's directory.
EXTERNAL_FUNCTION = re.compile(
    r"(write|fwrite|save|ggsave|dump|download|file\.(?!path)|dir\.|system|shell|unlink|urlretrieve).*"
    r"|open|remove|rmtree|rename|move|copyfile|popen|Popen|to_(csv|excel|pickle|parquet|json|sql)"
)
# Parameters that change how a result is shown or computed, and not what it is.
NEUTRAL_PARAMETERS = frozenset(
    """verbose trace trace.it do.trace plot plot.it quiet silent warn keep keep.forest keep.inbag
    parallel n_jobs copy copy_X copy_x inplace warm_start out model x y qr USE.NAMES use.names names
    check.names check.rows fix.empty.names row.names simplify show_col_types digits dtype subok
    keepdims overwrite_input check_finite low_memory memory_map engine cache_dates flush fill
    singular.ok stringsAsFactors drop deparse.level return_train_score precompute error_score se.fit
    ordered ordered_result recursive device order like return_X_y as_frame encoding nan_policy
    check_input numeric_only observed sort .drop .preserve proximity localImp oob.prox
    """.split()  # noqa: SIM905
)

# Each name in a group is confused with the others, and most of all with the first ones. Names
# after > are only replacements. A Python name with a module prefix is imported from that module.
FUNCTION_GROUPS: dict[Language, list[list[str]]] = {
    "r": _split_groups(
        """mean median > sum; sum > mean length; sd var > mean; sd mad IQR; min max > mean;
        pmax pmin > max min; which.min > which.max min; which.max > which.min max;
        exp > log; floor ceiling > round; cor cov; nrow ncol > length; rowMeans colMeans rowSums;
        colMeans rowMeans colSums; rowSums colSums rowMeans; colSums rowSums colMeans;
        cumsum > cumprod sum; prod > sum; sort order rank > rev; head tail; any all; AIC BIC;
        lm glm; fitted residuals; resid fitted rstandard; residuals rstandard rstudent;
        rstandard rstudent residuals; rnorm runif; rbind cbind; prcomp princomp;
        t.test wilcox.test; chisq.test fisher.test; prop.test binom.test; log log10 log2 log1p;
        crossprod tcrossprod; lag lead; first last; plogis pnorm;
        left_join inner_join full_join right_join; slice_max slice_min; n_distinct > length;
        binomial gaussian poisson; lda MASS::qda; qda MASS::lda; deviance > AIC"""
    ),
    "python": _split_groups(
        """mean median > sum; sum > mean; std var > mean; min max > mean; argmin > argmax min;
        argmax > argmin max; idxmin > idxmax min; idxmax > idxmin max; log log10 log2 log1p;
        floor ceil > round; corr cov; corrcoef cov; percentile quantile; cumsum > cumprod sum;
        sort argsort; head tail; any all; maximum minimum; exp > log; count size nunique;
        pdf cdf sf; cdf sf pdf ppf; ppf cdf isf; pmf cdf; sf cdf pdf; normal uniform; randn rand;
        standard_normal random; random standard_normal; predict predict_proba decision_function;
        transform fit_transform; dot multiply; nlargest nsmallest; ffill bfill;
        scipy.stats.ttest_ind scipy.stats.ttest_rel scipy.stats.mannwhitneyu;
        scipy.stats.pearsonr scipy.stats.spearmanr; OLS Logit; ols logit;
        sklearn.preprocessing.StandardScaler sklearn.preprocessing.MinMaxScaler
            sklearn.preprocessing.Normalizer sklearn.preprocessing.RobustScaler;
        sklearn.linear_model.Ridge sklearn.linear_model.Lasso sklearn.linear_model.ElasticNet;
        sklearn.linear_model.RidgeCV sklearn.linear_model.LassoCV;
        sklearn.model_selection.KFold sklearn.model_selection.StratifiedKFold;
        sklearn.metrics.mean_squared_error sklearn.metrics.root_mean_squared_error
            sklearn.metrics.mean_absolute_error sklearn.metrics.r2_score;
        sklearn.metrics.accuracy_score sklearn.metrics.precision_score sklearn.metrics.recall_score
            sklearn.metrics.f1_score sklearn.metrics.balanced_accuracy_score
            sklearn.metrics.roc_auc_score;
        sklearn.metrics.roc_auc_score sklearn.metrics.average_precision_score;
        sklearn.svm.SVC sklearn.svm.LinearSVC;
        sklearn.neighbors.KNeighborsClassifier sklearn.neighbors.KNeighborsRegressor;
        sklearn.tree.DecisionTreeClassifier sklearn.tree.DecisionTreeRegressor;
        sklearn.ensemble.RandomForestClassifier sklearn.ensemble.RandomForestRegressor;
        sklearn.discriminant_analysis.LinearDiscriminantAnalysis
            sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis"""
    ),
}

# Alternatives that a signature does not list: string values, and fields of unknown objects.
STRING_GROUPS = _split_groups(
    """response link class; prob class response; lambda.min lambda.1se; confidence prediction;
    binomial gaussian poisson; logit probit; mse mae deviance class auc; euclidean manhattan;
    complete average single ward.D2 centroid; ward complete average single; pearson spearman;
    two.sided less greater; two-sided less greater; mean median sum; std var; l1 l2;
    neg_mean_squared_error neg_root_mean_squared_error neg_mean_absolute_error r2;
    accuracy roc_auc f1 balanced_accuracy precision recall; neg_log_loss neg_brier_score accuracy;
    radial linear polynomial; rbf linear poly; inner left outer; bonferroni holm BH;
    perc basic norm bca; macro weighted micro"""
)
FIELD_GROUPS = _split_groups(
    """r.squared adj.r.squared; rsquared rsquared_adj; lambda.min lambda.1se; aic bic;
    tot.withinss betweenss totss withinss; p.value statistic; pvalue statistic; params bse pvalues;
    deviance null.deviance; residuals fitted.values; resid fittedvalues; coef_ intercept_;
    explained_variance_ratio_ explained_variance_; rotation > x; cvm cvsd; loc iloc"""
)

# Arguments that students add, beyond the logical ones and the choices in a function's signature.
EXTRA_ARGUMENTS: dict[Language, dict[str, list[str]]] = {
    "r": {
        "cv.glmnet": ["alpha = 0", "alpha = 1", "standardize = FALSE", "nfolds = 5"],
        "glmnet": ["alpha = 0", "alpha = 1"],
        "sample": ["replace = TRUE"],
        "kmeans": ["nstart = 10", "nstart = 20", "nstart = 25"],
        "prcomp": ["scale. = TRUE"],
        "t.test": ["var.equal = TRUE", "paired = TRUE"],
        "matrix": ["byrow = TRUE"],
        "log": ["base = 10"],
        "poly": ["raw = TRUE"],
    },
    "python": {
        "std": ["ddof=1", "ddof=0"],
        "var": ["ddof=1", "ddof=0"],
        "cov": ["ddof=0"],
        "choice": ["replace=False"],
        "sample": ["replace=True"],
        "integers": ["endpoint=True"],
        "ttest_ind": ["equal_var=False"],
        "LogisticRegression": ["C=1e9"],
    },
}


class Rewrite(NamedTuple):
    """Replaces a call whose first input calls `operand_function`, if that is given.

    In a template, `{call}` is the call, `{f}` is its function, `{x}` is its first input, and
    `{rest}` is its other arguments. An empty template does not apply to its language.
    """

    functions: tuple[str, ...]
    change: str
    prior: float
    r_template: str
    python_template: str
    operand_function: str = ""


REWRITES = [
    Rewrite(
        ("sd", "std"),
        "dividing the standard deviation by the root of the number of values",
        1,
        "({call} / sqrt(length({x})))",
        "({call} / len({x}) ** 0.5)",
    ),
    Rewrite(
        ("sd",),
        "dividing by n instead of n − 1 in the standard deviation",
        0.7,
        "({call} * sqrt(1 - 1 / length({x})))",
        "",
    ),
    Rewrite(
        ("var",),
        "dividing by n instead of n − 1 in the variance",
        0.7,
        "({call} * (1 - 1 / length({x})))",
        "",
    ),
    Rewrite(
        ("mean",),
        "dividing by n − 1 instead of n in the mean",
        0.2,
        "({call} / (1 - 1 / length({x})))",
        "({call} / (1 - 1 / len({x})))",
    ),
    Rewrite(
        ("kmeans", "dist"), "standardizing the data with `scale()`", 1, "{f}(scale({x}){rest})", ""
    ),
    Rewrite(("mean", "sum"), "taking absolute values first", 0.1, "{f}(abs({x}){rest})", ""),
    Rewrite(
        ("sample",),
        "drawing each row's fold with replacement, instead of shuffling equal folds,",
        1.5,
        "sample(unique({x}), length({x}), replace = TRUE)",
        "",
        operand_function="rep",
    ),
    Rewrite(("tail",), "taking the mean instead of the last value", 0.5, "mean({x})", ""),
    Rewrite(("tail",), "taking the minimum instead of the last value", 0.5, "min({x})", ""),
    Rewrite(
        ("dropna",),
        "filling missing values with 0 instead of dropping them",
        0.7,
        "",
        "{x}.fillna(0)",
    ),
    Rewrite(
        ("fillna",), "dropping missing values instead of filling them", 0.7, "", "{x}.dropna()"
    ),
]


def find_alternatives(groups: list[list[str]], name: str) -> list[str]:
    """Return the entries that share a group with `name`, likeliest first."""
    alternatives = [
        entry
        for group in groups
        if any(split_module(entry)[1] == name for entry in takewhile(">".__ne__, group))
        for entry in group
        if split_module(entry)[1] not in (name, ">")
    ]
    return list(dict.fromkeys(alternatives))


def split_module(entry: str) -> tuple[str, str]:
    """Return the Python module of a group's entry, or "" if it has none, and its name."""
    module, _, name = entry.rpartition(".")
    return (module, name) if module.startswith(("sklearn", "scipy")) else ("", entry)
