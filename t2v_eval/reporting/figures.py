"""A board's figures, drawn with Matplotlib."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from t2v_eval.core import EMOTIONS, Emotion, Estimate
from t2v_eval.errors import InputError
from t2v_eval.metrics.breakdowns import ASPECTS
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.expressions import confusion
from t2v_eval.reporting import words
from t2v_eval.reporting.leaderboards import Leaderboard, RankedRun
from t2v_eval.utils import log
from t2v_eval.utils.files import replacing

# The colour-blind can tell these apart.
COLOURS = ("#0b63a8", "#d55e00", "#009e73", "#b0569b", "#c99400", "#4aa8dd", "#333a42")
MARKERS = "osD^v"
INK, FAINT = "#262b33", "#e4e7eb"
WIDTH = 5.0  # inches: a little under a paper's text width
MOST_PARTS = 16
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["Inter", "Helvetica", "Arial", "DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "t2v-eval",
    "pdf.fonttype": 42,
    "axes.axisbelow": True,
    "axes.edgecolor": "#9aa1ab",
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    "grid.color": FAINT,
    "legend.frameon": False,
}
NO_DATES: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
CAPTIONS = {
    "source": "Completion by source.",
    "tag": "Completion by tag. A story counts under each of its tags.",
    "kind": "Events shown, by kind.",
    "emotion": "Expression events shown, by the wanted emotion.",
    "position": "Events shown, by their position in the story.",
    "skin": "Events shown, by the skin tone that the prompt gives their actor.",
    "age": "Events shown, by the age that the prompt gives their actor.",
    "gender": "Events shown, by the gender that the prompt gives their actor.",
}


class FigureImage(NamedTuple):
    """A figure, encoded as an image file."""

    name: str  # "leaderboard", an aspect, or "confusion"
    caption: str
    image: bytes


def colour_of(entry: RankedRun) -> str:
    """Return the colour that an entry has in every figure and on the page."""
    return COLOURS[entry.style_index % len(COLOURS)]


def draw(board: Leaderboard, format: str, *, only_breakdowns: bool = False) -> list[FigureImage]:
    """Return every figure that has something to show, as "svg", "pdf" or "png"."""
    images = []
    with _plot_style(format):
        for name, caption, figure in _figures(board, only_breakdowns):
            image = io.BytesIO()
            figure.savefig(image, format=format, dpi=300, metadata=NO_DATES[format])
            images.append(FigureImage(name, caption, image.getvalue()))
    return images


def save(boards: Sequence[Leaderboard], path: Path, format: str) -> list[Path]:
    """Write the figures and return their paths: the first leaderboard to `path`, the others to names made from it."""
    written: list[Path] = []
    name_counts: Counter[str] = Counter()
    for number, board in enumerate(boards, 1):
        for figure in draw(board, format):
            name = figure.name if len(boards) == 1 else f"{number}-{figure.name}"
            name_counts[name] += 1
            if name_counts[name] > 1:
                name += f"-{name_counts[name]}"
            written.append(path.with_stem(f"{path.stem}-{name}") if written else path)
            with replacing(written[-1]) as draft:
                draft.write_bytes(figure.image)
    if not written:
        raise InputError("There is nothing to draw, since no video has been scored. Run score first.")
    return written


@contextmanager
def _plot_style(format: str) -> Iterator[None]:
    """Apply the figures' style and hide Matplotlib's warnings. Log one warning if the font lacks characters."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if format != "svg" and any(map(_is_missing_glyph, caught)):
        log.warning("The figures' font lacks some characters of these names. They are drawn as boxes.")


def _is_missing_glyph(warning: warnings.WarningMessage) -> bool:
    """Return whether Matplotlib warns of a character that its font lacks. Only the warning's text tells that."""
    return "missing from" in str(warning.message)


def _figures(board: Leaderboard, only_breakdowns: bool) -> Iterator[tuple[str, str, Figure]]:
    """Yield the name, caption and figure of the leaderboard, of each breakdown, and of each confusion matrix."""
    if not any(entry.scored for entry in board.entries):
        return
    if not only_breakdowns:
        yield "leaderboard", "Completion.", _leaderboard_figure(board)
    for aspect in ASPECTS:
        parts = board.parts(aspect)
        if len(parts) > 1 or (parts and aspect == "emotion"):
            shown = _largest_parts(board, aspect, parts)
            more = f" The {len(shown)} largest of {len(parts)} are drawn." if len(shown) < len(parts) else ""
            yield aspect, CAPTIONS[aspect] + more, _breakdown_figure(board, aspect, shown)
    if only_breakdowns:
        return
    for entry in board.entries:
        if counts := confusion(entry.run.videos):
            yield "confusion", f"Wanted against seen emotions for {entry.name}.", _confusion_figure(entry.name, counts)


def _largest_parts(board: Leaderboard, aspect: str, parts: Sequence[str]) -> list[str]:
    """Return the `MOST_PARTS` parts with the most scores behind them, in their given order."""
    sizes = {}
    for part in parts:
        scores = [entry.part(aspect, part) for entry in board.entries]
        sizes[part] = sum(score.n for score in scores if score)
    kept = sorted(parts, key=lambda part: -sizes[part])[:MOST_PARTS]
    return [part for part in parts if part in kept]


def _new_figure(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, figure.subplots()


def _shortened(text: str, limit: int = 28) -> str:
    """Return the text on one line, with its middle cut out if it is longer than `limit`."""
    text = words.one_line(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - limit // 2 :]}"


def _marker_styles(board: Leaderboard) -> list[dict[str, Any]]:
    """Return Matplotlib's keyword arguments for each entry's colour and marker."""
    return [
        {"color": colour_of(entry), "marker": MARKERS[entry.style_index % len(MARKERS)], "markersize": 4}
        for entry in board.entries
    ]


def _values_and_error_bars(scores: Sequence[Estimate | None]) -> tuple[Any, Any]:
    """Return the scores in per cent, and the lengths of their error bars. An absent score is NaN, and not drawn."""
    rows = [(score.value, score.low, score.high) if score else (None, None, None) for score in scores]
    value, low, high = 100 * np.array(rows, dtype=float).T
    return value, np.array([value - low, high - value])


def _label_axes(axes: Axes, labels: Sequence[str], title: str) -> None:
    """Set up the axes for a labelled row per score, on a horizontal scale in per cent."""
    axes.set_yticks(range(len(labels)), [_shortened(label) for label in labels])
    axes.set(xlim=(-2, 102), ylim=(len(labels) - 0.5, -0.5), xlabel=f"{title} (%), with 95% interval")
    axes.grid(axis="x")


def _leaderboard_figure(board: Leaderboard) -> Figure:
    """Draw each model's score on the ranking metric with its interval, and the floors below."""
    floors = {floor: scores[board.metric] for floor, scores in board.floors.items() if board.metric in scores}
    figure, axes = _new_figure(1.0 + 0.3 * (len(board.entries) + len(floors)))
    for row, (entry, style) in enumerate(zip(board.entries, _marker_styles(board), strict=True)):
        score = entry.run.score(board.metric)
        value, error = _values_and_error_bars([score])
        axes.errorbar(value, [row], xerr=error, elinewidth=1.4, **style)
        axes.annotate(words.percent(score.value), (1.02, row), xycoords=("axes fraction", "data"), va="center")
    axes.set_title(textwrap.fill(words.one_line(board.title), 60), loc="left", fontsize=8)
    for row, level in enumerate(floors.values(), len(board.entries)):
        axes.plot([100 * level], [row], marker="|", markersize=9, color=INK)
        axes.annotate(words.percent(level), (1.02, row), xycoords=("axes fraction", "data"), va="center")
    _label_axes(axes, [*(entry.name for entry in board.entries), *floors], describe(board.metric).title)
    return figure


def _breakdown_figure(board: Leaderboard, aspect: str, parts: Sequence[str]) -> Figure:
    """Draw each model's score on each part: as lines over the events' positions, or else as a row for each part."""
    model_count, styles = len(board.entries), _marker_styles(board)
    legend_columns = 3 if max(len(entry.name) for entry in board.entries) <= 16 else 2
    legend_height = 0.2 * ceil(model_count / legend_columns)
    is_line_chart = aspect == "position"
    figure, axes = _new_figure(
        legend_height + (2.5 if is_line_chart else 0.7 + len(parts) * (0.2 + 0.06 * model_count))
    )
    for number, (entry, style) in enumerate(zip(board.entries, styles, strict=True)):
        value, error = _values_and_error_bars([entry.part(aspect, part) for part in parts])
        shift = (number - (model_count - 1) / 2) / (model_count + 1)
        if is_line_chart:
            axes.errorbar(np.arange(len(parts)) + shift / 3, value, yerr=error, linewidth=1.2, elinewidth=0.8, **style)
        else:
            axes.errorbar(value, np.arange(len(parts)) + shift, xerr=error, linestyle="", elinewidth=1.1, **style)
    if is_line_chart:
        axes.set_xticks(range(len(parts)), parts)
        axes.set(ylim=(-2, 102), xlabel="Position of the event", ylabel="Shown (%), with 95% interval")
        axes.grid(axis="y")
    else:
        _label_axes(axes, parts, "Completion" if aspect in ("source", "tag") else "Shown")
        for row in range(0, len(parts), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f5f6f8", linewidth=0, zorder=0)
    handles = [Line2D([], [], linestyle="", **style) for style in styles]
    labels = [_shortened(entry.name) for entry in board.entries]
    figure.legend(handles, labels, loc="outside upper center", ncols=legend_columns, handletextpad=0.1, borderaxespad=0)
    return figure


def _confusion_figure(name: str, counts: Counter[tuple[Emotion, Emotion | None]]) -> Figure:
    """Draw the matrix of wanted against seen emotions, shaded by each cell's share of its row."""
    wanted = [emotion for emotion in EMOTIONS if any(row == emotion for row, _ in counts)]
    seen = [*EMOTIONS, None]
    cells = np.array([[counts[row, column] for column in seen] for row in wanted])
    shares = cells / cells.sum(axis=1, keepdims=True)
    figure, axes = _new_figure(0.85 + 0.34 * len(wanted))
    shades = LinearSegmentedColormap.from_list("share", ["#f5f6f8", COLOURS[0]])
    axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    for (row, column), count in np.ndenumerate(cells):
        if shares[row, column] > 0.55:
            colour = "white"
        elif count:
            colour = INK
        else:
            colour = "#b4bac3"
        weight = "bold" if wanted[row] == seen[column] else "normal"
        axes.text(column + 0.5, row + 0.5, str(count), ha="center", va="center", color=colour, weight=weight)
    axes.set_xticks(np.arange(len(seen)) + 0.5, [emotion or "no face" for emotion in seen], fontsize=8)
    axes.set_yticks(np.arange(len(wanted)) + 0.5, wanted)
    axes.set(xlabel="Seen", ylabel="Wanted", ylim=(len(wanted), 0), frame_on=False)
    axes.set_title(_shortened(name, 50), loc="left", fontsize=9, weight="bold")
    return figure
