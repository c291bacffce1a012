import pytest

from reference import Assignment, Normal, Number
from reference.execution.runner import SolutionRunner, compute_route_answer_keys


def create_assignment():
    assignment = Assignment("Means", seeds={"data": 1}, settings={"n": 10, "shift": 0})
    runs = []

    @assignment.data(seed="data")
    def sample(stream, n):
        runs.append(n)
        return stream.in_any_order(x=Normal(n), y=Normal(n))[0]

    def mean(sample, shift):
        """The mean of {n} draws."""
        return sample.mean() + shift

    assignment.part("a", Number())(mean)
    assignment.part("b", Number(), shift=5)(mean)
    assignment.part("c", Number(), n=20)(mean)
    return assignment, mean, runs


def test_a_step_runs_once_for_each_set_of_the_settings_that_it_uses():
    assignment, _, runs = create_assignment()
    answer_key = SolutionRunner(assignment).compute_answer_key()
    assert runs == [10, 20]
    assert answer_key["a"] == pytest.approx((0.1322028,))  # set.seed(1); mean(rnorm(10))
    assert answer_key["b"][0] == answer_key["a"][0] + 5
    assert assignment.parts["c"].prompt == "The mean of 20 draws."


def test_routes_are_discovered_from_forks():
    answer_keys = compute_route_answer_keys(SolutionRunner(create_assignment()[0]))
    assert {route.name for route in answer_keys} == {
        generator + order
        for generator in ("r", "numpy", "numpy-legacy")
        for order in ("", "/y-first", "/row-by-row")
    }
    assert len({answer_key["a"] for answer_key in answer_keys.values()}) == 9


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda a, f: a.part("a", Number())(f), "must be unique"),
        (lambda a, f: a.part("D", Number())(f), "lowercase letters"),
        (lambda a, f: a.part("d", Number)(f), "kind must be an answer type"),
        (lambda a, f: a.part("d", Number(), points=-1)(f), "points must be >= 0 .*, got -1"),
        (lambda a, f: a.part("d", Number(), m=3)(f), "overrides m, which it never uses"),
        (lambda a, f: a.part("d", Number())(lambda n: n), "needs a docstring"),
        (lambda a, f: a.step(lambda size: size), "takes 'size', which is not a setting"),
        (lambda a, f: a.step(lambda stream: 0), "takes 'stream'"),
        (lambda a, f: a.data(), "either seed= or after="),
        (lambda a, f: a.data(seed="other"), "seed must be one of .*, got 'other'"),
        (lambda a, f: a.data(seed="data", repeat="often"), "must name a setting"),
        (lambda a, f: a.data(after=f), "after must be a data step"),
        (lambda a, f: a.slip(), "at least one step or part"),
        (lambda a, f: a.slip(f, credit=2), "credit must be between 0 and 1, got 2"),
        (lambda a, f: a.slip(print), "not a step or a part"),
        (lambda a, f: a.slip(f)(lambda: 0), "needs a docstring"),
        (lambda a, f: a.choice("d", "Which?", ["up", "down"], answer="left"), "must be one of"),
        (lambda a, f: Assignment("T", seeds={"data": 2**31}), "integer from 0"),
        (lambda a, f: Assignment("T", seeds={}, settings={"n": {}}), "must be a number"),
    ],
)
def test_invalid_definition_raises_a_descriptive_error(invalid_call, message):
    assignment, mean, _ = create_assignment()
    with pytest.raises(ValueError, match=message):
        invalid_call(assignment, mean)


def test_a_part_can_take_an_earlier_part():
    assignment, _, _ = create_assignment()

    @assignment.part("d", Number())
    def doubled(mean):
        """Twice the mean."""
        return 2 * mean

    answer_key = SolutionRunner(assignment).compute_answer_key()
    assert answer_key["d"][0] == 2 * answer_key["a"][0]
