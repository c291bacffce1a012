"""Endpoints that publish an assignment, edit its policy, release its solution and withdraw it."""

from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from seedgrade.catalog import LoadedAssignment
from seedgrade.catalog.variant import Variant
from seedgrade.courses import ConflictError, Policy, PolicyInput
from seedgrade.courses.offerings.outlines import OutlinedAssignment
from seedgrade.courses.offerings.policy_changes import PolicyChange
from seedgrade.courses.offerings.solution_access import KeyInUseError
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.staff.assignment.variant_form import VariantForm
from seedgrade.web.staff.filters import build_section_field_name
from seedgrade.web.staff.forms import FormState, compute_digest
from seedgrade.web.staff.page_context import (
    ASSIGNMENT_PATH,
    AssignmentContextDep,
    AssignmentPageContext,
)

router = APIRouter(prefix=ASSIGNMENT_PATH)


@router.get("/settings")
def show_settings(context: AssignmentContextDep) -> Response:
    """Show the offering's settings, or the publish form if the assignment is unpublished."""
    return _render_settings_page(context)


@router.post("/settings")
def save_policy(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Save the submitted policy. If it lowers a score or has a warning, ask for confirmation."""
    with context.bind_form("policy", form_data) as form:
        variant_form = _find_variant_form(context)
        variant = variant_form.parse_variant(form) if variant_form else None
        return _submit_policy(context, form, context.assignment_id, variant, _render_settings_page)
    return show_settings(context)


@router.get("/variant")
def show_new_variant(context: AssignmentContextDep) -> Response:
    """Show the form that publishes a variant of this assignment, or a copy of this variant."""
    return _render_new_variant_page(context)


@router.post("/variant")
def publish_variant(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Verify the submitted variant, and publish it under its new id."""
    with context.bind_form("policy", form_data) as form:
        variant_id = form.get_text("variant_id").strip()
        if variant_id in {offering.id for offering in context.list_offerings()}:
            raise ConflictError(f"{variant_id} is already published. Give the variant a new id.")
        variant = _build_new_variant_form(context).parse_variant(form)
        return _submit_policy(context, form, variant_id, variant, _render_new_variant_page)
    return show_new_variant(context)


@router.post("/release")
def release_solution(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Release the solution to students, which closes the assignment."""
    return _set_released(context, form_data, released=True)


@router.post("/hide")
def hide_solution(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Undo the release of the solution."""
    return _set_released(context, form_data, released=False)


@router.post("/withdraw")
def withdraw_offering(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Hide the assignment from students, keeping their work."""
    with context.bind_form("withdraw", form_data) as form:
        context.services.offerings.withdraw_offering(
            context.principal, context.course_id, context.assignment_id, form.parse_version()
        )
        return context.redirect_to("settings", flash_key="withdrawn")
    return show_settings(context)


def _submit_policy(
    context: AssignmentPageContext,
    form: FormState,
    assignment_id: str,
    variant: Variant | None,
    render_preview: Callable[[AssignmentPageContext, PolicyChange, str], Response],
) -> Response:
    change_policy = partial(
        context.services.offerings.change_policy,
        context.principal,
        context.course_id,
        assignment_id,
        policy=_parse_policy(form, context.get_loaded_assignment()),
        expected_version=form.parse_version(),
        variant=variant,
    )
    preview = change_policy(dry_run=True)
    # The digest ties a confirmation to the consequences that were shown.
    digest = compute_digest((preview.changes, preview.lowered_scores, preview.warnings))
    if (preview.lowered_scores or preview.warnings) and form.get_text("confirmed") != digest:
        return render_preview(context, preview, digest)
    flash_key = "published" if change_policy().created else "saved"
    return RedirectResponse(f"{context.build_assignment_url(assignment_id)}?done={flash_key}", 303)


def _find_variant_form(context: AssignmentPageContext) -> VariantForm | None:
    """Return the fields of the offering's variant, or None if it is broken or not a variant."""
    services, course_id = context.services, context.course_id
    variant = services.offerings.find_variant(context.principal, course_id, context.assignment_id)
    if variant is None or isinstance(context.get_loaded_assignment(), OutlinedAssignment):
        return None
    return VariantForm(services.assignments.get_assignment(course_id, variant.base), variant)


def _build_new_variant_form(context: AssignmentPageContext) -> VariantForm:
    loaded_assignment = context.get_loaded_assignment()
    return _find_variant_form(context) or VariantForm(
        loaded_assignment, Variant(loaded_assignment.id)
    )


def _render_new_variant_page(
    context: AssignmentPageContext, preview: PolicyChange | None = None, preview_digest: str = ""
) -> Response:
    variant_form = _build_new_variant_form(context)
    return context.render_page(
        "assignment/publish.html",
        loaded_assignment=variant_form.base,
        policy=_build_default_policy(variant_form.base),
        variant_form=variant_form,
        is_new_variant=True,
        preview=preview,
        preview_digest=preview_digest,
    )


def _build_default_policy(loaded_assignment: LoadedAssignment) -> Policy:
    seed_pool = loaded_assignment.grader.source.seed_pool
    return Policy("personal" if seed_pool is None or seed_pool else "shared")


def _set_released(context: AssignmentPageContext, form_data: FormData, released: bool) -> Response:
    with context.bind_form("release", form_data) as form:
        context.services.offerings.release_solution(
            context.principal,
            context.course_id,
            context.assignment_id,
            released=released,
            expected_version=form.parse_version(),
            force=bool(form.get_text("force")),
        )
        return context.redirect_to("settings", flash_key="released" if released else "hidden")
    can_force = isinstance(form.error, KeyInUseError) and context.principal.role == "admin"
    return _render_settings_page(context, can_force_release=can_force)


def _render_settings_page(
    context: AssignmentPageContext,
    preview: PolicyChange | None = None,
    preview_digest: str = "",
    can_force_release: bool = False,
) -> Response:
    offerings = {offering.id: offering for offering in context.list_offerings()}
    offering = offerings.get(context.assignment_id)
    render_page = partial(
        context.render_page, preview=preview, preview_digest=preview_digest, is_new_variant=False
    )
    if offering is None:
        loaded_assignment = context.get_loaded_assignment()
        return render_page(
            "assignment/publish.html",
            loaded_assignment=loaded_assignment,
            policy=_build_default_policy(loaded_assignment),
            variant_form=None,
        )
    loaded_assignment = context.get_loaded_assignment()
    return render_page(
        "assignment/settings.html",
        loaded_assignment=loaded_assignment,
        is_broken=isinstance(loaded_assignment, OutlinedAssignment),
        policy=offering.policy,
        can_force_release=can_force_release,
        variant_form=_find_variant_form(context),
    )


def _parse_policy(form: FormState, loaded_assignment: LoadedAssignment) -> Policy:
    part_ids = list(loaded_assignment.assignment.parts)
    points = {
        part_id: form.parse_number(f"points.{part_id}", f"Points for part {part_id}")
        for part_id in part_ids
    }
    attempt_limits = {
        part_id: form.parse_integer(f"attempts.{part_id}", f"Attempts at part {part_id}")
        for part_id in part_ids
    }
    selected_part_ids = form.get_texts("parts")
    return PolicyInput.from_fields(
        seeds=form.get_text("seeds"),
        max_attempts=form.parse_integer("max_attempts", "Attempts at each part"),
        opens=form.parse_datetime("opens", "Opens", is_deadline=False),
        due=form.parse_datetime("due", "Due"),
        closes=form.parse_datetime("closes", "Closes"),
        late_penalty=form.parse_percentage("late_penalty", "Late penalty") or 0.0,
        points={part_id: value for part_id, value in points.items() if value is not None},
        parts=None if set(selected_part_ids) == set(part_ids) else tuple(selected_part_ids),
        requires_launch=bool(form.get_text("requires_launch")),
        follow_through=form.parse_percentage("follow_through", "Credit after an earlier slip"),
        part_attempts={
            part_id: limit for part_id, limit in attempt_limits.items() if limit is not None
        },
        section_due={
            section: form.parse_datetime(build_section_field_name(section), f"Section {section}")
            for section in form.get_texts("sections")
        },
    ).to_policy()
