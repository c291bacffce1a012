"""Judges from a value's name whether it is the quantity that a part asks for."""

import re

from seedgrade.grading.parsing.console_output import OutputBlock
from seedgrade.grading.parsing.labels import are_similar_words, split_words

# Quantities that students print beside an answer. None counts against a part that asks for it.
_OTHER_QUANTITIES = frozenset([
    "diff", "difference", "differences", "gap", "distance", "excess", "delta", "ratio",
    "percent", "percentage", "pct", "relative", "close", "closeness", "above", "minus",
    "improvement", "increase", "away", "within", "sd", "std", "stdev", "deviation", "se", "var",
    "variance", "median", "min", "max", "minimum", "maximum", "qu", "quantile", "iqr", "rmse",
    "root", "sqrt", "mae", "sse", "rss", "aic", "bic", "rsq", "rsquared", "accuracy", "coef",
    "coefs", "coefficient", "coefficients", "df", "edf", "seed",
    "head", "tail",
])  # fmt: skip
_SYNONYMS = {
    "error": ("se",),
    "variance": ("var",),
    "deviation": ("sd", "std", "stdev"),
    "lowest": ("min", "minimum"),
    "best": ("min", "minimum"),
    "optimal": ("min", "minimum", "optimum"),
    "intercept": ("coef", "coefs", "coefficient", "coefficients"),
}
_STOP_WORDS = frozenset([
    "the", "a", "an", "of", "on", "in", "for", "each", "and", "to", "is", "s", "with", "over",
    "its", "that", "best", "model", "models",
])  # fmt: skip
_WRAPPER_CALL = re.compile(
    r"(?:[\w.]+::)?(?:print|round|signif|cat|display|format|float|kable|unname|abs)"
    r"\((.*?)(?:, *[\w =\"\\]+)?\)"
)
_IDENTIFIER = re.compile(r"[\w.$]+")
_SUBTRACTION = re.compile(r"[\w)\]] *- *[\w(]")
# Dividing by a count is how a mean is computed.
_RATIO = re.compile(r"/ *+(?!\(|\d|(?i:n|len|length|nrow)(?:[\W_]|$|test|train))")
_NAMING_CALL = re.compile(
    r"^(?:\{|f?['\"]|for\b|(?:[\w.:]+[.:])?(?:c|list|dict|tibble|[Dd]ata\.?[Ff]rame|[rc]bind)\()"
    r"|\b(?:cat|paste0?|sprintf|summari[sz]e)\(|['\"] *,"
)
_ARGUMENT_NOISE = re.compile(r"\w+ *=(?!=)|(?:\^|\*\*) ?\d|which\.min|argmin|idxmin")
_LOOP_OR_ROW = re.compile(r"\bfor\b|\b(?:replicate|[lsv]apply|map\w*|head|tail)\(|\[\d+, ?\]|iloc")
_AVERAGE = re.compile(r"(?i)mean(?!s? *= *0)|avg|average|summary|describe")
_SQUARE = re.compile(r"(?i)(?:\^|\*\*) ?2|square")  # The mean in an MSE is over rows.
_MAX_NAME_LENGTH = 120


def describe_block(block: OutputBlock) -> str:
    """Return what the student called a printed object: its title, or else its expression."""
    if block.title:
        return block.title[:_MAX_NAME_LENGTH]
    expression = block.expression[:1000]
    while call := _WRAPPER_CALL.fullmatch(expression):
        expression = call[1].strip()
    if _IDENTIFIER.fullmatch(expression):
        return expression[:_MAX_NAME_LENGTH]
    is_table = isinstance(block.value, list) and isinstance(block.value[0], dict)
    if is_table or (isinstance(block.value, dict) and _NAMING_CALL.search(expression)):
        return ""  # The values have their own names, and the expression mentions them all.
    top_level = _strip_arguments(expression)
    name = _ARGUMENT_NOISE.sub("", expression)[:_MAX_NAME_LENGTH]
    if _SUBTRACTION.search(top_level):
        return f"difference {name}"
    return f"ratio {name}" if _RATIO.search(top_level) else name


def build_vocabulary(*texts: str) -> frozenset[str]:
    """Return the informative words of a part's prompt and heading, with their abbreviations."""
    words = {word for text in texts for token in text.split() for word in split_words(token)}
    words |= {synonym for word in words for synonym in _SYNONYMS.get(word, ())}
    return frozenset(word for word in words - _STOP_WORDS if not word[0].isdigit())


def find_shared_words(name: str, vocabulary: frozenset[str]) -> frozenset[str]:
    """Return the words of `vocabulary` that `name` has, in full or abbreviated."""
    words = set(split_words(name)) - _STOP_WORDS - {"min", "minimum"}
    return frozenset(
        term
        for term in vocabulary
        if len(term) > 1 and any(are_similar_words(term, word) for word in words)
    )


def names_other_quantity(name: str, vocabulary: frozenset[str]) -> bool:
    """Return whether `name` says that the value is something else, such as a difference."""
    words = set(split_words(name))
    if words & (_OTHER_QUANTITIES - vocabulary) or re.search(r"(?i)\d%|\br[ ._^-]?(?:2|sq)", name):
        return not ({"r", "2"} <= words and "adjusted" in vocabulary)
    named_sets, expected_sets = _list_data_sets(words), _list_data_sets(vocabulary)
    return bool(named_sets and expected_sets) and named_sets.isdisjoint(expected_sets)


def has_unaveraged_rows(code: str, name: str) -> bool:
    """Return whether `code` loops or selects rows, and neither it nor `name` has an average."""
    lines = [line for line in code.splitlines() if not _SQUARE.search(line)]
    return bool(_LOOP_OR_ROW.search(code)) and not any(map(_AVERAGE.search, [name, *lines]))


def _list_data_sets(words: set[str] | frozenset[str]) -> set[str]:
    return {name for name in ("train", "test") if any(word.startswith(name) for word in words)}


def _strip_arguments(expression: str) -> str:
    """Keep only the top level of `expression`, as in `min() - optimum`."""
    depth, kept = 0, []
    for character in expression:
        depth -= character in ")]"
        if depth == 0:
            kept.append(character)
        depth += character in "(["
    return "".join(kept)
