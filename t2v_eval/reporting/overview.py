"""Builds the default report of a leaderboard: its ranking, other scores, gaps and caveats."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from t2v_eval.core import Estimate, EventResult, RunResult, VideoResult
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.summary import completion
from t2v_eval.reporting import trust, words
from t2v_eval.reporting.grid import Cell, Grid
from t2v_eval.reporting.leaderboards import Leaderboard, RankedRun

MOST_VIDEOS_LISTED = 5
MOST_TIES_LISTED = 10
LONGEST_INLINE_NAME = 40  # where a video's name is longer, each gets a line
MODELS_PER_TABLE = 3  # what 80 columns hold

Paragraph = list[str]  # its lines


def overview(board: Leaderboard, width: int) -> Iterator[Grid | Paragraph]:
    """Yield the tables and paragraphs of a leaderboard's report, in order. `width` is that of a line."""
    entries, first_run = board.entries, board.entries[0].run
    yield [board.title, board.caption]
    yield board.warnings
    judged_videos = [video for video in first_run.videos if video.events]
    if len(entries) == 1 and len(judged_videos) <= MOST_VIDEOS_LISTED:
        for video in judged_videos:
            yield _events_table(video, words.has_seeds(first_run))
    yield _ranking_table(board)
    if board.labelled:
        yield [f"{words.CORRECTED} In per cent."]
        yield from _corrected_tables(board)
    other_metrics = [name for name in board.metrics if name != board.metric]
    if other_metrics and any(video.events for entry in entries for video in entry.run.videos):
        for batch in _batches(entries):
            yield _metrics_table(other_metrics, batch)
    remarks = _tie_lines(board)
    for entry in entries:
        prefix = f"{entry.name}: " if len(entries) > 1 else ""
        remarks += _unscored_lines(entry.run, prefix, width)
        if spent := words.spending(entry.run):
            remarks.append(prefix + spent)
    yield remarks
    judge_errors = [words.judge_error(run_names, calibration) for run_names, calibration in board.calibrations]
    yield [words.rules(first_run), *judge_errors, *board.notes]


def _batches(entries: Sequence[RankedRun]) -> list[Sequence[RankedRun]]:
    """Cut the entries into batches that are few enough to stand side by side."""
    return [entries[start : start + MODELS_PER_TABLE] for start in range(0, len(entries), MODELS_PER_TABLE)]


def _ranking_table(board: Leaderboard) -> Grid:
    """Return each model's score on the ranking metric, followed by the floors. Ranks are shown if there are any."""
    rows: list[list[str | Cell]] = []
    for entry in board.entries:
        score = entry.run.score(board.metric)
        rank = str(entry.rank or words.NONE)
        rows.append([rank, entry.name, _percent(score), words.interval(score), _status_counts(entry.run)])
    for floor, scores in board.floors.items():
        if board.metric in scores:
            rows.append(["", floor, f"{words.percent(scores[board.metric])}%", "", "floor"])
    headers = ["Rank", "Model", describe(board.metric).title, "95% interval", "Videos"]
    if any(entry.rank for entry in board.entries):
        return Grid.from_rows(headers, rows, numeric=(0, 2, 3))
    return Grid.from_rows(headers[1:], [row[1:] for row in rows], numeric=(1, 2))


def _status_counts(run: RunResult) -> Cell:
    """Return the number of videos of each status, on one line if that is short."""
    counts = [f"{count:,} {status}" for status, count in run.counts.items() if count or status == "scored"]
    in_one_line = ", ".join(counts)
    return Cell(in_one_line) if len(in_one_line) <= 24 else Cell(counts[0], counts[1:])


def _corrected_tables(board: Leaderboard) -> Iterator[Grid]:
    """Yield the ranking as corrected by labels, and then the other corrected scores."""
    entries = board.labelled
    rows = [trust.corrected_row(entry.corrected_rank, entry.name, entry.run, board.metric) for entry in entries]
    yield Grid.from_rows(trust.corrected_headers(board.metric), rows, numeric=(0, 2, 3, 4))
    corrected_metrics = {name for entry in entries for name in entry.run.corrected}
    other_metrics = [name for name in board.metrics if name != board.metric and name in corrected_metrics]
    if not other_metrics:
        return
    for batch in _batches(entries):
        rows = [
            [describe(name).title, *(_percent_with_interval(entry.run.corrected.get(name)) for entry in batch)]
            for name in other_metrics
        ]
        yield Grid.from_rows(["Corrected", *(entry.name for entry in batch)], rows, numeric=range(1, len(batch) + 1))


def _metrics_table(metrics: Sequence[str], entries: Sequence[RankedRun]) -> Grid:
    """Return a row for each metric and a column for each model. A single model's table also gives sample sizes."""
    rows: list[list[str | Cell]] = []
    if len(entries) == 1:
        for name in metrics:
            if score := entries[0].run.metrics.get(name):
                size = words.plural(score.n, describe(name).unit[:-1])
                rows.append([_metric_title(name, entries), _percent(score), words.interval(score), size])
        return Grid.from_rows([entries[0].name, "Score", "95% interval", "Over"], rows, numeric=(1, 2))
    for name in metrics:
        scores = [_percent_with_interval(entry.run.metrics.get(name)) for entry in entries]
        rows.append([_metric_title(name, entries), *scores])
    return Grid.from_rows(["", *(entry.name for entry in entries)], rows, numeric=range(1, len(entries) + 1))


def _metric_title(metric: str, entries: Sequence[RankedRun]) -> Cell:
    """Return a metric's title, over its chance level if it has one."""
    chance = words.chance(entry.chances.get(metric) for entry in entries)
    return Cell(describe(metric).title, [f"(chance {chance}%)"] if chance else [])


def _percent(score: Estimate) -> str:
    return words.NONE if score.value is None else f"{words.percent(score.value)}%"


def _percent_with_interval(score: Estimate | None) -> str:
    return f"{_percent(score)} ({words.interval(score)})" if score else words.NONE


def _events_table(video: VideoResult, with_seed: bool) -> Grid:
    """Return the verdict on each event of one video. It has a column of times if any event has one."""
    is_timed = any(event.start is not None for event in video.events)
    rows = []
    for event in video.events:
        row: list[str | Cell] = ["yes" if event.done else "no", f"{event.p:.2f}"]
        if is_timed:
            row.append(words.NONE.join(f"{time:.1f}" for time in (event.start, event.end) if time is not None))
        rows.append([*row, _event_description(event)])
    title = words.video_name(video, with_seed)
    if video.scored:
        title += f": {completion(video):.0%}"
    headers = ["Shown", "p", "Seconds", title] if is_timed else ["Shown", "p", title]
    return Grid.from_rows(headers, rows, numeric=range(len(headers) - 1))


def _event_description(result: EventResult) -> Cell:
    """Return an event's text, with what the judge saw."""
    text = result.event.text
    if result.face:
        text += f" (saw {result.observed or 'no face'})"
    if result.event.absent:
        text = f"Must not happen: {text}"
    return Cell(text, [f"- at {observation.time:.1f} s: {observation.seen}" for observation in result.change or ()])


def _tie_lines(board: Leaderboard) -> list[str]:
    lines = [f"Tie: {first} and {second}." for first, second in board.ties[:MOST_TIES_LISTED]]
    if len(board.ties) > MOST_TIES_LISTED:
        lines.append("There are more ties; `t2v-eval compare` lists them.")
    return lines


def _unscored_lines(run: RunResult, prefix: str, width: int) -> Iterator[str]:
    """Yield, for each status other than "scored", the number of videos, the first reason, and the first few names."""
    with_seeds = words.has_seeds(run)
    by_status = defaultdict(list)
    for video in run.videos:
        if not video.scored:
            by_status[video.status].append(video)
    for status, videos in by_status.items():
        names = [words.video_name(video, with_seeds) for video in videos[:MOST_VIDEOS_LISTED]]
        if len(videos) > MOST_VIDEOS_LISTED:
            names.append(f"and {len(videos) - MOST_VIDEOS_LISTED:,} more")
        heading = f"{prefix}{len(videos):,} {status}"
        if reason := _first_reason(videos):
            heading += f" ({reason})"
        if max(map(len, names)) <= LONGEST_INLINE_NAME:
            yield f"{heading}: {', '.join(names)}"
        else:
            yield f"{heading}:"
            yield from (_bullet(name, width) for name in names)


def _first_reason(videos: Sequence[VideoResult]) -> str:
    """Return the first reason why these videos are not scored, shortened, and say so if there are others."""
    reasons = list(dict.fromkeys(video.reason for video in videos if video.reason))
    if not reasons:
        return ""
    first = textwrap.shorten(reasons[0], 200)
    return f"{first}, and other reasons" if len(reasons) > 1 else first


def _bullet(name: str, width: int) -> str:
    """Return a list item of at most `width` characters. A long name loses its middle, since its end holds the seed."""
    line = f"- {name}"
    return line if len(line) <= width else f"{line[: width - 23]}...{line[-20:]}"
