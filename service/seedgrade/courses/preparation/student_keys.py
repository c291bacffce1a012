"""One student's personal seeds and answer keys, in the form that the database keeps."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from reference.execution.routes import Route
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.offerings.seeds import derive_personal_seeds
from seedgrade.grading.routes import RouteKeys
from seedgrade.store import prepared_keys
from seedgrade.store.database import Connection


@dataclass
class StudentKeys:
    """A student's seeds, and the answer key on each route by name, the default route first."""

    seeds: dict[str, int]
    by_route: dict[str, dict[str, tuple[int | float, ...]]]

    @staticmethod
    def parse(content: str) -> StudentKeys:
        """Parse the result of `compute_student_keys`."""
        return _ADAPTER.validate_json(content)

    def fill_cache(self, loaded_assignment: LoadedAssignment) -> None:
        """Give the keys to this process's grader, which then needn't compute them."""
        grading_cache = loaded_assignment.grader.cache
        seed_values = grading_cache.create_context(self.seeds).seeds
        by_route = {Route.from_name(name): key for name, key in self.by_route.items()}
        grading_cache.default_keys.put(seed_values, next(iter(by_route.values())))
        grading_cache.route_keys.get_or_compute(
            seed_values, lambda: RouteKeys(by_route, grading_cache.parts)
        )

    def are_correct(self, loaded_assignment: LoadedAssignment, answers: Mapping[str, Any]) -> bool:
        """Return whether raw `answers` are correct on some route, and so need no diagnosis."""
        parsed_answers = loaded_assignment.grader.parse_answers(answers).answers
        return any(
            all(
                answer.matches_key(answer_key[part_id])
                for part_id, answer in parsed_answers.items()
                if part_id in answer_key
            )
            for answer_key in self.by_route.values()
        )


_ADAPTER = TypeAdapter(StudentKeys)


def compute_student_keys(
    loaded_assignment: LoadedAssignment,
    secret: str,
    course_id: str,
    student_id: str,
    existing_seeds: dict[str, int] | None,
) -> str:
    """Derive a student's seeds and compute their keys, as JSON. A worker process runs this."""
    seeds = derive_personal_seeds(secret, loaded_assignment, course_id, student_id, existing_seeds)
    route_keys = loaded_assignment.grader.cache.create_context(seeds).get_route_keys()
    by_route = {route.name: key for route, key in route_keys.by_route.items()}
    return _ADAPTER.dump_json(StudentKeys(seeds, by_route)).decode()


def find_student_keys(
    connection: Connection,
    config: OfferingConfig,
    loaded_assignment: LoadedAssignment,
    student_ids: Collection[str],
) -> dict[str, str]:
    """Return, by student id, the serialized keys that are prepared for `loaded_assignment`."""
    if not config.has_personal_seeds:
        return {}
    return prepared_keys.select_contents(
        connection,
        config.course,
        config.assignment,
        get_preparation_version(loaded_assignment),
        student_ids,
    )


def get_preparation_version(loaded_assignment: LoadedAssignment) -> str:
    """Return a value that changes whenever prepared data can: with the assignment or the code."""
    return f"{loaded_assignment.version} {_get_package_versions()}"


@cache
def _get_package_versions() -> str:
    return " ".join(version(package) for package in ("seedgrade", "numpy", "scipy"))
