from xml.etree import ElementTree

import pytest

from seedgrade.bulk.exporters.charts import ChartBar, render_bar_chart, render_column_chart


@pytest.mark.parametrize("render_chart", [render_bar_chart, render_column_chart])
def test_charts_are_proportional_and_accessible(render_chart):
    svg = ElementTree.fromstring(
        render_chart("Marks", [ChartBar("<a>", 4, "four"), ChartBar("b", 1, "one")])
    )
    accessible_text = svg.get("aria-label") + (
        "".join(svg.itertext()) if render_chart is render_bar_chart else ""
    )
    assert all(text in accessible_text for text in ("Marks", "<a>", "four", "one"))
    size = "width" if render_chart is render_bar_chart else "height"
    large, small = (
        float(graded_row.get(size).rstrip("%"))
        for graded_row in svg.findall(".//*[@class='chart-bar']")
    )
    assert large == 4 * small
    assert (
        ElementTree.fromstring(render_chart("Nothing", [])).findall(".//*[@class='chart-bar']")
        == []
    )
