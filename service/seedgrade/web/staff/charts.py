"""The score, pass rate and cause charts of the dashboard and upload pages."""

from dataclasses import dataclass
from typing import Self

from markupsafe import Markup

from seedgrade.bulk.exporters.charts import ChartBar, render_bar_chart, render_column_chart
from seedgrade.bulk.summary import (
    ClassSummary,
    build_cause_bars,
    build_histogram_bars,
    build_pass_rate_bars,
)
from seedgrade.catalog import LoadedAssignment
from seedgrade.class_statistics import CauseCount
from seedgrade.courses.grades.dashboard import Dashboard


@dataclass
class ClassCharts:
    """The rendered charts of a class. A chart is None if it has no data."""

    scores: Markup | None
    pass_rates: Markup | None
    causes: Markup | None

    @classmethod
    def from_summary(cls, summary: ClassSummary) -> Self:
        """Render the charts of an uploaded class file."""
        sent_parts = [
            part for part in summary.parts if part.status_counts["missing"] < summary.student_count
        ]
        return cls._render(summary.distribution, build_pass_rate_bars(sent_parts), summary.causes)

    @classmethod
    def from_dashboard(cls, dashboard: Dashboard, loaded_assignment: LoadedAssignment) -> Self:
        """Render the charts of an offering's stored grades. Its causes are listed in tables."""
        scores = [grade.score for grade in dashboard.grades if grade.score is not None]
        prompts = {part.id: part.prompt for part in loaded_assignment.assignment.parts.values()}
        pass_rate_bars = [
            ChartBar(
                f"{part.part}. {prompts.get(part.part, '')}",
                part.pass_rate,
                f"{part.pass_rate:.0%} of {part.attempted - part.pending:,}",
            )
            for part in dashboard.parts
            if part.pass_rate is not None
        ]
        score_bars = build_histogram_bars(dashboard.distribution, scores)
        return cls._render(score_bars, pass_rate_bars, causes=[])

    @classmethod
    def _render(
        cls, score_bars: list[ChartBar], pass_rate_bars: list[ChartBar], causes: list[CauseCount]
    ) -> Self:
        charts = cls(scores=None, pass_rates=None, causes=None)
        if any(bar.value for bar in score_bars):
            charts.scores = render_column_chart("Students by score", score_bars)
        if pass_rate_bars:
            charts.pass_rates = render_bar_chart(
                "Pass rate of each part", pass_rate_bars, maximum=1
            )
        if causes:
            charts.causes = render_bar_chart("Students by cause", build_cause_bars(causes))
        return charts
