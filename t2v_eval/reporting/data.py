"""The report as data: nested for JSON, and one row per event for CSV and DataFrames."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import Any

from t2v_eval.core import EventResult, Face, RunResult, VideoResult
from t2v_eval.metrics.expressions import confusion
from t2v_eval.metrics.paired import Difference
from t2v_eval.metrics.summary import completion
from t2v_eval.reporting.leaderboards import Leaderboard, RankedRun
from t2v_eval.reporting.privacy import run_name, video_names
from t2v_eval.staging.timing import seconds_needed
from t2v_eval.tables.sheets import guard

Row = dict[str, Any]
_ONE_LINE = json.JSONEncoder(allow_nan=False, check_circular=False)
COLUMNS = (
    *("model", "run", "suite", "judge", "protocol", "id", "seed", "cluster", "source", "tags", "mode", "twin"),
    *("file", "status", "reason", "position", "text", "kind", "actor", "emotion", "derived", "withheld"),
    *("done", "credit", "p", "votes", "yes_votes", "start", "end", "observed", "face_checked"),
    *("absent", "also", "seconds", "seconds_needed"),
)


def as_dict(runs: Sequence[RunResult], boards: Sequence[Leaderboard], with_videos: bool = True) -> Row:
    entries = {id(entry.run): entry for board in boards for entry in board.entries}
    rows = [_run(entries[id(run)]) | {"videos": _videos(run) if with_videos else []} for run in runs]
    return {"runs": rows, "leaderboards": [_board(board) for board in boards]}


def as_json(data: Row) -> str:
    return json.dumps(data, indent=2, allow_nan=False) + "\n"


def json_pieces(without_videos: Row, runs: Sequence[RunResult]) -> Iterator[str]:
    """The JSON a video at a time, each on one line."""
    first, *rest = as_json(without_videos).split('\n      "videos": []')  # a text's own line ends are escaped
    yield first
    for run, after in zip(runs, rest, strict=True):
        yield '\n      "videos": ['
        name_of = video_names(run)
        for number, video in enumerate(run.videos):
            yield f"{',' * bool(number)}\n        {_ONE_LINE.encode(_video(video, name_of))}"
        yield f"\n      ]{after}"


def difference_row(one: Difference, names: Sequence[str]) -> Row:
    winner = None if one.winner is None else names[one.winner]
    return asdict(one) | {"first": names[one.first], "second": names[one.second], "winner": winner, "tie": one.is_tie}


def event_rows(runs: Sequence[RunResult]) -> Iterator[Row]:
    """A row per event. One that has no verdict has a row too, with its video's status."""
    for run in runs:
        of_run = dict.fromkeys(COLUMNS) | _about_run(run)
        name_of = video_names(run)
        for video in run.videos:
            prompt = video.prompt
            shared = of_run | _about_video(video, name_of)
            shared |= {"source": prompt.source and prompt.source.name, "tags": ";".join(prompt.tags)}
            shared |= {"cluster": prompt.cluster, "mode": prompt.mode, "twin": prompt.twin and prompt.twin.belief}
            found = {one.index: _event(one) for one in video.events}
            for index, event in enumerate(prompt.events):
                row = shared | {"position": index + 1, "text": event.text, "kind": event.kind, "actor": event.actor}
                row |= {"emotion": event.emotion, "derived": event.derived, "withheld": event.withheld}
                row |= found.get(index, ())
                row["absent"], row["also"] = event.absent, ";".join(event.also)
                yield row


def as_csv(columns: Sequence[str], rows: Iterable[Row]) -> str:
    return "".join(csv_pieces(columns, rows))


def csv_pieces(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    lines = chain([columns], (_cells([row[column] for column in columns]) for row in rows))
    while some := list(islice(lines, 1000)):
        csv.writer(text := io.StringIO()).writerows(some)
        yield text.getvalue()


def _cells(values: list[Any]) -> list[Any]:
    return [guard(one) if isinstance(one, str) and one[:1] in "'=+-@" else one for one in values]


def _board(board: Leaderboard) -> Row:
    names = [entry.name for entry in board.entries]
    return {
        "title": board.title,
        "metric": board.metric,
        "floors": board.floors,
        "warnings": board.warnings,
        "ranking": [
            {"name": entry.name, "rank": entry.rank, "corrected_rank": entry.corrected_rank} | _about_run(entry.run)
            for entry in board.entries
        ],
        "differences": [difference_row(one, names) for one in board.differences],
        "corrected_differences": [difference_row(one, names) for one in board.corrected],
    }


def _about_run(run: RunResult) -> Row:
    protocol = run.instrument.protocol if run.instrument else None
    return {"model": run.model, "run": run_name(run), "suite": run.suite, "judge": run.judge, "protocol": protocol}


def _about_video(video: VideoResult, name_of: Callable[[Path], str]) -> Row:
    file = name_of(video.file) if video.file else None
    row = {"id": video.prompt.id, "seed": video.seed, "file": file, "status": video.status, "reason": video.reason}
    return row | {"seconds": video.seconds, "seconds_needed": seconds_needed(video.prompt)}


def _run(entry: RankedRun) -> Row:
    run = entry.run
    return _about_run(run) | {
        "vote": run.vote,
        "unscored": run.unscored,
        "video_format": run.format and asdict(run.format),
        "counts": {"scored": 0, "missing": 0} | run.counts,
        "metrics": {name: asdict(score) for name, score in run.metrics.items()},
        "chance": entry.chances,
        **{
            key: {name: asdict(score) for name, score in scores.items()}
            for key, scores in (("corrected", run.corrected), ("judge_error", run.errors))
            if scores
        },
        "breakdowns": {
            aspect: {part: asdict(score) for part, score in parts.items()} for aspect, parts in entry.breakdowns.items()
        },
        "confusion": [{"wanted": a, "observed": b, "n": n} for (a, b), n in confusion(run.videos).items()],
        "instrument": run.instrument and run.instrument.model_dump(mode="json"),
        "calibration": run.calibration and run.calibration.model_dump(mode="json"),
        "benchmark": run.benchmark and run.benchmark.model_dump(mode="json"),
        "spent": {"generation": run.generation_cost, "judging": run.judging.model_dump(mode="json")},
        **({"stopping": run.stopping.model_dump(mode="json")} if run.stopping else {}),
        "notes": list(run.notes),
    }


def _videos(run: RunResult) -> list[Row]:
    name_of = video_names(run)
    return [_video(video, name_of) for video in run.videos]


def _video(video: VideoResult, name_of: Callable[[Path], str]) -> Row:
    score = completion(video) if video.scored else None
    events = [_event(event) for event in video.events]
    return _about_video(video, name_of) | {"completion": score, "events": events, "checks": video.checks}


def _event(result: EventResult) -> Row:
    event = result.event
    row = {"position": result.index + 1, "text": event.text, "kind": event.kind, "absent": event.absent}
    row |= {"done": result.done, "credit": result.credit, "p": result.p}
    row |= {"start": result.start, "end": result.end, "votes": len(result.ballots), "yes_votes": sum(result.ballots)}
    if event.kind == "expression":
        row |= {"emotion": event.emotion, "also": list(event.also), "observed": result.observed}
        return row | {"face_checked": result.face is not None} | _face(result.face or Face())
    row["change"] = result.change and {"before": result.change[0].as_dict(), "after": result.change[1].as_dict()}
    return row


def _face(face: Face) -> Row:
    timeline = [{"time": one.time, "probabilities": one.probabilities} for one in face.timeline]
    found = {"onset": face.onset, "peak": face.time, "strength": face.strength, "held": face.held}
    return found | {"unsure": face.unsure, "timeline": timeline}
