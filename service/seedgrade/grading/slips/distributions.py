"""Slips in which a draw comes from the wrong distribution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from reference.data import Array
from reference.execution.runner import Mutation, StepCall
from reference.rng.distributions import Distribution, Normal, Uniform
from reference.rng.draws import DrawHandler, DrawRequest, Draws
from reference.steps import Step
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.slips.solution_structure import SolutionStructure

DistributionRule = Callable[[dict[str, Distribution]], Distribution]
_SINGLE_STEP_PRIOR = 0.2


@dataclass(frozen=True, eq=False)
class ReplaceDistribution(Mutation):
    """Draws the variable `name` from `rule(distributions)`, given the request's distributions."""

    steps: frozenset[Step]
    name: str
    rule: DistributionRule

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Replace the distribution of `name` in `request`."""
        if self.name in request.distributions:
            request = request._replace(
                distributions=request.distributions | {self.name: self.rule(request.distributions)}
            )
        return proceed(draws, request)


def generate_distribution_slips(structure: SolutionStructure) -> Iterator[Slip]:
    """Yield slips that replace one variable's distribution, in all steps or in one."""
    for name in dict.fromkeys(
        name for distributions in structure.distributions.values() for name in distributions
    ):
        steps = [step for step in structure.drawing_steps if name in structure.distributions[step]]
        advice = f"Check the distribution that the handout gives for {name}."
        for tag, description, prior, rule in _generate_alternatives(
            name, structure.distributions[steps[0]]
        ):
            slip_id, summary = f"{name}={tag}", f"drawing {name} {description}"
            mutation = ReplaceDistribution(frozenset(steps), name, rule)
            yield Slip(slip_id, summary, advice, prior, (mutation,), rare=prior < 0.5)
            if len(steps) < 2 or prior < 1:
                continue
            for step in steps:
                mutation = ReplaceDistribution(frozenset([step]), name, rule)
                step_summary = f"{summary} for {step.label} alone"
                yield Slip(
                    f"{slip_id}@{step.name}",
                    step_summary,
                    advice,
                    _SINGLE_STEP_PRIOR,
                    (mutation,),
                    rare=True,
                )


def _generate_alternatives(
    name: str, distributions: dict[str, Distribution]
) -> Iterator[tuple[str, str, float, DistributionRule]]:
    """Yield the id tag, description, prior and rule of each alternative distribution for `name`."""

    def get_size(distributions: dict[str, Distribution]) -> int:
        return distributions[name].size

    def get_sd(distributions: dict[str, Distribution]) -> float:
        return float(getattr(distributions[name], "sd", 1))

    distribution = distributions[name]
    if not isinstance(distribution, Normal | Uniform):
        return
    from_uniform = "from a uniform distribution"
    yield "uniform", f"{from_uniform} on 0 to 1", 1.2, lambda d: Uniform(get_size(d))
    for limit, prior in ((1, 0.5), (2, 0.2), (3, 0.2)):
        yield (
            f"uniform-{limit}",
            f"{from_uniform} on -{limit} to {limit}",
            prior,
            _build_symmetric_uniform_rule(name, limit),
        )
    if name != next(iter(distributions)):
        yield "one-value", "as one value for all rows", 0.4, lambda d: replace(d[name], size=1)
    yield "normal", "from a standard normal distribution", 1, lambda d: Normal(get_size(d))
    if (
        isinstance(distribution, Normal)
        and isinstance(distribution.sd, int | float)
        and distribution.sd != 1
    ):
        yield (
            "uniform-sd",
            f"{from_uniform} on ± its sd",
            0.4,
            lambda d: Uniform(get_size(d), -get_sd(d), get_sd(d)),
        )
        yield (
            "uniform-0-sd",
            f"{from_uniform} on 0 to its sd",
            0.4,
            lambda d: Uniform(get_size(d), 0, get_sd(d)),
        )
        description = "with its sd given as the mean, as rnorm(n, sigma) does,"
        yield "sd-as-mean", description, 1.5, lambda d: Normal(get_size(d), mean=get_sd(d))
    if isinstance(distribution, Uniform):
        description = "from a normal distribution, with the limits for its mean and sd,"
        yield "normal-limits", description, 0.4, lambda d: _convert_limits_to_normal(d[name])
    for other in distributions:
        if other != name and type(distributions[other]) is Normal:
            description = f"from the distribution of {other}"
            yield f"as-{other}", description, 0.5, _build_copy_rule(name, other)


def _convert_limits_to_normal(distribution: Distribution) -> Distribution:
    assert isinstance(distribution, Uniform)
    return Normal(distribution.size, distribution.low, distribution.high)


def _build_symmetric_uniform_rule(name: str, limit: float) -> DistributionRule:
    return lambda distributions: Uniform(distributions[name].size, -limit, limit)


def _build_copy_rule(name: str, other: str) -> DistributionRule:
    return lambda distributions: (
        distributions[other]
        if distributions[other].size == distributions[name].size
        else distributions[name]
    )
