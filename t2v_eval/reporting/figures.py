"""A board's figures, drawn with Matplotlib."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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


class Drawn(NamedTuple):
    name: str  # "leaderboard", an aspect, or "confusion"
    caption: str
    image: bytes


def colour_of(entry: RankedRun) -> str:
    return COLOURS[entry.look % len(COLOURS)]


def draw(board: Leaderboard, format: str, *, only_breakdowns: bool = False) -> list[Drawn]:
    """Every figure that has something to show, as "svg", "pdf" or "png"."""
    drawn = []
    with _styled(format):
        for name, caption, figure in _figures(board, only_breakdowns):
            figure.savefig(image := io.BytesIO(), format=format, dpi=300, metadata=NO_DATES[format])
            drawn.append(Drawn(name, caption, image.getvalue()))
    return drawn


def save(boards: Sequence[Leaderboard], path: Path, format: str) -> list[Path]:
    """Write the figures and return their paths: the first leaderboard to `path`, the others to names made from it."""
    written: list[Path] = []
    taken: Counter[str] = Counter()
    for number, board in enumerate(boards, 1):
        for figure in draw(board, format):
            name = figure.name if len(boards) == 1 else f"{number}-{figure.name}"
            taken[name] += 1
            name += f"-{taken[name]}" if taken[name] > 1 else ""
            written.append(path.with_stem(f"{path.stem}-{name}") if written else path)
            with replacing(written[-1]) as draft:
                draft.write_bytes(figure.image)
    if not written:
        raise InputError("There is nothing to draw, since no video has been scored. Run score first.")
    return written


@contextmanager
def _styled(format: str) -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if format != "svg" and any("missing from" in str(warning.message) for warning in caught):
        log.warning("The figures' font lacks some characters of these names. They are drawn as boxes.")


def _figures(board: Leaderboard, only_breakdowns: bool) -> Iterator[tuple[str, str, Figure]]:
    if not any(entry.scored for entry in board.entries):
        return
    if not only_breakdowns:
        yield "leaderboard", "Completion.", _leaderboard(board)
    for aspect in ASPECTS:
        parts = board.parts(aspect)
        if len(parts) > 1 or (parts and aspect == "emotion"):
            shown = _largest(board, aspect, parts)
            more = f" The {len(shown)} largest of {len(parts)} are drawn." if len(shown) < len(parts) else ""
            yield aspect, CAPTIONS[aspect] + more, _breakdown(board, aspect, shown)
    for entry in () if only_breakdowns else board.entries:
        if counts := confusion(entry.run.videos):
            yield "confusion", f"Wanted against seen emotions for {entry.name}.", _confusion(entry.name, counts)


def _largest(board: Leaderboard, aspect: str, parts: Sequence[str]) -> list[str]:
    sizes = {part: sum(one.n for entry in board.entries if (one := entry.part(aspect, part))) for part in parts}
    kept = sorted(parts, key=lambda part: -sizes[part])[:MOST_PARTS]
    return [part for part in parts if part in kept]


def _canvas(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, figure.subplots()


def _label(text: str, most: int = 28) -> str:
    text = words.one_line(text)
    return text if len(text) <= most else f"{text[: most // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - most // 2 :]}"


def _styles(board: Leaderboard) -> list[dict[str, Any]]:
    return [
        {"color": colour_of(one), "marker": MARKERS[one.look % len(MARKERS)], "markersize": 4} for one in board.entries
    ]


def _percents(scores: Sequence[Estimate | None]) -> tuple[Any, Any]:
    """Values, and the lengths of their error bars. An absent score is not drawn."""
    rows = [(one.value, one.low, one.high) if one else (None,) * 3 for one in scores]
    value, low, high = 100 * np.array(rows, dtype=float).T
    return value, np.array([value - low, high - value])


def _rows(axes: Axes, labels: Sequence[str], title: str) -> None:
    axes.set_yticks(range(len(labels)), [_label(label) for label in labels])
    axes.set(xlim=(-2, 102), ylim=(len(labels) - 0.5, -0.5), xlabel=f"{title} (%), with 95% interval")
    axes.grid(axis="x")


def _leaderboard(board: Leaderboard) -> Figure:
    floors = {floor: own[board.metric] for floor, own in board.floors.items() if board.metric in own}
    figure, axes = _canvas(1.0 + 0.3 * (len(board.entries) + len(floors)))
    for row, (entry, style) in enumerate(zip(board.entries, _styles(board), strict=True)):
        score = entry.run.score(board.metric)
        value, error = _percents([score])
        axes.errorbar(value, [row], xerr=error, elinewidth=1.4, **style)
        axes.annotate(words.percent(score.value), (1.02, row), xycoords=("axes fraction", "data"), va="center")
    axes.set_title(textwrap.fill(words.one_line(board.title), 60), loc="left", fontsize=8)
    for row, level in enumerate(floors.values(), len(board.entries)):
        axes.plot([100 * level], [row], marker="|", markersize=9, color=INK)
        axes.annotate(words.percent(level), (1.02, row), xycoords=("axes fraction", "data"), va="center")
    _rows(axes, [*(entry.name for entry in board.entries), *floors], describe(board.metric).title)
    return figure


def _breakdown(board: Leaderboard, aspect: str, parts: Sequence[str]) -> Figure:
    models, styles = len(board.entries), _styles(board)
    columns = 3 if max(len(entry.name) for entry in board.entries) <= 16 else 2
    key_height = 0.2 * -(-models // columns)
    across = aspect == "position"
    figure, axes = _canvas(key_height + (2.5 if across else 0.7 + len(parts) * (0.2 + 0.06 * models)))
    for number, (entry, style) in enumerate(zip(board.entries, styles, strict=True)):
        value, error = _percents([entry.part(aspect, part) for part in parts])
        shift = (number - (models - 1) / 2) / (models + 1)
        if across:
            axes.errorbar(np.arange(len(parts)) + shift / 3, value, yerr=error, linewidth=1.2, elinewidth=0.8, **style)
        else:
            axes.errorbar(value, np.arange(len(parts)) + shift, xerr=error, linestyle="", elinewidth=1.1, **style)
    if across:
        axes.set_xticks(range(len(parts)), parts)
        axes.set(ylim=(-2, 102), xlabel="Position of the event", ylabel="Shown (%), with 95% interval")
        axes.grid(axis="y")
    else:
        _rows(axes, parts, "Completion" if aspect in ("source", "tag") else "Shown")
        for row in range(0, len(parts), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f5f6f8", linewidth=0, zorder=0)
    keys = [Line2D([], [], linestyle="", **style) for style in styles]
    labels = [_label(entry.name) for entry in board.entries]
    figure.legend(keys, labels, loc="outside upper center", ncols=columns, handletextpad=0.1, borderaxespad=0)
    return figure


def _confusion(name: str, counts: Counter[tuple[Emotion, Emotion | None]]) -> Figure:
    wanted = [emotion for emotion in EMOTIONS if any(row == emotion for row, _ in counts)]
    seen = [*EMOTIONS, None]
    cells = np.array([[counts[row, column] for column in seen] for row in wanted])
    shares = cells / cells.sum(axis=1, keepdims=True)
    figure, axes = _canvas(0.85 + 0.34 * len(wanted))
    shades = LinearSegmentedColormap.from_list("share", ["#f5f6f8", COLOURS[0]])
    axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    for (row, column), count in np.ndenumerate(cells):
        colour = "white" if shares[row, column] > 0.55 else INK if count else "#b4bac3"
        weight = "bold" if wanted[row] == seen[column] else "normal"
        axes.text(column + 0.5, row + 0.5, str(count), ha="center", va="center", color=colour, weight=weight)
    axes.set_xticks(np.arange(len(seen)) + 0.5, [emotion or "no face" for emotion in seen], fontsize=8)
    axes.set_yticks(np.arange(len(wanted)) + 0.5, wanted)
    axes.set(xlabel="Seen", ylabel="Wanted", ylim=(len(wanted), 0), frame_on=False)
    axes.set_title(_label(name, 50), loc="left", fontsize=9, weight="bold")
    return figure
