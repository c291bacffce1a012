"""The template renderer of the public and student pages, with its Jinja filters."""

from datetime import UTC, datetime

from seedgrade.formatting import format_count
from seedgrade.grading.parsing.uploads import list_file_references
from seedgrade.http.rendering import TemplateRenderer
from seedgrade.web.markup import highlight_code, render_markdown
from seedgrade.web.part_forms import serialize_field_values


def format_time_left(deadline: datetime, now: datetime | None = None) -> str:
    """Format the time until `deadline`, rounded down so that it is never overstated."""
    minutes = int(deadline.timestamp() - (now or datetime.now(UTC)).timestamp()) // 60
    for minutes_per_unit, unit in ((24 * 60, "day"), (60, "hour")):
        if minutes >= 2 * minutes_per_unit:
            return f"{format_count(minutes // minutes_per_unit, unit)} left"
    return f"{format_count(minutes, 'minute')} left" if minutes > 0 else "due now"


renderer = TemplateRenderer(
    "seedgrade.web",
    filters={
        "format_time_left": format_time_left,
        "highlight_code": highlight_code,
        "list_file_references": list_file_references,
        "render_markdown": render_markdown,
        "serialize_field_values": serialize_field_values,
    },
)
