"""Generation of candidate slips from the structure of an assignment's solution."""

from reference.assignment import Assignment
from seedgrade.grading.slips.data import generate_data_slips
from seedgrade.grading.slips.distributions import generate_distribution_slips
from seedgrade.grading.slips.results import generate_authored_slips, generate_result_slips
from seedgrade.grading.slips.seeds import generate_seed_slips
from seedgrade.grading.slips.settings import generate_setting_slips
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.slips.solution_structure import SolutionStructure

_SLIP_GENERATORS = (
    generate_authored_slips,
    generate_setting_slips,
    generate_seed_slips,
    generate_data_slips,
    generate_distribution_slips,
    generate_result_slips,
)


def generate_slips(assignment: Assignment) -> list[Slip]:
    """Return all candidate slips for `assignment`, in descending order of prior."""
    structure = SolutionStructure(assignment)
    slips = [slip for generate in _SLIP_GENERATORS for slip in generate(structure)]
    return sorted(slips, key=lambda slip: -slip.prior)
