"""Judges the people benchmark as a run in the cache, so that it goes on where it stopped and pays for nothing twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from t2v_eval.audits.measurement import Measurement
from t2v_eval.audits.people.clips import LabelledClip, LabelledFace, Pair, altered_copy, find_clips, read_labels
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import (
    EMOTIONS,
    EXPRESSIONS,
    PASS_MARK,
    BenchmarkResult,
    BenchmarkScore,
    Estimate,
    Event,
    Prompt,
    Suite,
    VideoResult,
    digest,
)
from t2v_eval.engine.jobs import Plan, ScoreJob
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.errors import InputError, ItemError, unknown
from t2v_eval.metrics.agreement import Rated, agreement
from t2v_eval.runs.calibration import keep_benchmark
from t2v_eval.runs.outside import OutsideVideos
from t2v_eval.runs.records import Manifest
from t2v_eval.runs.results import result_of
from t2v_eval.utils import log
from t2v_eval.utils.cache import cache_folder

NAME = "people"
_FITTED = "The trained reader was fitted to half of the benchmark's faces, so expect less on yours."


def local_copy(spec: str) -> Path | None:
    """Return the folder in `people:PATH`, or None if the clips are to be downloaded."""
    name, colon, location = spec.partition(":")
    if name.lower() != NAME:
        raise unknown("benchmark", name, [NAME])
    if colon and not (location and Path(location).expanduser().is_dir()):
        raise InputError(f"{location!r} is not a folder. After '{NAME}:' give the folder that holds the clips.")
    return Path(location).expanduser() if colon else None


def run_folder() -> Path:
    """Return the folder, in the user's cache, of the run in which the benchmark is judged."""
    return cache_folder() / "benchmarks" / NAME / "run"


class PeopleBenchmark:
    """Building it fetches the clips and makes their copies. With `limit`, it takes that many clips, drawn by name."""

    def __init__(self, local: Path | None, scorer: VideoScorer, limit: int | None) -> None:
        self._scorer, folder = scorer, run_folder().parent / "clips"
        labelled, pairs = read_labels(local)
        reads_faces = not scorer.events.reads_faces  # a protocol that is told the wanted emotion observes none
        paired = {pair.file for pair in pairs}
        wanted = [clip for clip in labelled if clip.file in paired or (clip.faces and reads_faces)]
        if limit:
            wanted = sorted(wanted, key=lambda clip: digest(clip.file))[:limit]
        files = find_clips(wanted, local, folder)
        if not files:
            where = f"is in {local}" if local else "could be downloaded"
            raise InputError(f"None of the benchmark's clips {where}. Name a folder of them: --benchmark {NAME}:PATH")
        self._wanted, self._missing = len(wanted), len(wanted) - len(files)
        self._pairs = [pair for pair in pairs if pair.file in files]
        self._faces = [clip for clip in wanted if clip.faces and reads_faces and clip.file in files]
        log.info("Making the altered copies in %s", folder)
        stories = dict(self._stories(files, folder))
        self._ids = {prompt.id for prompt in stories}
        videos = {(prompt.id, 0): file for prompt, file in stories.items()}
        suite = Suite(name=NAME, prompts=tuple(stories))
        self._videos = OutsideVideos(run_folder(), Manifest(model=NAME, suite=NAME), suite, videos, add=True)

    def _stories(self, files: Mapping[str, Path], folder: Path) -> Iterator[tuple[Prompt, Path]]:
        """Yield each prompt with its video: both halves of every pair, and then the clips with faces."""
        for pair in self._pairs:
            try:
                copy = altered_copy(pair, files[pair.file], folder)
            except ItemError as error:
                log.warning("A pair is left out. %s", error)
                continue
            for name, file in zip(_pair_ids(pair), (files[pair.file], copy), strict=True):
                yield Prompt(id=name, text=pair.event, events=(Event(text=pair.event),), group=pair.group), file
        for clip in self._faces:
            events = tuple(map(face_event, clip.faces))
            text = ". ".join(event.text for event in events)
            yield Prompt(id=_faces_id(clip), text=text, events=events, group=clip.group), files[clip.file]

    def plan(self) -> Plan:
        """Return what judging the benchmark would take, without writing to its run."""
        return ScoreJob(self._videos.dry_run().only(self._ids, ""), self._scorer).plan()

    def measure(self) -> tuple[list[Measurement], int]:
        """Judge what is left, and keep the result for this instrument. Also returns how many clips failed."""
        job = ScoreJob(self._videos.attach().only(self._ids, ""), self._scorer)
        failed = job.do(WorkerOptions())
        result = result_of(job.run, [self._scorer.instrument])
        videos = {video.prompt.id: video for video in result.videos if video.scored}
        pairs, faces = _rated_pairs(self._pairs, videos), _rated_faces(self._faces, videos)
        scores = BenchmarkResult(pairs=_score(pairs, len(pairs) // 2), faces=_score(faces, len(faces)))
        if scores.pairs or scores.faces:
            keep_benchmark(self._scorer.instrument, scores)
        measurements = []
        if self._pairs:
            names = {"true_yes_rate": "clips_accepted", "false_yes_rate": "copies_accepted"}
            measurements.append(
                self._measurement(f"{len(pairs) // 2} of {len(self._pairs)} pairs", pairs, names, scores.pairs)
            )
        if self._faces:
            names = {"true_yes_rate": "marked_faces_seen", "false_yes_rate": "neutral_faces_misread"}
            count = sum(len(clip.faces) for clip in self._faces)
            measured = self._measurement(f"{len(faces)} of {count} faces", faces, names, scores.faces)
            if self._scorer.instrument.settings[EXPRESSIONS].get("reader", "").startswith("trained@"):
                measured = replace(measured, note=f"{measured.note} {_FITTED}")
            measurements.append(measured)
        return measurements, failed

    def _measurement(
        self, what: str, rows: Sequence[Rated], names: Mapping[str, str], score: BenchmarkScore | None
    ) -> Measurement:
        """Build the audit's row for one part of the benchmark. `names` renames its two rates."""
        measured = agreement(rows)
        figures = {names.get(key, key): measured[key] for key in ("balanced_accuracy", *names) if key in measured}
        notes = ["The labels are model-labelled."]
        if score:
            figures["never_looking"] = Estimate(0.5, 0.5, 0.5, len(rows))
            verdict = "passes" if score.value >= PASS_MARK else "fails, and so names no winner"
            notes.append(f"At a pass mark of {PASS_MARK:.2f}, the judge {verdict}.")
        if self._missing:
            notes.append(f"{self._missing} of the {self._wanted} clips could not be had.")
        instrument = self._scorer.instrument
        basis = f"{what} of the {NAME} benchmark"
        return Measurement(f"{instrument.judge} ({instrument.protocol})", basis, figures, note=" ".join(notes))


def _pair_ids(pair: Pair) -> tuple[str, str]:
    """Return the prompt ids of a pair's clip and of its altered copy."""
    name = f"{Path(pair.file).stem}-{digest(pair)[:6]}"
    return f"{name}-clip", f"{name}-{pair.altered}"


def _faces_id(clip: LabelledClip) -> str:
    return f"{Path(clip.file).stem}-faces"


def face_event(face: LabelledFace) -> Event:
    """Return the expression event that this labelled face shows."""
    emotion, *also = face.marked or ["neutral"]
    text = f"{face.actor} looks {EMOTIONS[emotion].adjective}"
    return Event(text=text, kind="expression", actor=face.actor, emotion=emotion, also=tuple(also))


def _rated_pairs(pairs: Sequence[Pair], videos: Mapping[str, VideoResult]) -> list[Rated]:
    """Return the label and verdict of both halves of each pair of which both were judged."""
    rows = []
    for pair in pairs:
        if all(name in videos for name in _pair_ids(pair)):
            for name, is_shown in zip(_pair_ids(pair), (True, False), strict=True):
                (event,) = videos[name].events
                rows.append(Rated(pair.group, is_shown, event.done, event.p))
    return rows


def _rated_faces(clips: Sequence[LabelledClip], videos: Mapping[str, VideoResult]) -> list[Rated]:
    """Return a row for each judged face, in which `truth` is whether it shows an emotion.

    Such a face is right if one of its emotions is observed, and a neutral one if it is observed as neutral.
    """
    rows = []
    for clip in clips:
        if video := videos.get(_faces_id(clip)):
            for face, event in zip(clip.faces, video.events, strict=True):
                said = event.observed in face.marked if face.marked else event.observed != "neutral"
                rows.append(Rated(clip.group, bool(face.marked), said, float(said)))
    return rows


def _score(rows: Sequence[Rated], count: int) -> BenchmarkScore | None:
    """Return the rows' balanced accuracy as a score on `count` pairs or faces, or None if there is none."""
    figure = agreement(rows).get("balanced_accuracy")
    return BenchmarkScore.model_validate(asdict(figure) | {"n": count}) if figure else None
