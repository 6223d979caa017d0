"""Figures that several chapters draw."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import scikit_posthocs
import seaborn as sns
from numpy.typing import ArrayLike

from mlstudy.report import style
from mlstudy.report.significance import critical_difference, nemenyi


def critical_difference_diagram(blocks: pd.DataFrame) -> Any:
    """Average ranks over data sets × methods. Bars join what Nemenyi's test cannot part."""
    fig, ax = plt.subplots(figsize=(7, 1.2 + 0.2 * blocks.shape[1]))
    scikit_posthocs.critical_difference_diagram(
        blocks.rank(axis=1).mean(),
        nemenyi(blocks),
        ax=ax,
        label_fmt_left="{label} ({rank:.1f})  ",
        label_fmt_right="  ({rank:.1f}) {label}",
        color_palette=style.palette(blocks.columns),
        crossbar_props={"color": style.INK, "linewidth": 2.5},
    )
    ax.spines.top.set_visible(True)
    gap = critical_difference(*blocks.shape)
    ax.set_title(f"Average rank (1 is best). The critical difference is {gap:.1f}.", loc="center")
    return fig


def panels(titles: Iterable[str], xlabel: str, ylabel: str, **options: Any) -> tuple[Any, dict]:
    """A grid of small plots, up to three across, and the axes by title."""
    titles = list(titles)
    rows = math.ceil(len(titles) / 3)
    columns = math.ceil(len(titles) / rows)
    fig, axes = plt.subplots(
        rows, columns, figsize=(7.4, 0.9 + 1.9 * rows), squeeze=False, **options
    )
    for ax in axes.flat[len(titles) :]:
        ax.remove()
    for ax, title in zip(axes.flat, titles, strict=False):
        ax.set_title(title)
    fig.supxlabel(xlabel, size=10)
    fig.supylabel(ylabel, size=10)
    return fig, dict(zip(titles, axes.flat, strict=False))


def legend_above(fig: Any, columns: int = 6) -> None:
    """One legend for all the panels, from the first one's labels."""
    fig.legend(*fig.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=columns)


def swarms(
    ax: Any, samples: Mapping[str, ArrayLike], colours: Sequence[str], size: float = 5
) -> None:
    """A line of dots for each sample, under its name. Dots that would overlap move aside."""
    sns.swarmplot(
        {name: np.asarray(values) for name, values in samples.items()},
        orient="h",
        palette=list(colours),
        size=size,
        warn_thresh=1,  # Dots that find no room stay at the edge of their line.
        ax=ax,
    )


def ours_and_papers(ours: pd.Series, paper: pd.Series, xlabel: str) -> Any:
    """A line per method, best first, from the paper's value (a ring) to ours (a solid mark)."""
    ours = ours.sort_values(ascending=False)
    fig, ax = plt.subplots(figsize=(7, 1.1 + 0.25 * len(ours)))
    rows = range(len(ours))
    ax.hlines(rows, ours, paper[ours.index], color="#CCCCCC", zorder=0)
    ax.plot(paper[ours.index], rows, "o", color=style.GREY, mfc="white", label="The paper")
    ax.plot([], [], "o", color=style.INK, label="This study")
    for row, (method, value) in enumerate(ours.items()):
        ax.plot(value, row, markersize=8, **style.look(method))
    ax.set(yticks=rows, yticklabels=ours.index, xlabel=xlabel)
    ax.legend(loc="upper right")
    return fig


def labelled_points(x: pd.Series, y: pd.Series, xlabel: str, ylabel: str) -> Any:
    """A point per method on a logarithmic x axis, each named where it covers no other."""
    fig, ax = plt.subplots(figsize=(7, 2.4 + 0.13 * len(x)))
    for method in x.index:
        ax.plot(x[method], y[method], markersize=8, **style.look(method))
    ax.set(xscale="log", xlabel=xlabel, ylabel=ylabel)
    ax.margins(0.15, 0.1)
    fig.draw_without_rendering()
    taken = [line.get_window_extent() for line in ax.lines]
    for method in x.index:
        label = ax.annotate(
            method, (x[method], y[method]), (0, 0), textcoords="offset points", size=8.5
        )
        for dx, dy in ((7, 0), (-7, 0), (0, 10), (0, -11), (6, 9), (-6, -9), (6, -9), (-6, 9)):
            label.set(position=(dx, dy), va="center", ha=("center", "left", "right")[np.sign(dx)])
            if not label.get_window_extent().count_overlaps(taken):
                break
        taken.append(label.get_window_extent())
    return fig
