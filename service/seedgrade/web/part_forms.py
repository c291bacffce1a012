"""View models for the answer form."""

import json
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from reference.answer_types import ManualType, UploadType
from reference.steps import Part
from seedgrade.catalog import Handout
from seedgrade.courses.offerings.student_views import PartView
from seedgrade.grading.report import PartReport
from seedgrade.web.fields import FieldValues, get_field_names
from seedgrade.web.markup import render_part_markdown


@dataclass(kw_only=True)
class PartForm:
    """One part of an assignment, with its field values and its feedback.

    Attributes:
        values: The values to show in the fields.
        submitted_values: The values of the last submitted answer.
        view: The student's score and attempts in a course, or None in practice.
        is_graded: False for a part that the course leaves out. Later parts may refer to its text.
    """

    part: Part
    handout: Handout
    points: float
    values: FieldValues
    submitted_values: FieldValues
    report: PartReport | None
    is_editable: bool
    view: PartView | None = None
    is_graded: bool = True

    @classmethod
    def from_ungraded_part(cls, part: Part, handout: Handout) -> PartForm:
        """Build the form of a part that the course leaves out, which has only its text."""
        values = [""] * len(get_field_names(part))
        return cls(
            part=part,
            handout=handout,
            points=part.points,
            values=values,
            submitted_values=values,
            report=None,
            is_editable=False,
            is_graded=False,
        )

    @property
    def id(self) -> str:
        """The part's id."""
        return self.part.id

    @property
    def title_html(self) -> Markup:
        """The part's title from the handout."""
        return self._title_and_body[0]

    @property
    def body_html(self) -> Markup:
        """The part's text from the handout."""
        return self._title_and_body[1]

    @property
    def fields(self) -> list[tuple[str, str]]:
        """The name and value of each field."""
        return list(zip(get_field_names(self.part), self.values, strict=True))

    @property
    def status(self) -> str:
        """The grading status, or "withheld" for a computed answer that is pending."""
        if self.report is None:
            return "missing"
        if self.report.status == "pending" and not isinstance(self.part.kind, ManualType):
            return "withheld"
        return self.report.status

    @property
    def is_upload(self) -> bool:
        """Whether the answer is a plot or a file, which has no field."""
        return isinstance(self.part.kind, UploadType)

    @property
    def is_listed(self) -> bool:
        """False for a plot or a file that is worth nothing and has no mark."""
        return not self.is_upload or bool(self.points or (self.view and self.view.marks))

    @property
    def is_marked(self) -> bool:
        """Whether a person has marked the current answer."""
        return self.view is not None and any(mark.is_current for mark in self.view.marks)

    @cached_property
    def _title_and_body(self) -> tuple[Markup, Markup]:
        return render_part_markdown(self.handout.parts[self.id])


def serialize_field_values(values: FieldValues) -> str:
    """Serialize `values` for a hidden field, against which edits on that page are detected."""
    return json.dumps(values, ensure_ascii=False)


@dataclass(frozen=True)
class FormNotice:
    """A message beside the clicked button. `part_id` is "" for the button that sends all parts."""

    part_id: str
    text: str
    variant: str = "error"
