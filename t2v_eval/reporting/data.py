"""The report as data: nested for JSON, and one row per event for CSV and DataFrames."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import Any

from t2v_eval.core import Estimate, EventResult, Face, RunResult, VideoResult
from t2v_eval.metrics.expressions import confusion
from t2v_eval.metrics.paired import Difference
from t2v_eval.metrics.summary import completion
from t2v_eval.reporting.leaderboards import Leaderboard, RankedRun
from t2v_eval.reporting.privacy import run_name, video_names
from t2v_eval.staging.timing import seconds_needed
from t2v_eval.tables.sheets import guard

Row = dict[str, Any]
_ONE_LINE_ENCODER = json.JSONEncoder(allow_nan=False, check_circular=False)
COLUMNS = (
    *("model", "run", "suite", "judge", "protocol", "id", "seed", "cluster", "source", "tags", "mode", "twin"),
    *("file", "status", "reason", "position", "text", "kind", "actor", "emotion", "derived", "withheld"),
    *("done", "credit", "p", "votes", "yes_votes", "start", "end", "observed", "face_checked"),
    *("absent", "also", "seconds", "seconds_needed"),
)


def as_dict(runs: Sequence[RunResult], boards: Sequence[Leaderboard], with_videos: bool = True) -> Row:
    """Return what the JSON report holds. Without `with_videos`, each run's list of videos is empty."""
    entries = {id(entry.run): entry for board in boards for entry in board.entries}
    rows = [_run_record(entries[id(run)]) | {"videos": _video_records(run) if with_videos else []} for run in runs]
    return {"runs": rows, "leaderboards": [_board_record(board) for board in boards]}


def as_json(data: Row) -> str:
    return json.dumps(data, indent=2, allow_nan=False) + "\n"


def json_pieces(without_videos: Row, runs: Sequence[RunResult]) -> Iterator[str]:
    """Yield the JSON report in pieces, so that it is never all in memory. Each video takes one line.

    `without_videos` is the report with empty lists of videos, into which those of `runs` are put.
    """
    first, *rest = as_json(without_videos).split('\n      "videos": []')  # a text's own line ends are escaped
    yield first
    for run, after in zip(runs, rest, strict=True):
        yield '\n      "videos": ['
        name_of = video_names(run)
        for number, video in enumerate(run.videos):
            comma = "," if number else ""
            yield f"{comma}\n        {_ONE_LINE_ENCODER.encode(_video_record(video, name_of))}"
        yield f"\n      ]{after}"


def difference_row(test: Difference, names: Sequence[str]) -> Row:
    """Return a paired test as a record, with the runs' names in place of their indices."""
    winner = None if test.winner is None else names[test.winner]
    return asdict(test) | {
        "first": names[test.first],
        "second": names[test.second],
        "winner": winner,
        "tie": test.is_tie,
    }


def event_rows(runs: Sequence[RunResult]) -> Iterator[Row]:
    """Yield a row for each event of each video. One that has no verdict has a row too, with its video's status."""
    for run in runs:
        run_fields = dict.fromkeys(COLUMNS) | _run_identity(run)
        name_of = video_names(run)
        for video in run.videos:
            prompt = video.prompt
            video_fields = run_fields | _video_identity(video, name_of)
            video_fields |= {"source": prompt.source and prompt.source.name, "tags": ";".join(prompt.tags)}
            video_fields |= {"cluster": prompt.cluster, "mode": prompt.mode, "twin": prompt.twin and prompt.twin.belief}
            verdicts = {result.index: _event_record(result) for result in video.events}
            for index, event in enumerate(prompt.events):
                row = video_fields | {
                    "position": index + 1,
                    "text": event.text,
                    "kind": event.kind,
                    "actor": event.actor,
                }
                row |= {"emotion": event.emotion, "derived": event.derived, "withheld": event.withheld}
                row |= verdicts.get(index, {})
                row["absent"], row["also"] = event.absent, ";".join(event.also)
                yield row


def as_csv(columns: Sequence[str], rows: Iterable[Row]) -> str:
    return "".join(csv_pieces(columns, rows))


def csv_pieces(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """Yield a CSV file's text, a thousand lines at a time."""
    lines = chain([columns], (_guard_formulas([row[column] for column in columns]) for row in rows))
    while batch := list(islice(lines, 1000)):
        buffer = io.StringIO()
        csv.writer(buffer).writerows(batch)
        yield buffer.getvalue()


def _guard_formulas(values: list[Any]) -> list[Any]:
    """Escape each text that a spreadsheet would run as a formula."""
    return [guard(value) if isinstance(value, str) and value[:1] in "'=+-@" else value for value in values]


def _board_record(board: Leaderboard) -> Row:
    """Return all that the JSON report says of a leaderboard."""
    names = [entry.name for entry in board.entries]
    return {
        "title": board.title,
        "metric": board.metric,
        "floors": board.floors,
        "warnings": board.warnings,
        "ranking": [
            {"name": entry.name, "rank": entry.rank, "corrected_rank": entry.corrected_rank} | _run_identity(entry.run)
            for entry in board.entries
        ],
        "differences": [difference_row(test, names) for test in board.differences],
        "corrected_differences": [difference_row(test, names) for test in board.corrected],
    }


def _run_identity(run: RunResult) -> Row:
    """Return the fields that say which run and judge a record is of."""
    protocol = run.instrument.protocol if run.instrument else None
    return {"model": run.model, "run": run_name(run), "suite": run.suite, "judge": run.judge, "protocol": protocol}


def _video_identity(video: VideoResult, name_of: Callable[[Path], str]) -> Row:
    """Return the fields that say which video a record is of, with its status and length."""
    file = name_of(video.file) if video.file else None
    row = {"id": video.prompt.id, "seed": video.seed, "file": file, "status": video.status, "reason": video.reason}
    return row | {"seconds": video.seconds, "seconds_needed": seconds_needed(video.prompt)}


def _run_record(entry: RankedRun) -> Row:
    """Return all that the JSON report says of a run, except its videos."""
    run = entry.run
    record = _run_identity(run) | {
        "vote": run.vote,
        "unscored": run.unscored,
        "video_format": run.format and asdict(run.format),
        "counts": {"scored": 0, "missing": 0} | run.counts,
        "metrics": _score_records(run.metrics),
        "chance": entry.chances,
    }
    if run.corrected:
        record["corrected"] = _score_records(run.corrected)
    if run.errors:
        record["judge_error"] = _score_records(run.errors)
    record |= {
        "breakdowns": {aspect: _score_records(parts) for aspect, parts in entry.breakdowns.items()},
        "confusion": [
            {"wanted": wanted, "observed": observed, "n": count}
            for (wanted, observed), count in confusion(run.videos).items()
        ],
        "instrument": run.instrument and run.instrument.model_dump(mode="json"),
        "calibration": run.calibration and run.calibration.model_dump(mode="json"),
        "benchmark": run.benchmark and run.benchmark.model_dump(mode="json"),
        "spent": {"generation": run.generation_cost, "judging": run.judging.model_dump(mode="json")},
    }
    if run.stopping:
        record["stopping"] = run.stopping.model_dump(mode="json", exclude={"baseline"})
    record["notes"] = list(run.notes)
    return record


def _score_records(scores: dict[str, Estimate]) -> Row:
    return {name: asdict(score) for name, score in scores.items()}


def _video_records(run: RunResult) -> list[Row]:
    name_of = video_names(run)
    return [_video_record(video, name_of) for video in run.videos]


def _video_record(video: VideoResult, name_of: Callable[[Path], str]) -> Row:
    """Return all that the JSON report says of a video."""
    score = completion(video) if video.scored else None
    events = [_event_record(event) for event in video.events]
    return _video_identity(video, name_of) | {"completion": score, "events": events, "checks": video.checks}


def _event_record(result: EventResult) -> Row:
    """Return an event's verdict, with its face if it is an expression, or else its states before and after."""
    event = result.event
    row = {"position": result.index + 1, "text": event.text, "kind": event.kind, "absent": event.absent}
    row |= {"done": result.done, "credit": result.credit, "p": result.p}
    row |= {"start": result.start, "end": result.end, "votes": len(result.ballots), "yes_votes": sum(result.ballots)}
    if event.kind == "expression":
        row |= {"emotion": event.emotion, "also": list(event.also), "observed": result.observed}
        return row | {"face_checked": result.face is not None} | _face_fields(result.face or Face())
    row["change"] = result.change and {"before": result.change[0].as_dict(), "after": result.change[1].as_dict()}
    return row


def _face_fields(face: Face) -> Row:
    """Return the fields on when an expression came and how strong it was."""
    timeline = [{"time": moment.time, "probabilities": moment.probabilities} for moment in face.timeline]
    fields = {"onset": face.onset, "peak": face.time, "strength": face.strength, "held": face.held}
    return fields | {"unsure": face.unsure, "timeline": timeline}
