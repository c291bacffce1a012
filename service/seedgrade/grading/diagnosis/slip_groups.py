"""The groups in which slips are searched, and the construction of a group's slip tables."""

from collections.abc import Mapping
from functools import cache
from itertools import combinations
from typing import Literal, NamedTuple

from reference.answer_types import AnswerValues
from reference.assignment import Assignment
from reference.execution.routes import Route
from reference.execution.runner import AnswerKey, SolutionRunner
from reference.steps import Part
from seedgrade.grading.diagnosis.slip_tables import SlipRow, SlipTable
from seedgrade.grading.slips.slip import Slip

# Lower bounds on the number of draws that one step of a slip may make.
_MIN_COMMON_BUDGET = 150_000
_MIN_RARE_BUDGET = 2_200_000
_MAX_PAIRED_SLIPS = 16


class SingleSlip(NamedTuple):
    """The group of all variants of the slip with this `id`."""

    id: str


class PairedSlip(NamedTuple):
    """The group of `slip` combined with each common slip."""

    slip: Slip


SlipGroup = Literal["common", "rare", "pairs"] | SingleSlip | PairedSlip

SHARED_SEEDS_SLIP = Slip(
    "shared-seeds",
    "using the general handout's seeds, instead of your own,",
    "You have personal seeds: take them from your own copy of the handout.",
    prior=30,
    follows_through=False,
)

# The groups whose tables also hold the answer keys from `list_other_keys`.
GROUPS_WITH_OTHER_KEYS: tuple[SlipGroup, ...] = ("common", SingleSlip(SHARED_SEEDS_SLIP.id))


@cache
def get_route_slip(route: Route) -> Slip:
    """Return the slip of answering one part on `route`, and the other parts on another route."""
    return Slip(
        f"route={route.name}",
        f"drawing this part another way ({route.description})",
        "That is allowed, but all parts must be drawn the same way, and the rest don't fit it.",
        prior=0.3,
        route=route,
        follows_through=False,
    )


def list_other_keys(
    keys_by_route: Mapping[Route, AnswerKey], shared_key: AnswerKey | None
) -> list[tuple[Slip, AnswerKey]]:
    """Pair each route's answer key, and the shared seeds' if given, with the slip of using it."""
    other_keys = [(get_route_slip(route), key) for route, key in keys_by_route.items()]
    if shared_key is not None:
        other_keys.append((SHARED_SEEDS_SLIP, shared_key))
    return other_keys


def select_slips(group: SlipGroup, slips: list[Slip]) -> list[Slip]:
    """Return the members of `group`, given all `slips` in descending order of prior."""
    if group == "rare":
        return [slip for slip in slips if slip.rare]
    if isinstance(group, SingleSlip):
        return [slip for slip in slips if slip.id == group.id]
    common_slips = [slip for slip in slips if not slip.rare]
    if group == "common":
        return common_slips
    if group == "pairs":
        return _generate_likely_pairs(common_slips)
    first = group.slip
    return [first.combine_with(slip) for slip in common_slips if first.can_combine_with(slip)]


def compute_draw_costs(assignment: Assignment) -> dict[Part, list[int]]:
    """Return for each part the cost in draws of each data step that it depends on."""
    runner = SolutionRunner(assignment)
    return {
        part: [
            runner.get_draws(step, part.settings).cost
            for step in part.step.lineage
            if step.is_data_step
        ]
        for part in assignment.computed_parts
    }


def compute_draw_budget(group: SlipGroup, max_draw_cost: int) -> int:
    """Return the number of draws that one step of a slip in `group` may make.

    The budget grows with `max_draw_cost`, that of the solution's most expensive step.
    """
    budget = max(_MIN_COMMON_BUDGET, 2 * max_draw_cost)
    if group == "rare" or isinstance(group, SingleSlip):
        return max(_MIN_RARE_BUDGET, 5 * budget)
    return budget


def build_slip_table(
    part: Part,
    rows: list[SlipRow],
    deferred: list[Slip],
    *,
    answer_key: AnswerKey,
    other_keys: list[tuple[Slip, AnswerKey]],
) -> SlipTable:
    """Build the table of slip results for `part`.

    Args:
        part: The part.
        rows: The results of the slips that were run.
        deferred: The slips that exceeded their draw budget.
        answer_key: The correct answers. Results equal to them are omitted.
        other_keys: Slips whose results are already known, from `list_other_keys`.
    """
    rows = rows + _list_other_key_rows(part, other_keys)
    expected = answer_key[part.id]
    return SlipTable([(slip, values) for slip, values in rows if values != expected], deferred)


def _list_other_key_rows(part: Part, other_keys: list[tuple[Slip, AnswerKey]]) -> list[SlipRow]:
    """Return a row for each answer key, keeping only the first of routes with equal values."""
    rows = []
    seen: set[AnswerValues] = set()
    for slip, answer_key in other_keys:
        values = answer_key[part.id]
        if slip.route is None or values not in seen:
            rows.append((slip, values))
            seen.add(values)
    return rows


def _generate_likely_pairs(common_slips: list[Slip]) -> list[Slip]:
    """Combine the most common slips with each other, and with the most common transform."""
    candidates = [slip for slip in common_slips if not slip.credit]
    mutating_slips = [slip for slip in candidates if slip.mutations]
    generated_slips = [slip for slip in mutating_slips if not slip.authored]
    pairs = list(combinations(generated_slips[:_MAX_PAIRED_SLIPS], 2))
    transform_slip = next((slip for slip in candidates if slip.transform), None)
    if transform_slip:
        pairs += [(slip, transform_slip) for slip in mutating_slips[: 2 * _MAX_PAIRED_SLIPS]]
    return [first.combine_with(second) for first, second in pairs if first.can_combine_with(second)]
