import pytest

from seedgrade.compiler.errors import BuildError
from tests.support.compiler import create_python_script, write_source


def parse_options(directory, comment):
    script = create_python_script(write_source(directory, "hw.py", f"{comment}\nx = 1\n"))
    return script.comments[0].options.model_dump(exclude_defaults=True)


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("# answer: d", {"answer": "d"}),
        ("#answer:Q1,points:2.5", {"answer": "q1", "points": 2.5}),
        ("#| answer: 1", {"answer": "1"}),
        ("## answer: no, tolerance: 1e-3  # a remark", {"answer": "no", "absolute": 0.001}),
        ("# answer: d, tolerance: 2%", {"answer": "d", "relative": 0.02}),
        (
            "# answer: d, options: [yes, no, 1.10]",
            {"answer": "d", "options": ("yes", "no", "1.10")},
        ),
        ('# answer: d, prompt: "a, b:c"', {"answer": "d", "prompt": "a, b:c"}),
        (
            "# answer: d, kind: figure,\n#   rubric: [Has axes,\n#   {text: A curve, points: 1}]",
            {
                "answer": "d",
                "kind": "figure",
                "rubric": ({"text": "Has axes"}, {"text": "A curve", "points": 1}),
            },
        ),
    ],
)
def test_options_are_parsed(tmp_path, comment, expected):
    assert parse_options(tmp_path, comment) == expected


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "hw.py: no answer is marked"),
        ('x = """\n# answer: a\n"""', "hw.py: no answer is marked"),
        ("x = 1\n# answer: a", "hw.py:2: no statement follows"),
        ("# answer: a\n# answer: b\nx = 1", "hw.py:1: no statement follows"),
        ("x = 1  # answer: a", "hw.py:1: .* on its own line"),
        ("def f():\n    # answer: a\n    return 1", "hw.py:2: .* top-level statement"),
        ("# answer: a\nfor i in []: pass", "hw.py:1: part a must mark an expression"),
        ("# answer: a\n1\n# answer: a\n2", "hw.py:3: part a is already marked at .*hw.py:1"),
        ("# answer: the slope is positive\n1", "a part id has up to 40 letters"),
        ("# answer: a, pionts: 2\n1", "unknown option 'pionts'"),
        ("# answer: a, points: -1\n1", "points: .*greater than or equal to 0, got .-1."),
        ("# answer: a, points: nan\n1", "points: .*finite"),
        ("# answer: a, tolerance: wide\n1", "tolerance must be like 0.01 or 1%"),
        ("# answer: a, kind: figure\n1", "needs a rubric"),
        ("# answer: a, options: [one\n1", "not like"),
        ("# answer: a, options: [Yes, yes]\n1", "must differ by more than case"),
        ("# answer: a, points: 1, rubric: [{text: b, points: 2}]\n1", "rubric's points"),
    ],
)
def test_unusable_comments_are_located(tmp_path, code, message):
    with pytest.raises(BuildError, match=message):
        create_python_script(write_source(tmp_path, "hw.py", code))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("np.random.seed(7)\ntrain = draw(7)", {"train": 7}),
        ("seed_test = 3\nrng = default_rng(seed_test)", {"test": 3}),
        ("a = f(random_state=0)\nb = g(random_state=0)\nc = g(random_state=1)", {"a": 0, "c": 1}),
        ("def run(n, seed):\n    random.seed(seed)\nfit = run(10, 4)", {"fit": 4}),
        ("for i in range(5):\n    random.seed(100 + i)\n    x = draw()", {"x": 100}),
        ("SEEDS = {'a': 1}\nfor i in range(5):\n    random.seed(i)", {}),
        ("n = 50\nrandom.seed(n)\nx = draw(n)", {}),
    ],
)
def test_seeds_are_found_and_named(tmp_path, code, expected):
    script = create_python_script(write_source(tmp_path, "hw.py", f"{code}\n# answer: a\n1"))
    assert script.seeds == expected
