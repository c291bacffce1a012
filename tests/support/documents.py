"""Sources of hw1 documents in many styles of printing, and a builder of Quarto's markup."""

import base64
import html
import io
import json

from PIL import Image

MODELS = ("linear", "quadratic", "cubic")
RIGHT_VALUES = {
    "d": [9.2937756423, 9.5831551547, 9.6481923533],
    "e": [8.9721194717],
    "f": [9.3128362553, 9.3010112214, 9.5134633814],
    "g": [28, 65, 7],
    "i": [19, 71, 10],
    "j": [8, 80, 12],
}
# Of the size that passing the variance as the standard deviation gives: far from any right answer.
WRONG_VALUES = {
    "d": [82.641937, 86.248396, 86.833731],
    "e": [80.749075],
    "f": [82.516208, 83.709101, 85.621170],
    "g": [71, 26, 3],
    "i": [2, 95, 3],
    "j": [61, 39, 0],
}
TITLES = {
    "b": "Training data",
    "d": "Predictive performance",
    "e": "Optimal performance",
    "f": "Replication",
    "g": "Counts",
    "i": "Less noise",
    "j": "More noise and more rows",
    "k": "Explanation",
}
EXPLANATION = "More noise favours the simpler model, because flexible fits vary more."

# Each style has a heading format and the code for test MSEs, the optimum, means and counts.
R_STYLES = {
    "named vectors": ("## {id}. {title}", "mse", "optimum", "colMeans(errors)", "table(best)"),
    "bare numbers": (
        "## ({id})",
        "mse_cubic\nmse_linear\nmse_quadratic",
        "optimum\nmin(mse) - optimum",
        "mean(errors[, 1])\nmean(errors[, 2])\nmean(errors[, 3])",
        "table(match(best, models))",
    ),
    "sentences": (
        "### Problem 1{id}",
        "for (m in rev(models)) cat('MSE for', tools::toTitleCase(m), 'Model:', mse[m], '\\n')",
        "cat('Optimal MSE:', optimum, '\\n')\ncat('Best model MSE:', min(mse), '\\n')\n"
        "cat('Difference:', min(mse) - optimum, '\\n')",
        "for (m in models) cat('The mean MSE of the', m, 'model is', mean(errors[, m]), '\\n')",
        "for (m in models) cat(m, 'was best', sum(best == m), 'times\\n')",
    ),
    "one-row tibbles": (
        "## Part {ID}: {title}",
        "evaluate <- function(k) tibble(degree = k, edf = k + 1, mse_train = 11.3 - k / 20, "
        "mse_test = mse[[k]])\nevaluate(1)\nevaluate(2)\nevaluate(3)",
        "tibble(optimal_mse = optimum, gap = min(mse) - optimum)",
        "long |> group_by(model) |> summarise(mean_mse = mean(mse), sd_mse = sd(mse))",
        "tibble(best) |> group_by(best) |> count()",
    ),
    "kable": (
        "## {id}) {title}",
        "knitr::kable(data.frame(Model = models, `Test MSE` = unname(mse), check.names = FALSE))",
        "knitr::kable(data.frame(Model = c(models, 'True f'), MSE = c(unname(mse), optimum)))",
        "knitr::kable(t(colMeans(errors)), digits = 4, caption = 'Mean test MSE')",
        "knitr::kable(table(best))",
    ),
    "data.table": (
        "## 1({id}) {title}",
        "data.table(degree = 1:3, mse = mse)[order(-mse)]",
        "print(optimum)",
        "as.data.table(long)[, .(mse = mean(mse)), by = model]",
        "data.table(degree = match(best, models))[, .N, by = degree]",
    ),
    "pasted strings": (
        "## {id} - {title}",
        "print(paste('Test MSE of the', models, 'fit:', round(mse, 3)))",
        "sprintf('The best achievable MSE is %.4f', optimum)",
        "sprintf('%s: %.3f', models, colMeans(errors))",
        "paste0(models, ' = ', table(factor(best, models)), collapse = ', ')",
    ),
    "lists and warnings": (
        "**({id}) {title}**",
        "x <- as.integer('9.5x')\nas.list(mse)",
        "message('Scoring 10000 rows, 2.5 s')\nlist(true_mse = optimum, difference = 0.32)",
        "head(errors)\nsummary(as.data.frame(errors))",
        "as.data.frame(table(best))",
    ),
    "training beside test": (
        "## {id}. {title}",
        "train_mse <- c(linear = 11.29, quadratic = 11.22, cubic = 11.19)\ntest_mse <- mse\n"
        "train_mse\ntest_mse\nsqrt(test_mse)",
        "optimum\nmse - optimum",
        "apply(errors, 2, mean)\napply(errors, 2, sd)",
        "table(best)\nprop.table(table(best))",
    ),
    "matrices": (
        "# Question {id}",
        "rbind(train = c(11.29, 11.22, 11.19), test = mse)",
        "c(optimum = optimum, best = min(mse))",
        "errors",
        "sort(table(best), decreasing = TRUE)",
    ),
    "collapsed": (
        "## {id}. {title}",
        "round(mse, 2)",
        "optimum",
        "colMeans(errors)",
        "table(best)",
    ),
    "paged": (
        "## {id}. {title}",
        "tibble(model = models, test_mse = unname(mse))",
        "tibble(mse = optimum)",
        "aggregate(mse ~ model, long, mean)",
        "count(tibble(best), best, sort = TRUE)",
    ),
    "held output": (
        "## {id}. {title}",
        "mse_quadratic\nmse_cubic\nmse_linear",
        "optimum\noptimum / min(mse)",
        "unname(colMeans(errors))",
        "cat('Wins by model:\\n')\nprint(table(best))",
    ),
}
_R_CHUNK_OPTIONS = {
    "collapsed": "collapse = TRUE, comment = '#>'",
    "held output": "results = 'hold'",
}
_R_SETUP = """
suppressMessages({library(dplyr); library(data.table)})
models <- c("linear", "quadratic", "cubic")
mse <- setNames(values$d, models)
mse_linear <- mse[[1]]; mse_quadratic <- mse[[2]]; mse_cubic <- mse[[3]]
optimum <- values$e
errors <- outer(rep(c(-1, 1), 50) * rep(1:50, each = 2) / 250, setNames(values$f, models), "+")
long <- data.frame(model = rep(models, each = 100), mse = c(errors))
"""

PYTHON_STYLES = {
    "f-strings": (
        "## {id}. {title}",
        "for name, value in mse.items():\n    print(f'{name.title()} model test MSE: {value:.4f}')",
        "print(f'Optimal MSE = {optimum:.4f}')\nprint(f'Gap = {min(mse.values()) - optimum:.4f}')",
        "for name in models:\n    print(f'{name:>10} {errors[name].mean():.4f}')",
        "print(Counter(best))",
    ),
    "pandas": (
        "### Part ({id})",
        "pd.DataFrame({'model': models, 'train_mse': 11.2, 'test_mse': mse.values()})",
        "np.float64(optimum)",
        "errors.describe()",
        "pd.Series(best, name='best').value_counts()",
    ),
    "NumPy": (
        "**{id})** {title}",
        "np.array(list(mse.values()))",
        "print(optimum)\nprint(min(mse.values()) - optimum)",
        "errors.to_numpy().mean(axis=0)",
        "np.unique(best, return_counts=True)",
    ),
    "polars": (
        "## Problem 1{id}: {title}",
        "pl.DataFrame({'degree': [1, 2, 3], 'mse': list(mse.values())})",
        "{'optimal': optimum, 'best_model': min(mse.values())}",
        "pl.DataFrame(errors.to_dict('list')).mean()",
        "pl.Series('best', best).value_counts()",
    ),
    "bare prints": (
        "## {id}",
        "print(mse['cubic'])\nprint(mse['linear'])\nprint(mse['quadratic'])",
        "import warnings\nwarnings.warn('slow: 9.5 s')\noptimum",
        "errors.melt(var_name='model').groupby('model').agg({'value': ['mean', 'std']})",
        "pd.Series(best).value_counts().to_frame()",
    ),
}
_PYTHON_SETUP = """
from collections import Counter
import matplotlib.pyplot as plt, numpy as np, pandas as pd, polars as pl
models = ["linear", "quadratic", "cubic"]
mse = dict(zip(models, values["d"]))
(optimum,) = values["e"]
errors = pd.DataFrame(np.linspace(-0.2, 0.2, 100)[:, None] + values["f"], columns=models)
"""


def _list_sections(style, plot_code, count_setup):
    heading, test_code, optimum_code, means_code, counts_code = style
    code = {"b": plot_code, "d": test_code, "e": optimum_code, "f": means_code}
    code |= {part_id: count_setup.format(part_id) + "\n" + counts_code for part_id in "gij"}
    for part_id, title in TITLES.items():
        yield heading.format(id=part_id, ID=part_id.upper(), title=title), code.get(part_id)


def build_r_markdown(style_name, values):
    """Return the source of a document that prints `values` in one of `R_STYLES`."""
    setup = f"values <- jsonlite::fromJSON('{json.dumps(values)}')\n{_R_SETUP}"
    setup += (
        f"knitr::opts_chunk$set(fig.height = 3, {_R_CHUNK_OPTIONS.get(style_name, 'echo = TRUE')})"
    )
    blocks = ["---\ntitle: Homework 1\n---", f"```{{r include=FALSE}}\n{setup}\n```"]
    plot_code = "plot(sin(1:100), type = 'l')"
    count_setup = "best <- rep(models, values${})"
    for heading, code in _list_sections(R_STYLES[style_name], plot_code, count_setup):
        blocks += [heading, f"```{{r}}\n{code}\n```" if code else EXPLANATION]
    return "\n\n".join(blocks) + "\n"


def list_notebook_cells(style_name, values):
    """Return the (cell type, source) pairs of a notebook in one of `PYTHON_STYLES`."""
    cells = [("code", f"values = {values}\n{_PYTHON_SETUP}")]
    plot_code = "plt.figure(figsize=(3, 2))\nplt.plot(np.sin(np.arange(100)))"
    count_setup = "best = np.repeat(models, values['{}']).tolist()"
    for heading, code in _list_sections(PYTHON_STYLES[style_name], plot_code, count_setup):
        cells += [("markdown", heading), ("code", code) if code else ("markdown", EXPLANATION)]
    return cells


def build_png(size=(40, 30), colour="steelblue"):
    """Return a PNG of one colour."""
    stream = io.BytesIO()
    Image.new("RGB", size, colour).save(stream, "PNG")
    return stream.getvalue()


def build_cell(code, output=""):
    """Return a Quarto code cell with its standard output."""
    source = (
        f'<pre class="sourceCode r"><code class="sourceCode r">{html.escape(code)}</code></pre>'
    )
    printed = f"<pre><code>{html.escape(output)}</code></pre>"
    stdout = f'<div class="cell-output cell-output-stdout">{printed}</div>' if output else ""
    return f'<div class="cell"><div class="sourceCode cell-code">{source}</div>{stdout}</div>'


def build_figure(data, media_type="image/png"):
    """Return a Quarto figure that embeds `data`."""
    source = f"data:{media_type};base64,{base64.b64encode(data).decode()}"
    return f'<div class="cell-output-display"><figure><p><img src="{source}"></p></figure></div>'


def build_page(**sections):
    """Return a page in Quarto's markup, with the HTML given for each part id."""
    body = "".join(
        f'<section class="level2"><h2>{part_id}. {TITLES.get(part_id, "")}</h2>{content}</section>'
        for part_id, content in sections.items()
    )
    return f'<!DOCTYPE html><html><body><main class="content">{body}</main></body></html>'.encode()
