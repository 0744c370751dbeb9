"""The report as plain text."""

import io
import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from t2v_eval.core import Estimate, EventResult, RunResult
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.summary import completion
from t2v_eval.reporting import trust, words
from t2v_eval.reporting.grid import Column, Grid, baselines
from t2v_eval.reporting.leaderboards import Leaderboard, RankedRun

HANDFUL = 5
SHORT_NAME = 40
MODELS_ACROSS = 3  # what 80 columns hold


def render(boards: Sequence[Leaderboard]) -> str:
    return show(part for board in boards for part in _board(board))


def render_grids(grids: Sequence[Grid]) -> str:
    return show(part for grid in grids for part in _grid(grid))


def show(parts: Iterable[RenderableType]) -> str:
    """Tables and paragraphs with a blank line between them, at the terminal's width."""
    blocks = []
    for part in parts:
        console = Console(file=(text := io.StringIO()), width=_width(), color_system=None, force_jupyter=False)
        console.print(part)
        blocks.append("\n".join(line.rstrip() for line in text.getvalue().splitlines()))
    return "\n\n".join(block for block in blocks if block) + "\n"


def table(headers: Sequence[str], rows: Iterable[Sequence[str | list[str]]], numeric: Iterable[int] = ()) -> Table:
    """Cells are text, or lists of lines, and never markup. Numeric columns are set right and keep their width."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    right = set(numeric)
    for index, header in enumerate(headers):
        made.add_column(lines(header), justify="right" if index in right else "left", overflow="fold")
    for row in rows:
        made.add_row(*(lines(cell) if isinstance(cell, str) else lines(*cell) for cell in row))
        for index in right:
            made.columns[index].no_wrap = len(headers[index]) < 20
    return made


def lines(*texts: str) -> Text:
    return Text("\n".join(words.one_line(text) for text in texts if text), overflow="fold")


def _width() -> int:
    return min(max(shutil.get_terminal_size().columns, 60), 120)


def _bullet(name: str) -> str:
    """One line. A long name loses its middle, since its end holds the seed."""
    line, width = f"- {name}", _width()
    return line if len(line) <= width else f"{line[: width - 23]}...{line[-20:]}"


def _grid(grid: Grid) -> Iterator[RenderableType]:
    yield lines(*grid.warnings, grid.caption.replace("Bold:", "[Bracketed]:"))
    room, used = _width() - min(max(map(len, grid.rows)), SHORT_NAME // 2) - 2, 0
    blocks: list[list[Column]] = [[]]
    several = len({column.group for column in grid.columns} - {""}) > 1
    for column in grid.columns:
        texts = (*_heading(column, several), column.chance, *(cell.interval() or cell.value for cell in column.cells))
        if (used := used + (own := max(map(len, texts)) + 2)) > room and blocks[-1]:
            blocks.append([])
            used = own
        blocks[-1].append(column)
    for columns in blocks:
        rows: list[list[str | list[str]]] = [
            [
                name,
                *([f"[{cell.value}]" if cell.best else cell.value, cell.interval() or cell.out_of] for cell in cells),
            ]
            for name, *cells in zip(grid.rows, *(column.cells for column in columns), strict=True)
        ]
        rows += [list(row) for row in baselines(columns)]
        made = table(["Model", *(one.title for one in columns)], rows, range(1, len(columns) + 1))
        for drawn, column in zip(made.columns[1:], columns, strict=True):
            drawn.header, drawn.no_wrap = lines(*_heading(column, several)), True
        yield made
    yield lines(*grid.remarks)


def _heading(column: Column, with_group: bool) -> list[str]:
    return [line for text in (column.group * with_group, column.title) for line in textwrap.wrap(text, 12)]


def _board(board: Leaderboard) -> Iterator[RenderableType]:
    entries, first = board.entries, board.entries[0].run
    yield lines(board.title, board.caption)
    yield lines(*board.warnings)
    if len(entries) == 1 and 0 < sum(bool(video.events) for video in first.videos) <= HANDFUL:
        yield from _events(first)
    yield _scores(board)
    yield from _corrected(board)
    others = [name for name in board.metrics if name != board.metric]
    if others and any(video.events for entry in entries for video in entry.run.videos):
        for start in range(0, len(entries), MODELS_ACROSS):
            yield _other_metrics(others, entries[start : start + MODELS_ACROSS])
    yield lines(
        *(f"Tie: {one} and {other}." for one, other in board.ties[: 2 * HANDFUL]),
        "There are more ties; `t2v-eval compare` lists them." if len(board.ties) > 2 * HANDFUL else "",
        *(line for one in entries for line in _gaps_and_costs(one.run, f"{one.name}: " if entries[1:] else "")),
    )
    yield lines(words.rules(first), *(words.judge_error(*one) for one in board.calibrations), *board.notes)


def _scores(board: Leaderboard) -> Table:
    ranked = any(entry.rank for entry in board.entries)
    rows: list[list[str | list[str]]] = [
        [str(entry.rank or words.NONE), entry.name, _percent(score), words.interval(score), _statuses(entry.run)]
        for entry in board.entries
        for score in [entry.run.score(board.metric)]
    ]
    for floor, scores in board.floors.items():
        if board.metric in scores:
            rows.append(["", floor, f"{words.percent(scores[board.metric])}%", "", "floor"])
    headers = ["Rank", "Model", describe(board.metric).title, "95% interval", "Videos"]
    return table(headers, rows, (0, 2, 3)) if ranked else table(headers[1:], [row[1:] for row in rows], (1, 2))


def _corrected(board: Leaderboard) -> Iterator[RenderableType]:
    if not (entries := board.labelled):
        return
    yield lines(f"{words.CORRECTED} In per cent.")
    ranking = [trust.row(one.corrected_rank, one.name, one.run, board.metric) for one in entries]
    yield table(trust.headers(board.metric), ranking, (0, 2, 3, 4))
    others = [
        name for name in board.metrics if name != board.metric and any(name in one.run.corrected for one in entries)
    ]
    for start in range(0, len(entries) if others else 0, MODELS_ACROSS):
        some = entries[start : start + MODELS_ACROSS]
        rows = [[describe(name).title, *(_brief(one.run.corrected.get(name)) for one in some)] for name in others]
        yield table(["Corrected", *(one.name for one in some)], rows, numeric=range(1, len(some) + 1))


def _statuses(run: RunResult) -> list[str]:
    counts = [f"{n:,} {status}" for status, n in run.counts.items() if n or status == "scored"]
    return counts if len(", ".join(counts)) > 24 else [", ".join(counts)]


def _other_metrics(metrics: Sequence[str], entries: Sequence[RankedRun]) -> Table:
    if len(entries) == 1:
        scores = entries[0].run.metrics
        rows: list[list[str | list[str]]] = [
            [_titled(name, entries), _percent(one), words.interval(one), words.plural(one.n, describe(name).unit[:-1])]
            for name in metrics
            if (one := scores.get(name))
        ]
        return table([entries[0].name, "Score", "95% interval", "Over"], rows, numeric=(1, 2))
    rows = [[_titled(name, entries), *(_brief(entry.run.metrics.get(name)) for entry in entries)] for name in metrics]
    return table(["", *(entry.name for entry in entries)], rows, numeric=range(1, len(entries) + 1))


def _titled(metric: str, entries: Sequence[RankedRun]) -> list[str]:
    chance = words.chance(entry.chances.get(metric) for entry in entries)
    return [describe(metric).title, f"(chance {chance}%)" * bool(chance)]


def _percent(score: Estimate) -> str:
    return words.NONE if score.value is None else f"{words.percent(score.value)}%"


def _brief(score: Estimate | None) -> str:
    return f"{_percent(score)} ({words.interval(score)})" if score else words.NONE


def _events(run: RunResult) -> Iterator[Table]:
    seeds = words.has_seeds(run)
    for video in run.videos:
        if video.events:
            timed = any(event.start is not None for event in video.events)
            rows: list[list[str | list[str]]] = [
                ["yes" if event.done else "no", f"{event.p:.2f}", *[_span(event)] * timed, _event_text(event)]
                for event in video.events
            ]
            score = f": {completion(video):.0%}" if video.scored else ""
            headers = ["Shown", "p", *["Seconds"] * timed, words.video_name(video, seeds) + score]
            yield table(headers, rows, numeric=range(len(headers) - 1))


def _span(event: EventResult) -> str:
    return words.NONE.join(f"{time:.1f}" for time in (event.start, event.end) if time is not None)


def _event_text(event: EventResult) -> list[str]:
    text = f"{event.event.text} (saw {event.observed or 'no face'})" if event.face else event.event.text
    return [
        f"Must not happen: {text}" if event.event.absent else text,
        *(f"- at {one.time:.1f} s: {one.seen}" for one in event.change or ()),
    ]


def _gaps_and_costs(run: RunResult, whose: str) -> Iterator[str]:
    by_status, seeds = defaultdict(list), words.has_seeds(run)
    for video in run.videos:
        if video.status != "scored":
            by_status[video.status].append(video)
    for status, videos in by_status.items():
        names = [words.video_name(video, seeds) for video in videos[:HANDFUL]]
        names += [f"and {len(videos) - HANDFUL:,} more"] * (len(videos) > HANDFUL)
        reasons = [reason for reason in dict.fromkeys(video.reason for video in videos) if reason]
        why = textwrap.shorten(reasons[0], 200) + (", and other reasons" if reasons[1:] else "") if reasons else ""
        heading = f"{whose}{len(videos):,} {status}{f' ({why})' if why else ''}:"
        if max(map(len, names)) <= SHORT_NAME:
            yield f"{heading} {', '.join(names)}"
        else:
            yield from (heading, *map(_bullet, names))
    if spent := words.spending(run):
        yield whose + spent
