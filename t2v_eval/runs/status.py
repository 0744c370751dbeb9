"""How far a run has come, read while workers may be writing to it."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from t2v_eval.core.record import collector_paused
from t2v_eval.core.verdict import Instrument
from t2v_eval.metrics.votes import settled
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import Item, VideoRecord, verdict_key

RECENT_ITEMS = 100
SHORTEST_SILENCE_SECONDS = 300


@dataclass(frozen=True)
class StageStatus:
    """One stage of one run. Refusals are done; videos that cannot be judged are not counted for judging."""

    folder: Path
    model: str
    suite: str
    stage: str
    done: int
    failed: int
    left: int
    seconds_left: float | None  # None unless the stage is moving


@collector_paused()
def stage_statuses(run: Run, judges: int = 0) -> list[StageStatus]:
    """`judges` is how many are to come, so that those not yet started are counted too."""
    records = [run.videos.get(item.key) for item in run.items]
    made_here = run.manifest.generator is not None

    def row(stage: str, states: Iterable[str], times: Iterable[float], votes: int = 1) -> StageStatus:
        counts = Counter(states)
        pace = _seconds_per_record(times) if counts["left"] else None
        seconds = pace and pace * votes * counts["left"]
        model, suite = run.manifest.model, run.manifest.suite
        return StageStatus(run.path, model, suite, stage, counts["done"], counts["failed"], counts["left"], seconds)

    rows = [row("generate", map(_video_state, records), run.videos.write_times())] if made_here else []
    wanted = [
        (item, record)
        for item, record in zip(run.items, records, strict=True)
        if (record.status == "ready" if record else made_here)
    ]
    instruments = run.instruments()
    for instrument in instruments:
        states = _judging_states(run, instrument, wanted)
        stage = f"{instrument.judge} ({instrument.protocol})"
        rows.append(row(stage, states, run.verdicts(instrument).write_times(), instrument.votes))
    return rows + [row("judge, not started", ["left"] * len(wanted), ())] * (judges - len(instruments))


def _video_state(record: VideoRecord | None) -> str:
    return "left" if record is None else "failed" if record.status == "failed" else "done"


def _judging_states(
    run: Run, instrument: Instrument, videos: Iterable[tuple[Item, VideoRecord | None]]
) -> Iterable[str]:
    store = run.verdicts(instrument)
    for item, record in videos:
        votes = store.votes(verdict_key(item, record.sha256), instrument.votes) if record and record.sha256 else []
        if any(verdict.status in {"failed", "unreadable"} for verdict in votes):
            yield "failed"
        else:
            yield "done" if len(votes) == instrument.votes or settled(votes) else "left"


def _seconds_per_record(times: Iterable[float]) -> float | None:
    """The pace of the latest unbroken stretch of work, if it is still going on."""
    recent = sorted(times)[-RECENT_ITEMS:]
    gaps = sorted(later - earlier for earlier, later in pairwise(recent))
    if not gaps:
        return None
    pause = max(SHORTEST_SILENCE_SECONDS, 10 * gaps[len(gaps) * 9 // 10 - 1])
    working = [gap for gap in gaps if gap <= pause]
    return sum(working) / len(working) if working and time.time() - recent[-1] <= pause else None
