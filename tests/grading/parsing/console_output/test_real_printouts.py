"""Right answers, printed by real R, pandas and polars, are read and never misread."""

import itertools
import json
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reference import Counts, Numbers
from seedgrade.grading.parsing.answers import parse_answer
from seedgrade.grading.parsing.numbers import AnswerParseError

MODELS = ("linear", "quadratic", "cubic")
QUANTITIES = {
    "test_mse": (Numbers(*MODELS, of="test MSE"), [9.29377564, 9.58315515, 11.64819235]),
    "n": (Counts(*MODELS), [28, 65, 7]),
    # Counts that look like row numbers and degrees.
    "wins": (Counts(*MODELS), [3, 95, 2]),
}
LABEL_STYLES = [
    list(MODELS),
    [1, 2, 3],
    ["Linear model", "Quadratic model", "Cubic model"],
    ["degree 1", "degree 2", "degree 3"],
    ["fit_of_the_linear_model", "fit_of_the_quadratic_model", "fit_of_the_cubic_model"],
]
ORDERS = [(0, 1, 2), (2, 0, 1), (1, 2, 0)]
WIDTHS = [30, 80]

# In R, `x` is the named vector, `long` has a row for each model, and `name` names the quantity.
R_CONTAINERS = [
    "print(x)",
    "print(as.list(x))",
    "str(as.list(x))",
    "print(as.table(array(x, 3, list(best = names(x)))))",
    "print(t(x))",
    "print(as.matrix(x))",
    "print(long)",
    "print(long, row.names = FALSE)",
    "print(long, right = FALSE)",
    "print(long[order(-long[[name]]), ])",
    "print(cbind(long, note = 'fitted by least squares'))",
    "print(setNames(data.frame(x), name))",
    "print(tibble::as_tibble(long))",
    "print(dplyr::group_by(long, model))",
    "print(tibble::as_tibble(as.list(x)), width = Inf)",
    "for (i in 1:3) print(tibble::as_tibble(long[i, ]))",
    "print(data.table::as.data.table(long))",
    "print(data.table::as.data.table(long), class = TRUE)",
    "print(knitr::kable(long))",
    "print(knitr::kable(long, 'simple', caption = 'Results'))",
    "print(knitr::kable(x, 'rst'))",
    "write.csv(long, row.names = FALSE)",
    "for (i in 1:3) cat('Result for', names(x)[i], ':', x[i], '\\n')",
    "print(paste0('Result for ', names(x), ': ', x))",
]
# In Python, `series` is indexed by label, and `frame` has a row for each model.
PYTHON_CONTAINERS = {
    "Series": lambda series, frame: str(series),
    "Series with unnamed index": lambda series, frame: str(series.rename_axis(None)),
    "DataFrame": lambda series, frame: str(frame),
    "sorted DataFrame": lambda series, frame: str(frame.sort_values(series.name)),
    "DataFrame without index": lambda series, frame: frame.to_string(index=False),
    "indexed DataFrame": lambda series, frame: str(series.to_frame().assign(note="least squares")),
    "transposed DataFrame": lambda series, frame: str(series.to_frame().T),
    "Markdown": lambda series, frame: frame.to_markdown(),
    "grid": lambda series, frame: frame.to_markdown(tablefmt="grid", index=False),
    "dict": lambda series, frame: str(dict(zip(series.index, series.to_numpy(), strict=True))),
    "Counter": lambda series, frame: str(Counter(series.to_dict())),
    "NumPy arrays": lambda series, frame: str((np.array(list(series.index)), series.to_numpy())),
    "polars": lambda series, frame: str(pl.DataFrame(frame.to_dict("list"))),
    "wide polars": lambda series, frame: str(pl.DataFrame({str(k): v for k, v in series.items()})),
}


def list_combinations():
    for name, labels, order, width in itertools.product(QUANTITIES, LABEL_STYLES, ORDERS, WIDTHS):
        values = QUANTITIES[name][1]
        yield name, [labels[i] for i in order], [values[i] for i in order], width


@pytest.fixture(scope="module")
def r_printouts(rscript):
    # Every container meets every label style, and the other factors rotate.
    combinations = list(list_combinations())
    cases = [
        (container, *combination)
        for offset, container in enumerate(R_CONTAINERS)
        for combination in combinations[offset % 5 :: 5]
    ]
    script = [
        f"name <- '{name}'; labels <- c({json.dumps(labels)[1:-1]}); options(width = {width})\n"
        f"x <- setNames(c({str(values)[1:-1]}), labels)\n"
        "long <- setNames(data.frame(labels, unname(x)), c('model', name))\n"
        f"{container}\ncat('@@\\n')"
        for container, name, labels, values, width in cases
    ]
    texts = rscript("\n".join(script)).split("@@\n")[:-1]
    return [(case[1], text) for case, text in zip(cases, texts, strict=True)]


@pytest.fixture(scope="module")
def python_printouts():
    printouts = []
    for name, labels, values, width in list_combinations():
        series = pd.Series(values, pd.Index(labels, name="model"), name=name)
        with (
            pd.option_context("display.width", width, "display.max_columns", 20),
            pl.Config(tbl_width_chars=2 * width, ascii_tables=labels[0] == "cubic"),
        ):
            frame = series.reset_index()
            printouts += [(name, show(series, frame)) for show in PYTHON_CONTAINERS.values()]
    return printouts


def classify_printout(name, text):
    answer_type, expected = QUANTITIES[name]
    try:
        answer = parse_answer(answer_type, text, 100)
    except AnswerParseError:
        return "refused"
    return "read" if all(answer.compare_values(tuple(expected))) else "misread"


TRANSFORMS = {
    "as printed": lambda text: text,
    "knitted": lambda text: "\r\n".join(f"## {line}" for line in text.splitlines()),
    "trimmed": lambda text: "\n".join(line.rstrip() for line in text.strip().splitlines()),
    "with prompts": lambda text: f"> results |>\n+   print()\n{text}\n> ",
}


@pytest.mark.parametrize("source", ["r_printouts", "python_printouts"])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_printouts_are_read_and_never_misread(request, source, transform):
    printouts = {
        (name, TRANSFORMS[transform](text)) for name, text in request.getfixturevalue(source)
    }
    outcomes = {"read": [], "refused": [], "misread": []}
    for name, text in sorted(printouts):
        outcomes[classify_printout(name, text)].append(text)
    assert len(printouts) >= 100
    assert not outcomes["misread"], "\n\n".join(outcomes["misread"])
    assert len(outcomes["read"]) >= 0.95 * len(printouts), "\n\n".join(outcomes["refused"])


@pytest.mark.parametrize("source", ["r_printouts", "python_printouts"])
def test_printouts_that_lost_their_alignment_are_never_misread(request, source):
    for name, text in request.getfixturevalue(source):
        collapsed = "\n".join(" ".join(line.split()) for line in text.splitlines())
        assert classify_printout(name, collapsed) != "misread", collapsed


def test_printouts_that_were_cut_short_are_named_as_such(rscript):
    printouts = rscript(
        """
        errors <- data.frame(linear = 9 + 1:200 / 7, quadratic = 9.5, cubic = 9.75)
        print(tibble::as_tibble(errors)); cat('@@')
        print(data.table::as.data.table(errors)); cat('@@')
        print(errors, max = 60); cat('@@')
        print(as.matrix(errors), max = 60); cat('@@')
        print(errors$linear, max = 3); cat('@@')
        print(tibble::as_tibble(errors[1, rep(1:3, 9)]))
        """
    ).split("@@")
    errors = np.linspace(9, 10, 3000).reshape(-1, 3)
    frame = pd.DataFrame(errors, columns=MODELS)
    printouts += [str(frame), str(frame.linear), str(errors), repr(errors)]
    printouts.append(str(pl.DataFrame(errors, schema=MODELS)))
    for text in printouts:
        with pytest.raises(AnswerParseError, match="cut short"):
            parse_answer(Numbers(*MODELS, mean_of_rows=True), text)


def test_summaries_give_the_mean_row(rscript):
    errors = pd.DataFrame(np.random.default_rng(0).gamma(2, size=(100, 3)) + 9, columns=MODELS)
    summary = rscript(f"summary(jsonlite::fromJSON('{errors.to_json(orient='records')}'))")
    answer_type = Numbers(*MODELS, of="mean test MSE", mean_of_rows=True)
    described = pl.DataFrame(errors.to_dict("list")).describe()
    for text in (
        summary,
        str(errors.describe()),
        errors.describe().T.to_string(),
        errors.to_string(),
    ):
        assert all(parse_answer(answer_type, text).compare_values(tuple(errors.mean()))), text
    assert all(parse_answer(answer_type, str(described)).compare_values(tuple(errors.mean())))
