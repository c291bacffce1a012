"""Fuzzy matching of students' names for parts, labels and options to the assignment's."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

_MAX_NAME_LENGTH = 200
_PART_PREFIXES = frozenset(
    ["part", "question", "problem", "exercise", "task", "answer", "ans", "hw", "q", "p", "ex"]
)
_OPTION_SUFFIXES = frozenset(["error", "learning", "method", "model", "problem", "set", "task"])
# As R, statsmodels and R's `data.frame` write it.
_INTERCEPT_NAMES = frozenset([("intercept",), ("const",), ("x", "intercept")])


def split_words(name: str) -> tuple[str, ...]:
    """Split `name` into lowercase words and numbers: `mseQuad_2.0` gives mse, quad and 2.

    A name longer than `_MAX_NAME_LENGTH` gives no words.
    """
    return _split_words_cached(name) if len(name) <= _MAX_NAME_LENGTH else ()


@lru_cache(maxsize=4096)
def _split_words_cached(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\d)\.0+(?!\d)", " ", name).casefold()
    spaced = re.sub(r"(?<![a-z])r(?:[ ._-]?sq(?:uared)?(?![a-z])|²)", "r2", spaced)
    return tuple(re.findall(r"[^\W\d_]+|[0-9]+(?:\.[0-9]+)?", spaced))


def are_position_labels(labels: Sequence[str]) -> bool:
    """Return whether `labels` count up from 1, as those of an unnamed vector do."""
    return all(label == str(position) for position, label in enumerate(labels, 1))


def match_label(name: str, labels: tuple[str, ...]) -> str | None:
    """Return the one of `labels` that `name` refers to, or `None`."""
    return match_labels([name], labels)[0]


def match_labels(names: Sequence[str], labels: tuple[str, ...]) -> list[str | None]:
    """Return the label that each of `names` refers to, or `None` where there is none.

    Names are matched by their words. If none matches, and the labels are not all numbered, they
    are matched by initials (`mse_q`), or else the number in each name is taken as a position.
    """
    if not labels:
        return [None] * len(names)
    words_by_name = [split_words(name) for name in names]
    if set(labels) == {"intercept", "slope"}:
        words_by_name = _rename_coefficients(words_by_name)
    # Words omit signs and operators, so only the exact text tells -1 from 1.
    matches = [
        name if name in labels else _match_label_by_words(words, labels)
        for name, words in zip(names, words_by_name, strict=True)
    ]
    if any(matches) or all(_extract_numbers(split_words(label)) for label in labels):
        return matches
    by_initial = [_match_label_by_initial(words, labels) for words in words_by_name]
    if len(labels) > 1 and set(by_initial) >= set(labels):  # A lone letter is too weak a sign.
        return by_initial
    numbers = [_extract_numbers(name) for name in words_by_name]
    # Python counts from 0, but in degrees 0 to 3 the 0 is an extra model.
    is_zero_based = ["0"] in numbers and len(names) > 1 and [str(len(labels))] not in numbers
    first_position = 0 if is_zero_based else 1
    by_position = {str(position): label for position, label in enumerate(labels, first_position)}
    return [
        by_position.get(name_numbers[0]) if len(name_numbers) == 1 else None
        for name_numbers in numbers
    ]


def match_option(text: str, options: tuple[str, ...]) -> str | None:
    """Return the one of `options` that `text` refers to, or `None`.

    Matching is stricter than for labels, because "not parametric" must not match "parametric".
    """
    if text in options:
        return text
    text_words = split_words(text)
    joined = "".join(text_words)
    if not text_words or re.search(r"(?<!\w)[-−]\d", text):
        return None
    numbers = _extract_numbers(text_words)
    for candidates in (
        [option for option in options if "".join(split_words(option)) == joined],
        [
            option
            for option in options
            if split_words(option)[: len(text_words)] == text_words and len(joined) > 2
        ],
        [option for option in options if _is_option_variant(text_words, split_words(option))],
        [
            option
            for option in options
            if len(numbers) == 1 and _extract_numbers(split_words(option)) == numbers
        ],
    ):
        if candidates:
            return candidates[0] if len(candidates) == 1 else None
    return None


def match_part(name: str, part_ids: Collection[str]) -> str | None:
    """Return the part id that `name` refers to, ignoring case and prefixes (`1d`, `part_D`)."""
    if name in part_ids:
        return name
    ids_by_words = {"".join(split_words(part_id)): part_id for part_id in part_ids}
    remaining = list(split_words(name))
    while remaining:
        joined = "".join(remaining)
        for candidate in (joined, joined.removeprefix("part")):
            if candidate in ids_by_words:
                return ids_by_words[candidate]
        first_word = remaining.pop(0)
        if first_word not in _PART_PREFIXES and not first_word[0].isdigit():
            break
    return None


def select_best_names(names: Sequence[str], quantity: str) -> list[str]:
    """Return the `names` that share the most words with `quantity`, or all if those conflict."""
    quantity_words = split_words(quantity)
    scores = [_count_shared_words(quantity_words, split_words(name)) for name in names]
    best_names = [name for name, score in zip(names, scores, strict=True) if score == max(scores)]
    # `mse_train` is not the test MSE, even if it is the only name that contains "mse".
    conflicting_word = (
        "test" if any(are_similar_words("train", word) for word in quantity_words) else "train"
    )
    compatible_names = [
        name
        for name in best_names
        if not any(are_similar_words(conflicting_word, word) for word in split_words(name))
    ]
    return best_names if compatible_names else list(names)


def _rename_coefficients(words_by_name: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Name a fitted line's two coefficients, of which software names the slope by its predictor."""
    is_intercept = [words in _INTERCEPT_NAMES for words in words_by_name]
    if sorted(is_intercept) != [False, True]:
        return words_by_name
    return [("intercept",) if flag else ("slope",) for flag in is_intercept]


@lru_cache(maxsize=4096)
def _match_label_by_words(name_words: tuple[str, ...], labels: tuple[str, ...]) -> str | None:
    for is_equal in (
        lambda words: words == name_words,
        lambda words: "".join(words) == "".join(name_words),
        lambda words: words in _INTERCEPT_NAMES and name_words in _INTERCEPT_NAMES,
    ):
        if name_words and (equal := [label for label in labels if is_equal(split_words(label))]):
            return equal[0] if len(equal) == 1 else None
    shared_words = set.intersection(*(set(split_words(label)) for label in labels))
    matches: dict[str, set[str]] = {}
    for label in labels:
        distinctive_words = set(split_words(label)) - shared_words
        if distinctive_words and all(
            any(are_similar_words(word, name_word) for name_word in name_words)
            for word in distinctive_words
        ):
            matches[label] = distinctive_words
    most_specific = [
        label for label in matches if all(other <= matches[label] for other in matches.values())
    ]
    return most_specific[0] if len(most_specific) == 1 else None


def _match_label_by_initial(name_words: tuple[str, ...], labels: tuple[str, ...]) -> str | None:
    matches = [label for label in labels if label[0].isalpha() and label[0].lower() in name_words]
    return matches[0] if len(matches) == 1 else None


def _is_option_variant(text_words: tuple[str, ...], option: tuple[str, ...]) -> bool:
    """Return whether the text is the option inflected (underfitting) or followed by a noun."""
    extra_words = text_words[len(option) :]
    if len(text_words) < len(option) or not _OPTION_SUFFIXES.issuperset(extra_words):
        return False
    return all(_stem_word(a) == _stem_word(b) for a, b in zip(text_words, option, strict=False))


def _count_shared_words(words: tuple[str, ...], name_words: tuple[str, ...]) -> int:
    return sum(1 for word in words if any(are_similar_words(word, other) for other in name_words))


def _stem_word(word: str) -> str:
    return re.sub(r"(?<=\w{4})(t+(s|ing|ed|ion)?|s|ing|ed)$", "", word)


def are_similar_words(left: str, right: str) -> bool:
    """Return whether the words are equal, or one abbreviates the other (lin, quad, cube)."""
    short, long = sorted((left, right), key=len)
    if len(short) < 3 or short[0].isdigit():
        return left == right
    return long.startswith(short.removesuffix("e") if len(short) > 3 else short)


def _extract_numbers(name: tuple[str, ...]) -> list[str]:
    return [word for word in name if word[0].isdigit()]
