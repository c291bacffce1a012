"""Bar charts as inline SVG.

The charts have no scripts or style attributes, so a strict content security policy allows them.
They fill the available width without scaling their text, and inherit the page's font and text
colour. A stylesheet can recolour `.chart-bar` and `.chart-track`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

_BAR_ATTRIBUTES = Markup('class="chart-bar" fill="#2f6fb3" rx="3"')
_TRACK_ATTRIBUTES = Markup('class="chart-track" fill="currentColor" fill-opacity="0.1" rx="3"')


class ChartBar(NamedTuple):
    """One bar of a chart. `text` is the formatted value, such as "62%"."""

    label: str
    value: float
    text: str


def render_column_chart(title: str, bars: Sequence[ChartBar]) -> Markup:
    """Render vertical bars with short labels, such as a score histogram."""
    baseline_y, max_height, slot_width = 170, 146, 100 / max(len(bars), 1)
    scale_max = max((bar.value for bar in bars), default=0) or 1
    shapes = [
        Markup('<rect {} y="{}" width="100%" height="1"/>').format(_TRACK_ATTRIBUTES, baseline_y)
    ]
    # Long labels alternate between two lines, so that they fit on a narrow screen.
    is_staggered = sum(len(bar.label) + 1 for bar in bars) > 34
    for index, bar in enumerate(bars):
        height = max(max_height * bar.value / scale_max, 2) if bar.value else 0
        shapes.append(
            Markup(
                '<rect {fill} x="{left:.2f}%" y="{y:.1f}" width="{width:.2f}%" height="{h:.1f}"/>'
                '<text x="{middle:.2f}%" y="{above:.1f}" text-anchor="middle">{text}</text>'
                '<text x="{middle:.2f}%" y="{below}" text-anchor="middle">{label}</text>'
            ).format(
                fill=_BAR_ATTRIBUTES,
                left=(index + 0.08) * slot_width,
                y=baseline_y - height,
                width=0.84 * slot_width,
                h=height,
                middle=(index + 0.5) * slot_width,
                above=baseline_y - height - 6,
                text=bar.text if bar.value else "",
                below=baseline_y + 17 + (17 if is_staggered and index % 2 else 0),
                label=bar.label,
            )
        )
    accessible_label = "; ".join(f"{bar.label}: {bar.text}" for bar in bars)
    return Markup(
        '<svg class="chart" role="img" aria-label="{}. {}" width="100%" height="{}" '
        'font-size="13" fill="currentColor">{}</svg>'
    ).format(
        title, accessible_label, baseline_y + (41 if is_staggered else 24), Markup().join(shapes)
    )


def render_bar_chart(title: str, bars: Sequence[ChartBar], maximum: float | None = None) -> Markup:
    """Render horizontal bars, each under an HTML label that can wrap.

    `maximum` is the value of a full-width bar, and defaults to the largest value.
    """
    scale_max = maximum or max((bar.value for bar in bars), default=0) or 1
    rows = [
        Markup(
            '<div role="listitem"><div><b>{text}</b>&#8194;{label}</div>'
            '<svg aria-hidden="true" display="block" width="100%" height="20">'
            '<rect {track} y="2" width="100%" height="8"/>'
            '<rect {fill} y="2" width="{percent:.2f}%" height="8"/></svg></div>'
        ).format(
            text=bar.text,
            label=bar.label,
            track=_TRACK_ATTRIBUTES,
            fill=_BAR_ATTRIBUTES,
            percent=100 * min(bar.value / scale_max, 1),
        )
        for bar in bars
    ]
    chart = Markup('<div class="chart" role="list" aria-label="{}">{}</div>')
    return chart.format(title, Markup().join(rows))
