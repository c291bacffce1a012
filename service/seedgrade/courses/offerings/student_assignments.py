"""The service that gives one student their handout, seeds, progress and solution."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from reference import Figure
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.access import Principal, require_staff, resolve_student_id
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import (
    compute_score,
)
from seedgrade.courses.domain.submission_result import SubmissionResult
from seedgrade.courses.errors import ForbiddenError, InvalidValueError
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.queries import (
    get_all_grade_records,
    get_grade_record,
    save_grade_records,
)
from seedgrade.courses.grades.seed_groups import SeedGroup, find_seed_groups
from seedgrade.courses.offerings.offering_access import get_readable_config
from seedgrade.courses.offerings.outlines import OutlinedAssignment
from seedgrade.courses.offerings.public_seeds import find_public_seeds
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.offerings.seeds import derive_personal_seeds, get_seed_secret, lacks_seeds
from seedgrade.courses.offerings.student_views import StudentAssignment, build_student_assignment
from seedgrade.courses.offerings.trial_task import TrialSubmission, grade_trial
from seedgrade.courses.preparation.student_keys import StudentKeys, find_student_keys
from seedgrade.courses.queries import get_member
from seedgrade.store.members import Member
from seedgrade.workers.pool import Priority

MAX_TRIALS = 50


@dataclass
class StudentSolution:
    """The answer key, code and figures for one student's seeds and route."""

    seeds: dict[str, int]
    route: str | None
    key: dict[str, Any]
    code: str
    language: str
    figures: list[Figure]


class StudentAssignmentService:
    """Builds a student's view of an offering.

    Students get their own view. Staff get that of `student_id`, or the general one for None.
    """

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def get_assignment(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str | None = None,
    ) -> StudentAssignment:
        """Return the handout and progress. Deriving new personal seeds can take a second.

        Raises:
            ForbiddenError: A student requested it before the opening time.
        """
        config, student, state = self._load_student(principal, course_id, assignment_id, student_id)
        if principal.role == "student":
            loaded_assignment = self._context.assignments.get_offered(config)
        else:
            loaded_assignment = self._context.assignments.get_offered_or_outline(config)
        seeds = self._ensure_seeds(loaded_assignment, config, student, state)
        return build_student_assignment(
            loaded_assignment, config, student, state, seeds, self._context.now()
        )

    def preview_assignment(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str | None,
        trials: Sequence[TrialSubmission],
    ) -> tuple[StudentAssignment, SubmissionResult | None]:
        """Return a student's view after `trials`, and the last one's result. Staff only.

        No trial is stored. They are graded as if sent now, even while the offering is not open.

        Raises:
            UserError: A trial would be rejected, or there are more than MAX_TRIALS.
        """
        require_staff(principal, course_id)
        if len(trials) > MAX_TRIALS:
            raise InvalidValueError(
                f"A preview takes {MAX_TRIALS} trials. Reload it to start again."
            )
        config, student, state = self._load_student(principal, course_id, assignment_id, student_id)
        loaded_assignment = self._context.assignments.get_offered(config)
        if config.has_personal_seeds:
            state.seeds = self._ensure_seeds(loaded_assignment, config, student, state)
        seeds_owner = student.id if student else ""
        with self._context.database.read() as connection:
            public_seeds = find_public_seeds(
                connection, self._context, loaded_assignment, config, [seeds_owner]
            )[seeds_owner]
        result, sent_at = None, self._context.now().timestamp()
        for trial in trials:
            state, result = self._context.workers.submit(
                loaded_assignment,
                grade_trial,
                config,
                state,
                trial,
                public_seeds,
                sent_at,
                priority=Priority.PRACTICE,
            ).result()
        view = build_student_assignment(
            loaded_assignment, config, student, state, config.get_seeds(state), self._context.now()
        )
        return view, result

    def list_seed_groups(
        self, principal: Principal, course_id: str, assignment_id: str, section: str | None = None
    ) -> list[SeedGroup]:
        """List the students who chose the same seeds. Staff only.

        With `section`, only groups that have a student in it are listed, each in full.
        """
        load_records = partial(
            CourseGradeRecords.load, self._context, principal, course_id, assignment_id
        )
        groups = find_seed_groups(load_records())
        if section is None:
            return groups
        student_ids = load_records(section).members.keys()
        return [group for group in groups if not student_ids.isdisjoint(group.students)]

    def get_solution(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str | None = None,
    ) -> StudentSolution:
        """Return the solution on the student's seeds and route.

        Raises:
            ForbiddenError: A student requested it before its release.
        """
        config, student, state = self._load_student(principal, course_id, assignment_id, student_id)
        if principal.role == "student" and not config.released:
            raise ForbiddenError(f"The solution to {assignment_id} has not been released.")
        loaded_assignment = self._context.assignments.get_offered(config)
        seeds = self._ensure_seeds(loaded_assignment, config, student, state)
        graded_route = compute_score(config, state).route
        route, key, figures = self._context.workers.submit(
            loaded_assignment, _compute_solution, seeds, graded_route, priority=Priority.SUBMISSION
        ).result()
        solution_code = loaded_assignment.render_solution(seeds, route)
        return StudentSolution(
            seeds=seeds or dict(loaded_assignment.assignment.seeds),
            route=route,
            key=key,
            code=solution_code.code,
            language=solution_code.language,
            figures=figures,
        )

    def _load_student(
        self, principal: Principal, course_id: str, assignment_id: str, student_id: str | None
    ) -> tuple[OfferingConfig, Member | None, GradeState]:
        student_id = resolve_student_id(principal, course_id, student_id)
        with self._context.database.read() as connection:
            config = get_readable_config(
                connection, principal, course_id, assignment_id, self._context.now()
            )
            if student_id is None:
                return config, None, GradeState()
            student = get_member(connection, course_id, student_id, "student")
            state = get_grade_record(connection, config, student_id).state
        return config, student, state

    def _ensure_seeds(
        self,
        loaded_assignment: LoadedAssignment,
        config: OfferingConfig,
        student: Member | None,
        state: GradeState,
    ) -> dict[str, int] | None:
        """Return the student's assigned or reported seeds, or None for the default seeds.

        New seeds are stored before they are returned, so that they cannot change once shown.
        """
        if student is None or not config.has_personal_seeds:
            return config.get_seeds(state)
        is_outline = isinstance(loaded_assignment, OutlinedAssignment)
        if is_outline or not lacks_seeds(loaded_assignment, state.seeds):
            return state.seeds
        with self._context.database.read() as connection:
            secret = get_seed_secret(connection)
            prepared = find_student_keys(connection, config, loaded_assignment, [student.id])
        if prepared and state.seeds is None:
            seeds = StudentKeys.parse(prepared[student.id]).seeds
        else:
            seeds = self._context.workers.submit(
                loaded_assignment,
                _derive_seeds,
                secret,
                config.course,
                student.id,
                state.seeds,
                priority=Priority.VERDICT,
            ).result()
        with self._context.write_transaction(config.course) as connection:
            config = get_offering_config(connection, config.course, config.assignment)
            record = get_grade_record(connection, config, student.id)
            if lacks_seeds(loaded_assignment, record.state.seeds):
                if loaded_assignment.grader.source.seed_pool:
                    # Choose again under the lock, so that the pool is spread evenly.
                    records = get_all_grade_records(connection, config).values()
                    seeds = derive_personal_seeds(
                        secret,
                        self._context.assignments.get_offered(config),
                        config.course,
                        student.id,
                        record.state.seeds,
                        [other.state.seeds for other in records if other.state.seeds],
                    )
                record.state.seeds = seeds
                save_grade_records(connection, config, [record], self._context.now())
        return record.state.seeds


def _derive_seeds(
    loaded_assignment: LoadedAssignment,
    secret: str,
    course_id: str,
    student_id: str,
    existing_seeds: dict[str, int] | None,
) -> dict[str, int]:
    return derive_personal_seeds(secret, loaded_assignment, course_id, student_id, existing_seeds)


def _compute_solution(
    loaded_assignment: LoadedAssignment, seeds: dict[str, int] | None, route: str | None
) -> tuple[str | None, dict[str, Any], list[Figure]]:
    """Return `route` with its key and figures, or None with the default route's if it is gone."""
    grader = loaded_assignment.grader
    is_default_route = route in (None, grader.source.default_route.name)
    if not is_default_route and route not in grader.list_routes(seeds):
        route = None  # The assignment has been edited since the student was graded.
    return route, grader.compute_answer_key(seeds, route), grader.compute_figures(seeds, route)
