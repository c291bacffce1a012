"""Jinja filters that are available in every template."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from markupsafe import Markup, escape

from seedgrade.formatting import format_count, format_points


def render_time_element(local_time: datetime, text: str) -> Markup:
    """Return an HTML `<time>` element for `local_time` that displays `text`."""
    iso_time = local_time.isoformat(timespec="seconds")
    return Markup('<time datetime="{}">{}</time>').format(iso_time, text)


def format_time(timestamp: datetime, timezone: str) -> Markup:
    """Render `timestamp` in `timezone` as a `<time>` element: `Mon 1 Feb 2027, 23:59 EST`."""
    local_time = timestamp.astimezone(ZoneInfo(timezone))
    text = f"{local_time:%a} {local_time.day} {local_time:%b %Y, %H:%M %Z}"
    return render_time_element(local_time, text)


def render_code_spans(text: str) -> Markup:
    """Escape `text`, and show each span between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


FILTERS = {
    "render_code_spans": render_code_spans,
    "format_points": format_points,
    "format_count": format_count,
    "format_time": format_time,
}
