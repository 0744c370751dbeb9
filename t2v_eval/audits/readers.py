"""The trained face reader against the judge's own reading of the same faces."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from t2v_eval.audits.measurement import Measurement
from t2v_eval.core import EXPRESSIONS, Instrument, RunResult
from t2v_eval.metrics.intervals import Sample, estimate

_READ_BY = {"trained": "the trained reader", "judge": "the judge"}


def subject(instrument: Instrument, others: Sequence[Instrument]) -> str:
    """The judge's name, with who read its faces if that is what tells it from others."""
    readers = {_reader(one) for one in others if one.judge == instrument.judge}
    if readers >= _READ_BY.keys() and (own := _reader(instrument)):
        return f"{instrument.judge} (faces read by {_READ_BY[own]})"
    return instrument.judge


def between_readers(results: Sequence[RunResult]) -> Iterator[Measurement]:
    """For each judge that has scored a run with both readers, how often they agree. That needs no labels."""
    by_reader = {(run.judge, run.folder, _reader(run.instrument)): run for run in results if run.instrument}
    samples: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for (judge, folder, reader), trained in by_reader.items():
        if judge and reader == "trained" and (asked := by_reader.get((judge, folder, "judge"))):
            for cluster, name, score in _compared(trained, asked):
                samples[judge][name].append((cluster, score))
    for judge, figures in samples.items():
        yield Measurement(
            f"The trained face reader against {judge}",
            f"{len(figures['same_emotion'])} expression events",
            {name: estimate(each) for name, each in figures.items()},
            note="Agreement does not say which is right. Labels do.",
        )


def _compared(trained: RunResult, asked: RunResult) -> Iterator[tuple[str, str, float]]:
    for ours, theirs in zip(trained.videos, asked.videos, strict=True):
        others = {one.index: one for one in theirs.events if one.face}
        for one in ours.events:
            if one.face and (other := others.get(one.index)):
                yield ours.prompt.cluster, "same_emotion", one.observed == other.observed
                yield ours.prompt.cluster, "same_verdict", one.done == other.done
                yield ours.prompt.cluster, "seen_by_trained_reader", one.done
                yield ours.prompt.cluster, "seen_by_judge", other.done


def _reader(instrument: Instrument) -> str | None:
    own = instrument.settings.get(EXPRESSIONS)
    return own.get("reader", "judge").rsplit("@", 1)[0] if own else None
