"""Students who chose the same seeds."""

from collections import defaultdict
from dataclasses import dataclass

from seedgrade.courses.grades.grade_service import CourseGradeRecords


@dataclass
class SeedGroup:
    """Students who have reported the same `seeds`, now or in an earlier submission.

    `former_students` are those among `students` who have since reported other seeds.
    """

    seeds: dict[str, int]
    students: list[str]
    former_students: list[str]


def find_seed_groups(records: CourseGradeRecords) -> list[SeedGroup]:
    """Return each set of seeds that several students have reported, the largest group first."""
    students_by_seeds = defaultdict(set)
    current_seeds = {}
    for student, state in records.iter_states():
        current_seeds[student.id] = records.config.get_seeds(state)
        for seeds in state.reported_seeds:
            students_by_seeds[tuple(seeds.items())].add(student.id)
    groups = [
        SeedGroup(
            seeds=dict(items),
            students=sorted(ids),
            former_students=sorted(id for id in ids if current_seeds[id] != dict(items)),
        )
        for items, ids in students_by_seeds.items()
        if len(ids) > 1
    ]
    return sorted(groups, key=lambda group: (-len(group.students), group.students))
