"""Attempt fingerprints are stored, so a changed one would charge an attempt for a resent answer.

The expected values come from release 0.1.0, which serialized with orjson. Never regenerate them.
"""

import pytest

from reference.answer_types import Choice, Counts, Number, Numbers, Prose
from seedgrade.courses.domain.answer_admission import compute_fingerprint
from seedgrade.grading.parsing.answers import parse_answer

NUMBER = Number()
ABSOLUTE = Number(absolute=0.001)
MEANS = Numbers("mean_x", "mean_y")
COUNTS = Counts("linear", "quadratic", "cubic")
PROSE = Prose("Gives a reason.")

RELEASED_FINGERPRINTS = [
    (NUMBER, 1e-7, "994bc3f2ac31f03e2ac8342091fa6f89"),
    (NUMBER, 1e-6, "c003496374e493fe8b29cfffedecd46d"),
    (NUMBER, 1e-5, "282c91b7801048dc7da23184f6b8cb00"),
    (NUMBER, 1e-4, "7479fc16f2a26f9313604bb0f78be2c2"),
    (NUMBER, 1e15, "7de5fd5ef571ad4f34155ad77c50b3af"),
    (NUMBER, 1e16, "df8e0f8a5c335e4d2d8aca48f4fc199b"),
    (NUMBER, 1e21, "2c3ee42ec845a8922e39a486cf9d7fd9"),
    (NUMBER, -2.5e22, "674a851750288fb4acc3edfefe2b9c38"),
    (NUMBER, 9.9e149, "c775198a4fe970405a7278f13960f316"),
    (NUMBER, 5e-324, "d1580117a9bba6816c925ba8c7af193a"),
    (NUMBER, 0, "a51fca6543dd76c40ec01f14093d5e06"),
    (NUMBER, 90, "01f67d5cecae8a445e1bb0ac3c6a1050"),
    (NUMBER, 9.29, "999f5aa9640b2afc88c60ae309260da5"),
    (NUMBER, "9.2900", "999f5aa9640b2afc88c60ae309260da5"),
    (NUMBER, "12.5%", "86e9a8121a81843ce2f1f09e5e873b42"),
    (NUMBER, 0.30000000000000004, "60f430752f2fc0976fd965930b66ab13"),
    (ABSOLUTE, 1e-7, "e1698a51d50f2d65a10579625406e6d0"),
    (ABSOLUTE, 1e16, "93c83c4d248bdeaa7239ff12f3732730"),
    (Number(relative=0.01), 9.29, "312e45b6bd87f7ee69e42022cac328bd"),
    # `relative` >= 1 and an omitted label give infinite bounds, serialized as null.
    (Number(relative=1), 2.5, "51b276a064a60b7ae76ce0fd52920f76"),
    (Number(relative=1), -2.5, "bc6aa3900771a181ffa1d0c257c62a98"),
    (MEANS, {"mean_x": -1e-7}, "8fa285efdc31e484a9ab3b0f6542b66b"),
    (MEANS, {"mean_y": 1e16}, "91424bc95d9d7bbf0834657503b0ff4d"),
    (MEANS, {"mean_x": 0.13, "mean_y": -0.4997}, "70ed9adb113ff004dfd585f182cb69cd"),
    # A choice is serialized as an integer index, and counts as floats.
    (Choice(1, 3, 9, 25, 125), 9, "afebefeaa71b2537c1e2d19b0b35e509"),
    (Choice("bias", "variance"), "bias", "497d0bfdf2922e62384312c7601c997f"),
    (Choice("bias", "variance"), "variance", "b96bec7cbbc5b142eef324cd5caa6f4e"),
    (COUNTS, {"linear": 44, "quadratic": 40, "cubic": 16}, "dd7f6f880733897ca2cf55c309051e5c"),
    (COUNTS, {"quadratic": 100}, "bcdfca5dfee670a59603d2329fe4f84e"),
    (PROSE, ["One.", "Two."], "cfe6906eca66e9735cc6c7c978a7a994"),
    (PROSE, 'Le "bruit" l’emporte.\n\tσ² \\ \x1f\x7f\u2028 🎲', "6750ffef38d86772682207c779ba10c1"),
]


@pytest.mark.parametrize(("kind", "answer", "expected"), RELEASED_FINGERPRINTS)
def test_fingerprint_matches_the_released_value(kind, answer, expected):
    assert compute_fingerprint(parse_answer(kind, answer)) == expected
