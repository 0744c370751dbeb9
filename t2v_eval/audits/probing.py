"""Judging probes as a run of their own, so that an audit resumes and can be looked at like any other."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from t2v_eval.audits import copies, drawings
from t2v_eval.audits.measurement import Measurement
from t2v_eval.audits.probe import EARNS_LESS, REWARD, Events, Probe
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import RunResult, Suite, digest
from t2v_eval.engine.jobs import Plan, ScoreJob
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.metrics.intervals import Sample, estimate
from t2v_eval.metrics.summary import reward
from t2v_eval.metrics.votes import count_votes
from t2v_eval.runs.outside import OutsideVideos
from t2v_eval.runs.records import Manifest, instrument_key
from t2v_eval.runs.results import result_of
from t2v_eval.suites.load import load_suite
from t2v_eval.utils import log
from t2v_eval.video.faces.detectors import create_detector

KINDS = (*copies.KINDS, *drawings.KINDS)


def make_probes(results: Sequence[RunResult], kinds: Sequence[str], limit: int | None, folder: Path) -> list[Probe]:
    """Make probes from up to `limit` of the runs' videos, drawn by their hashes, and half as many animatics."""
    log.info("Making the probes in %s", folder)
    scored = [video for run in results for video in run.videos if video.scored and video.file and video.file.exists()]
    scored.sort(key=lambda video: str(video.sha256))
    chosen = [video for video in scored if any(event.done for event in video.events)][:limit]
    detector = cache(lambda: create_detector("auto"))
    probes = [probe for video in chosen for probe in copies.copies_of(video, scored[:200], kinds, folder, detector)]
    if set(kinds) & set(drawings.KINDS):
        stories = sorted(filter(drawings.is_drawn_literally, load_suite("social").prompts), key=lambda p: digest(p.id))
        half = ((limit or len(chosen)) + 1) // 2
        probes += [probe for prompt in stories[:half] for probe in drawings.drawings_of(prompt, kinds, folder)]
    return probes


class ProbeRun:
    """The run, under `folder`, in which a scorer judges the probes."""

    def __init__(self, probes: Sequence[Probe], scorer: VideoScorer, folder: Path) -> None:
        self._probes, self._scorer = probes, scorer
        prompts = {_prompt_id(probe): probe.prompt.model_copy(update={"id": _prompt_id(probe)}) for probe in probes}
        videos = {(_prompt_id(probe), 0): probe.video for probe in probes}
        out = folder / instrument_key(scorer.instrument)
        suite = Suite(name="audit", prompts=tuple(prompts.values()))
        self._videos = OutsideVideos(out, Manifest(model="probes", suite=suite.name), suite, videos)

    def plan(self) -> Plan:
        """Return what judging the probes would take, without writing anything."""
        return ScoreJob(self._videos.dry_run(), self._scorer).plan()

    def measure(self, threshold: float) -> tuple[Measurement, int]:
        """Judge the probes. Returns the figures, and how many probes failed."""
        job = ScoreJob(self._videos.attach(), self._scorer)
        if job.pending:
            self._scorer.judge.check()
        failed = job.do(WorkerOptions())
        result = result_of(job.run, [self._scorer.instrument])
        events_by_id = {
            video.prompt.id: count_votes(video.prompt, video.votes, "unanimous", threshold)
            for video in result.videos
            if video.scored
        }
        samples: dict[str, list[Sample]] = defaultdict(list)
        originals: dict[int, Sample] = {}
        for probe in self._probes:
            after = events_by_id.get(_prompt_id(probe), ())
            if isinstance(probe.original, Probe):
                before: Events = events_by_id.get(_prompt_id(probe.original), ())
            else:
                before = probe.original or after
            if before and after:
                samples[probe.figure] += [(probe.prompt.cluster, float(right)) for right in probe.grade(before, after)]
                if probe.figure.endswith(REWARD):
                    originals[id(before)] = probe.prompt.cluster, reward(before)
        samples = {f"true{REWARD}": list(originals.values()), **samples}
        names = sorted(samples, key=lambda name: (name.endswith(EARNS_LESS), name.endswith(REWARD)))
        figures = {name: estimate(samples[name]) for name in names if samples[name]}
        basis = f"{sum(map(bool, events_by_id.values()))} altered copies and drawings"
        note = f"They are in the run, under audit/{job.run.path.name}."
        return Measurement(self._scorer.instrument.judge, basis, figures, note=note), failed


def _prompt_id(probe: Probe) -> str:
    """Return the probe's prompt id in its run. Probes that grade one copy share it, so that it is judged once."""
    copy = re.sub(f"(_rejected|_order_falls|{REWARD}|{EARNS_LESS})$", "", probe.figure)
    return f"{copy} {probe.prompt.id} {digest(probe.video.name)[:6]}"
