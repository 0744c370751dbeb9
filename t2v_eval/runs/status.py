"""How far a run has come, read while workers may be writing to it."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from t2v_eval.core import EVENTS
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import VideoRecord
from t2v_eval.runs.verdicts import VerdictStore, VideoChecks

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


def stage_statuses(run: Run, judges: int = 0) -> list[StageStatus]:
    """Return the progress of each stage. `judges` is how many are planned, so that unstarted ones count too."""
    records = [run.videos.get(item.key) for item in run.items]

    def row(stage: str, states: Iterable[str], times: Iterable[float], votes: int = 1) -> StageStatus:
        """Count the items' states, and estimate the time left from the `times` at which records were written."""
        counts = Counter(states)
        pace = _seconds_per_record(times) if counts["left"] else None
        seconds = pace and pace * votes * counts["left"]
        model, suite = run.manifest.model, run.manifest.suite
        return StageStatus(run.path, model, suite, stage, counts["done"], counts["failed"], counts["left"], seconds)

    rows = [row("generate", map(_video_state, records), run.videos.write_times())] if run.made_here else []
    wanted = [
        (item, record)
        for item, record in zip(run.items, records, strict=True)
        if (record.status == "ready" if record else run.made_here)
    ]
    instruments = run.instruments.all()
    for instrument in instruments:
        store, stage = VerdictStore(run, instrument), f"{instrument.judge} ({instrument.protocol})"
        states: dict[str, list[str]] = {check: [] for check in (EVENTS, *instrument.optional)}
        for item, record in wanted:
            checks = store.read(item, record.sha256 if record else None)
            for check, check_states in states.items():
                check_states.append(_check_state(checks, check))
        for check, check_states in states.items():
            name = stage if check == EVENTS else f"{stage}, {check}"
            rows.append(row(name, check_states, store.stores[check].write_times(), instrument.votes))
    for _ in range(judges - len(instruments)):
        rows.append(row("judge, not started", ["left"] * len(wanted), ()))
    return rows


def _video_state(record: VideoRecord | None) -> str:
    """Return "left", "failed" or "done" for the generation of one video."""
    if record is None:
        return "left"
    return "failed" if record.status == "failed" else "done"


def _check_state(checks: VideoChecks, check: str) -> str:
    """Return "left", "failed" or "done" for one check of a video. Any failed vote counts, as it is retried."""
    status = checks.status[0] if check == EVENTS else checks.outcome(check).status
    has_failed_vote = any(result.status == "failed" for result in checks.results[check].values())
    if status in {"failed", "unreadable"} or has_failed_vote:
        return "failed"
    return "left" if status == "missing" else "done"


def _seconds_per_record(times: Iterable[float]) -> float | None:
    """Return the mean time between the latest writes, ignoring pauses. None if the work has stopped."""
    recent = sorted(times)[-RECENT_ITEMS:]
    gaps = sorted(later - earlier for earlier, later in pairwise(recent))
    if not gaps:
        return None
    pause = max(SHORTEST_SILENCE_SECONDS, 10 * gaps[len(gaps) * 9 // 10 - 1])
    working = [gap for gap in gaps if gap <= pause]
    return sum(working) / len(working) if working and time.time() - recent[-1] <= pause else None
