"""Renders a worked solution's figures as SVG. Series differ in line style as well as colour."""

import base64
import io
import itertools
import threading
from dataclasses import dataclass

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure as MatplotlibFigure

from reference import Array, Figure
from seedgrade.formatting import format_list

# The Okabe-Ito palette, which is distinguishable under the common colour vision deficiencies.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#222222", "#cc79a7", "#e69f00", "#56b4e9")
_DASH_PATTERNS = ((), (4, 1.5), (1, 1.2), (6, 1.5, 1, 1.5), (8, 3), (2, 2.5), (4, 1, 1, 1, 1, 1))
_SCATTER_STYLES = (("o", "#6b7570"), ("s", "#a66a00"), ("^", "#6f5fae"))
_MAX_MARKED_LINE_POINTS = 20
_MAX_VECTOR_POINTS = 1000  # Larger scatter plots are rasterized to keep the SVG small.
_matplotlib_lock = threading.Lock()  # Matplotlib's fonts and parsers are shared between figures.


@dataclass(frozen=True)
class RenderedFigure:
    """A figure as an SVG `data:` URL, with its title and its alt text (`description`)."""

    title: str
    description: str
    data_url: str


def render_figure(figure: Figure) -> RenderedFigure:
    """Render `figure` as SVG. Blocks for a few tenths of a second."""
    with _matplotlib_lock:
        matplotlib_figure = MatplotlibFigure(figsize=(4.8, 3.6), layout="constrained")
        axes = matplotlib_figure.add_subplot(xlabel=figure.x_label, ylabel=figure.y_label)
        _plot_series(axes, figure)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e9e7e0")
        axes.set_axisbelow(True)
        matplotlib_figure.legend(
            loc="outside upper center", ncols=3, frameon=False, columnspacing=1
        )
        matplotlib_figure.savefig(
            svg := io.BytesIO(), format="svg", dpi=200, metadata={"Date": None}
        )
    data_url = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    return RenderedFigure(figure.title, _build_alt_text(figure), data_url)


def estimate_densities(samples: list[Array]) -> tuple[Array, list[Array]]:
    """Return a shared grid and each sample's Gaussian kernel density estimate on it.

    The grid excludes extreme outliers, which would otherwise compress the curves.
    """
    bandwidths, bounds = [], []
    for sample in samples:
        low, high = np.quantile(sample, (0.25, 0.75))
        spread = min(sample.std(), (high - low) / 1.34) or sample.std() or 1.0
        bandwidths.append(bandwidth := 0.9 * spread * sample.size**-0.2)  # Silverman's rule.
        outlier_margin = 4 * spread
        bounds += [max(sample.min(), low - outlier_margin) - 3 * bandwidth]
        bounds += [min(sample.max(), high + outlier_margin) + 3 * bandwidth]
    grid = np.linspace(min(bounds), max(bounds), 600)
    return grid, [
        np.array([np.exp(-0.5 * ((x - sample) / bandwidth) ** 2).mean() for x in grid])
        / (bandwidth * np.sqrt(2 * np.pi))
        for sample, bandwidth in zip(samples, bandwidths, strict=True)
    ]


def _plot_series(axes: Axes, figure: Figure) -> None:
    for (name, (x, y)), (marker, colour) in zip(
        figure.points.items(), itertools.cycle(_SCATTER_STYLES)
    ):
        rasterized = len(x) > _MAX_VECTOR_POINTS
        axes.scatter(
            x, y, 20, colour, marker=marker, alpha=0.55, lw=0, label=name, rasterized=rasterized
        )
    if figure.points and figure.lines:
        # Limit the y axis to the data, which a divergent fit would otherwise flatten.
        low, high = axes.get_ylim()
        axes.set_ylim(low - (high - low) / 20, high + (high - low) / 20)
    styles = itertools.cycle(zip(_COLOURS, _DASH_PATTERNS, strict=True))
    for (name, (x, y)), (colour, dashes) in zip(figure.lines.items(), styles, strict=False):
        marker = "o" if len(x) <= _MAX_MARKED_LINE_POINTS else ""
        axes.plot(x, y, color=colour, dashes=dashes, marker=marker, ms=4, lw=1.8, label=name)
        if marker and np.all(np.mod(x, 1) == 0):
            axes.locator_params(axis="x", integer=True)
    if figure.densities:
        samples = [np.asarray(sample, float) for sample in figure.densities.values()]
        grid, curves = estimate_densities(samples)
        for name, curve, (colour, dashes) in zip(figure.densities, curves, styles, strict=False):
            axes.plot(grid, curve, color=colour, dashes=dashes, lw=1.8, label=name)
            axes.fill_between(grid, curve, color=colour, alpha=0.08, lw=0)
        axes.set_ylim(bottom=0)
        all_values = np.concatenate(samples)
        if outlier_count := np.count_nonzero((all_values < grid[0]) | (all_values > grid[-1])):
            axes.set_xlabel(f"{figure.x_label} ({outlier_count} beyond this range)")


def _build_alt_text(figure: Figure) -> str:
    """Describe `figure` for screen readers."""
    sentences = [f"A plot of {figure.y_label} against {figure.x_label}."]
    if figure.points:
        sentences.append(f"Points for {format_list(figure.points)}.")
    for name, (_, y) in figure.lines.items():
        sentences.append(f"The line for {name} starts at {y[0]:.3g} and ends at {y[-1]:.3g}.")
    for name, sample in figure.densities.items():
        low, high = np.quantile(sample, (0.25, 0.75))
        sentences.append(f"Half of the values for {name} lie between {low:.3g} and {high:.3g}.")
    return " ".join(sentences)
