"""Publishing, releasing and withdrawing offerings."""

from dataclasses import replace

from seedgrade.catalog.variant import Variant
from seedgrade.courses.access import Principal, require_admin, require_member, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import Offering, OfferingConfig
from seedgrade.courses.domain.policy import Policy
from seedgrade.courses.field_changes import diff_fields
from seedgrade.courses.grades.queries import (
    get_grade_record,
    rescore_offering,
)
from seedgrade.courses.offerings.config_builder import build_offering_config, require_known_sections
from seedgrade.courses.offerings.config_history import save_replaced_config
from seedgrade.courses.offerings.fixed_answers import (
    require_unreleased_answers,
    require_valid_choices,
)
from seedgrade.courses.offerings.policy_changes import (
    PolicyChange,
    describe_offering,
    list_policy_warnings,
)
from seedgrade.courses.offerings.practice import wait_for_cache_expiry
from seedgrade.courses.offerings.queries import (
    find_offering_config,
    get_offering_config,
    is_same_config,
    list_offering_configs,
    save_offering_config,
)
from seedgrade.courses.offerings.release_checks import (
    get_enrolled_states,
    require_no_running_extensions,
)
from seedgrade.courses.offerings.solution_access import require_may_publish, require_may_release
from seedgrade.courses.offerings.variants import prepare_variant
from seedgrade.courses.queries import get_course
from seedgrade.courses.versions import require_unchanged
from seedgrade.store.audit import AuditScope
from seedgrade.store.database import Connection


class OfferingService:
    """Publishes, lists, releases and withdraws a course's offerings."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def publish_offering(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        policy: Policy,
        expected_version: int | None = None,
        variant: Variant | None = None,
        keep_launch_requirement: bool = False,
    ) -> tuple[Offering, bool]:
        """Publish an assignment, or replace its whole policy and rescore it. Staff only.

        With `variant`, it is published as that variant. None keeps an offering's stored variant.
        With `keep_launch_requirement`, an existing offering keeps its stored `requires_launch`.

        Returns:
            The offering, and whether it was created.

        Raises:
            ConflictError: The seeds mode or the variant's values change after a submission.
            ForbiddenError: Publishing would show the solution to another course's student.
            InvalidValueError: `policy` or `variant` is invalid for the assignment.
            StaleVersionError: The offering changed after `expected_version`.
        """
        change = self.change_policy(
            principal,
            course_id,
            assignment_id,
            policy,
            expected_version,
            variant=variant,
            keep_launch_requirement=keep_launch_requirement,
        )
        return change.offering, change.created

    def change_policy(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        policy: Policy,
        expected_version: int | None = None,
        dry_run: bool = False,
        variant: Variant | None = None,
        keep_launch_requirement: bool = False,
    ) -> PolicyChange:
        """Perform `publish_offering`, and return its full effect. `dry_run` rolls it back."""
        require_staff(principal, course_id)
        assignments = self._context.assignments
        # A slow load or verification precedes the lock.
        variant = prepare_variant(self._context, course_id, assignment_id, variant, policy.seeds)
        now = self._context.now()
        with self._context.write_transaction(course_id, dry_run) as connection:
            get_course(connection, course_id)
            scope = AuditScope.for_offering(course_id, assignment_id)
            require_unchanged(connection, scope, expected_version)
            old_config = find_offering_config(connection, course_id, assignment_id)
            if old_config and keep_launch_requirement:
                policy = replace(policy, requires_launch=old_config.policy.requires_launch)
            config, loaded_assignment = build_offering_config(
                connection, assignments, course_id, assignment_id, policy, variant, old_config
            )
            require_valid_choices(loaded_assignment, config)
            if old_config is None or old_config.variant != config.variant:
                require_unreleased_answers(connection, assignments, loaded_assignment, config)
                require_may_publish(
                    connection, assignments, principal, course_id, loaded_assignment, now
                )
            require_known_sections(connection, old_config, config)
            score_changes = []
            if old_config is None or not is_same_config(config, old_config):
                self._save_config(connection, principal, old_config, config, "publish")
                score_changes = rescore_offering(connection, config, now, principal, "publish")
            states = get_enrolled_states(connection, config)
        if not dry_run:
            wait_for_cache_expiry(old_config, config)
        return PolicyChange(
            offering=config.build_offering(GradeState(), now),
            created=old_config is None,
            changes=diff_fields(describe_offering(old_config), describe_offering(config)),
            score_changes=sorted(
                (change for change in score_changes if change.student in states),
                key=lambda change: change.student,
            ),
            warnings=list_policy_warnings(old_config, config, states, now),
        )

    def list_offerings(self, principal: Principal, course_id: str) -> list[Offering]:
        """Return the course's offerings.

        For a student, hidden offerings are omitted and the others include their extensions.
        """
        require_member(principal, course_id)
        now = self._context.now()
        with self._context.database.read() as connection:
            get_course(connection, course_id)
            configs = list_offering_configs(connection, course_id)
            if principal.is_staff_of(course_id):
                return [config.build_offering(GradeState(), now) for config in configs]
            states = [
                get_grade_record(connection, config, principal.id).state for config in configs
            ]
        return [
            config.build_offering(state, now)
            for config, state in zip(configs, states, strict=True)
            if config.is_visible(state)
        ]

    def get_offering(self, principal: Principal, course_id: str, assignment_id: str) -> Offering:
        """Return one offering, as `list_offerings` would for `principal`."""
        require_member(principal, course_id)
        is_staff = principal.is_staff_of(course_id)
        with self._context.database.read() as connection:
            config = get_offering_config(
                connection, course_id, assignment_id, include_withdrawn=is_staff
            )
            if is_staff:
                state = GradeState()
            else:
                state = get_grade_record(connection, config, principal.id).state
                config.require_visible(state)
        return config.build_offering(state, self._context.now())

    def find_variant(
        self, principal: Principal, course_id: str, assignment_id: str
    ) -> Variant | None:
        """Return the variant that is published as `assignment_id`, if it is one. Staff only."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            config = find_offering_config(connection, course_id, assignment_id)
        return config.variant if config else None

    def release_solution(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        released: bool = True,
        expected_version: int | None = None,
        force: bool = False,
    ) -> Offering:
        """Show students the answer key and solution, which closes the offering. Staff only.

        `released=False` hides them again.

        Raises:
            ConflictError: An extension is still running, or another offering is accepting the
                same answers and `force` is false.
            ForbiddenError: `force` is true, and `principal` is not the admin.
        """
        require_staff(principal, course_id)
        if force:
            require_admin(principal)
        with self._context.write_transaction(course_id) as connection:
            old_config = get_offering_config(connection, course_id, assignment_id)
            scope = AuditScope.for_offering(course_id, assignment_id)
            require_unchanged(connection, scope, expected_version)
            if released and not old_config.released:
                now = self._context.now()
                require_no_running_extensions(connection, old_config, now)
                if not force:
                    require_may_release(connection, self._context.assignments, old_config, now)
            config = replace(old_config, released=released)
            if released != old_config.released:
                action = "release" if released else "unrelease"
                self._save_config(connection, principal, old_config, config, action)
        wait_for_cache_expiry(old_config, config)
        return config.build_offering(GradeState(), self._context.now())

    def withdraw_offering(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        expected_version: int | None = None,
    ) -> None:
        """Hide an offering from students until it is published again. Staff only.

        Its submissions and grades are retained.
        """
        require_staff(principal, course_id)
        with self._context.write_transaction(course_id) as connection:
            old_config = get_offering_config(connection, course_id, assignment_id)
            scope = AuditScope.for_offering(course_id, assignment_id)
            require_unchanged(connection, scope, expected_version)
            config = replace(old_config, withdrawn=True)
            if not old_config.withdrawn:
                self._save_config(connection, principal, old_config, config, "withdraw")
        wait_for_cache_expiry(old_config, config)

    def _save_config(
        self,
        connection: Connection,
        principal: Principal,
        old_config: OfferingConfig | None,
        config: OfferingConfig,
        action: str,
    ) -> None:
        save_offering_config(connection, config)
        if old_config:
            save_replaced_config(connection, old_config, self._context.now())
        changes = diff_fields(describe_offering(old_config), describe_offering(config))
        self._context.add_audit_entry(
            connection, principal, config.course, action, "", config.assignment, changes=changes
        )
