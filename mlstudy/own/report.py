"""The report: its sections, which ``report.ipynb`` shows in turn, and the files made from them."""

import json
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
lazy import nbformat
lazy import seaborn as sns
lazy from markdown_it import MarkdownIt
lazy from matplotlib import pyplot

from mlstudy.metrics import GROUPS
from mlstudy.own.comparison import Comparison, title
from mlstudy.report import style
from mlstudy.report.page import csv_text, download, figure, plain, say, table
from mlstudy.study import NO_LABELS
lazy from mlstudy.book.execute import execute
lazy from mlstudy.report.significance import ALPHA
lazy from mlstudy.report.tables import listing, measures_table

FILES = ("report.html", "ranking.csv", "folds.csv", "report.ipynb", "comparison.json")
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>body {{font: 1rem/1.55 system-ui, sans-serif; color: #222; max-width: 56rem; margin: auto;
 padding: 1rem 1.2rem 4rem; overflow-wrap: break-word}} h2 {{margin-top: 2em}}</style>
<main>{body}</main></html>"""


def render(found: Comparison) -> list[bytes]:
    """The content of each of ``FILES``. The notebook reads the user's text as data alone."""
    values, parts = json.dumps(vars(found)).encode(), []
    with TemporaryDirectory() as folder:
        Path(folder, FILES[-1]).write_bytes(values)
        notebook = execute(Path(__file__).with_suffix(".ipynb"), {}, folder=Path(folder))
    for cell in notebook.cells:
        prose = [{"text/markdown": cell.source}] if cell.cell_type == "markdown" else []
        for shown in prose + [output.get("data", {}) for output in cell.get("outputs", ())]:
            parts.append(
                shown.get("text/html") or MarkdownIt().render(shown.get("text/markdown", ""))
            )
    page = _PAGE.format(title=escape(f"Methods compared on {found.name}"), body="\n".join(parts))
    sheets = (csv_text(t.reset_index()).encode("utf-8-sig") for t in (found.ranking, found.results))
    return [page.encode(), *sheets, nbformat.writes(notebook).encode(), values]


def show_ranking(found: Comparison) -> None:
    """Who won, and by how much."""
    ranking, gaps, best = found.ranking, found.gaps(), found.best
    beaten = (gaps["p"] < ALPHA) & (gaps["mean"] < 0)
    close = [plain(name) for name in gaps.index[~beaten] if name != NO_LABELS]
    verdict = f"These data cannot tell it from {listing(close)}." if close else ""
    if not beaten[NO_LABELS]:
        verdict += " **It is not clearly better than assigning no label at all.**"
    say(f"""
        By {found.protocol}, the best method is **{plain(best)}**, with a score of
        {ranking.loc[best, "score"]:.3f}. The score is the mean of the 16 measures, each turned so
        that 1 is best; assigning no label scores {ranking.loc[NO_LABELS, "score"]:.3f}. {verdict}
        The winner was picked on these same rows, so expect a little less from it on new ones.
    """)
    for name, cause in found.failures.items():
        say(f"**{plain(name)} failed** and is left out. {plain(cause)}")
    shown = ranking[["score", "score_sd", "mean_rank", "cpu_seconds"]].join(gaps["p"].rename("P"))
    formats = {"Mean rank": "{:.1f}", "CPU s": "{:.2f}", "P": _p_value}
    test = "corrected resampled t-test" if found.folds > 1 else "paired bootstrap"
    table(
        shown.rename(columns=title)
        .rename_axis("Method")
        .style.format(formats, precision=3, na_rep="–"),
        "Best first. Mean rank is over the 16 measures. CPU s is the time to tune, fit and predict "
        f"once. P tests the gap to the best score ({test}, with Holm's correction); shaded gaps "
        "are significant.",
        significant=shown[["P"]] < ALPHA,
    )
    names = ranking.index.drop(NO_LABELS)
    gaps, seconds = gaps.reindex(names, fill_value=0), ranking["cpu_seconds"][names].clip(1e-3)
    fig, (left, right) = pyplot.subplots(1, 2, sharey=True, figsize=(7, 0.9 + 0.25 * len(names)))
    for place, (name, gap) in enumerate(gaps.iterrows()):
        left.errorbar(gap["mean"], place, xerr=gap["high"] - gap["mean"], **style.look(name))
        right.plot(seconds[name], place, **style.look(name))
    left.axvline(0, color=style.GREY, linewidth=1)
    left.set_yticks(range(len(names)), _short(names))
    left.set(xlabel="Score less the best score", ylim=(len(names) - 0.5, -0.5))
    left.locator_params(axis="x", nbins=4)
    right.set(xlabel="CPU seconds", xscale="log", xlim=(seconds.min() / 4, seconds.max() * 4))
    right.minorticks_off()
    right.grid(axis="y")
    figure(
        fig,
        "Each method's gap to the best, with its 95% interval before correction, and its cost.",
        alt=f"Gaps in score and CPU times, one line for each method. {best} is first.",
    )


def show_data(found: Comparison) -> None:
    """The data's profile, how it was read, and which labels occur together."""
    profile = found.profile
    say(
        """There are {rows:,} rows and {features:,} features ({categorical:,} categorical),
        with {missing:,} missing values. A row has {cardinality:.2f} of the {labels:,} labels on
        average, and {unlabelled:,} rows have none. The labels occur in {label_sets:,} different
        sets.""".format(**profile)
    )
    if found.notes:
        say("\n".join(f"- {plain(note)}" for note in found.notes))
    names, together = _short(profile["commonest"]), np.array(profile["together"])
    counts, places = together.diagonal(), range(len(names))
    shares = np.where(np.eye(len(names)), np.nan, 100 * together / np.maximum(counts, 1)[:, None])
    size = 7, 2.2 + 0.17 * len(names)
    fig, (left, right) = pyplot.subplots(1, 2, sharey=True, figsize=size, width_ratios=[1, 2])
    left.barh(places, counts)
    left.set_yticks(places, names)
    left.set(xlabel="Rows")
    fig.colorbar(right.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto"), label="%")
    right.set_xticks(places, names, rotation=45, ha="right", rotation_mode="anchor")
    figure(
        fig,
        "The commonest labels (left). Of the rows that have the label of a line, the "
        "share that also have the label of a column (right).",
        alt="Bars of label counts, beside a heat map of how often labels occur together.",
    )


def show_measures(found: Comparison) -> None:
    """All 16 measures, with their spread."""
    samples = found.samples.loc[found.ranking.index].reset_index()
    over = "folds" if found.folds > 1 else "resamples of the test rows"
    for group, names in GROUPS.items():
        caption = f"The {group} measures, ± one standard deviation over the {over}."
        measures_table(samples, caption, names)
    download(found.results, "folds.csv")


def show_labels(found: Comparison) -> None:
    """The best method's results on each label."""
    own = found.per_label(found.best)
    f1 = pd.DataFrame({m: found.per_label(m)["f1"] for m in found.ranking.index.drop(NO_LABELS)})
    shown = own.assign(best_f1=f1.max(axis=1), reached_by=f1.fillna(0).idxmax(axis=1))
    shown["reached_by"] = shown["reached_by"].where(shown["best_f1"] > 0)
    table(
        shown.nlargest(50, "rows").rename(columns=title).rename_axis("Label"),
        f"{found.best} on {'each label' if len(own) <= 50 else 'the 50 commonest labels'}, over "
        "all held-out rows, beside the highest F1 of any method. A dash means nothing to count.",
    )
    download(pd.concat({m: found.per_label(m) for m in f1}, names=["method"]), "labels.csv")


def show_features(found: Comparison) -> None:
    """The features that matter."""
    if not found.rises:
        return say("The forest that weighs the features failed on these data.")
    rises = pd.DataFrame(found.rises).fillna(0)
    means = rises.mean().nlargest(15)
    fig, ax = pyplot.subplots(figsize=(7, 0.9 + 0.22 * len(means)))
    shown = rises[means.index].to_numpy()
    sns.barplot(shown, orient="h", errorbar=None, color=style.SKY, saturation=1, ax=ax)
    sns.stripplot(shown, orient="h", jitter=False, color=style.INK, size=2.5, ax=ax)
    ax.set_yticks(range(len(means)), _short(means.index))
    ax.set_xlabel("Rise in squared error when shuffled")
    figure(
        fig,
        "How much worse a small forest predicts held-out rows when one feature is shuffled. Each "
        "dot is one split. Features that repeat each other share the credit.",
        alt=f"Bars of feature importance. The longest is {means.index[0]}.",
    )


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _short(names: list[str]) -> list[str]:
    return [name if len(name) <= 32 else f"{name[:14]}…{name[-17:]}" for name in names]
