"""Figures of a worked solution, described independently of any plotting library."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reference.data import Array


@dataclass(frozen=True, eq=False)
class Figure:
    """A plot of named series: (x, y) `points` and `lines`, and samples shown as `densities`."""

    title: str
    x_label: str
    y_label: str
    points: Mapping[str, tuple[Array, Array]] = field(default_factory=dict)
    lines: Mapping[str, tuple[Array, Array]] = field(default_factory=dict)
    densities: Mapping[str, Array] = field(default_factory=dict)
