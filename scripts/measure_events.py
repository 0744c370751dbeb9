"""Measures the event check on labelled clips, and on copies of them whose truth is known.

    python -m scripts.measure_events CLIPS_DIR --out DIR [--judge J] [--judge-set KEY=VALUE] [--part labels ...]

CLIPS_DIR holds the clips and a labels.jsonl with `file`, `prompt`, and either `events` and `event_labels` or
`alignment_1to5`. The judge's answers and picture features are kept in DIR, so the same command goes on where it
stopped, and a change to the check pays only for the questions that are new.
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from scipy import stats

from scripts.kept import kept_judge
from t2v_eval.audits.probe import order_falls
from t2v_eval.checks import events
from t2v_eval.cli.options import parse_settings
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.result import EventResult
from t2v_eval.core.verdict import Verdict
from t2v_eval.judges.base import Transcript
from t2v_eval.metrics.agreement import Rated, agreement, fit_threshold
from t2v_eval.metrics.sequence import in_order
from t2v_eval.metrics.votes import count_votes
from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

PARTS = ("labels", "frozen", "reversed", "joined", "wrong-story", "ratings")
SEVEN = Sampling(7, max_side=512)


class Clip(NamedTuple):
    path: Path
    prompt: Prompt
    labels: list[int]
    ratings: list[int]


def read_clips(folder: Path) -> Iterator[Clip]:
    for row in map(json.loads, (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines()):
        story = tuple(Event(text=text) for text in row.get("events", [row["prompt"]]))
        prompt = Prompt(id=row["prompt"], text=row["prompt"], events=story)
        yield Clip(folder / row["file"], prompt, row.get("event_labels", []), row.get("alignment_1to5", []))


class Bench:
    def __init__(self, clips: list[Clip], spec: str, settings: dict[str, Any], out: Path) -> None:
        judge, for_check = kept_judge(spec, settings, events.Settings.model_fields, out)
        self.check = events.EventCheck(judge, for_check)
        self.clips, self.out = clips, out
        print(judge.name, judge.revision, judge.settings, self.check.settings)

    def judged(self, path: Path, prompt: Prompt) -> tuple[EventResult, ...]:
        found = self.check.run(Video(path), prompt, Transcript()).findings
        return count_votes(prompt, [Verdict(findings=tuple(found.values()))], "unanimous")

    def originals(self) -> Iterator[tuple[Clip, tuple[EventResult, ...]]]:
        return ((clip, self.judged(clip.path, clip.prompt)) for clip in self.clips if clip.labels)

    def copy(self, clip: Clip, kind: str) -> Path:
        """Encoded afresh, so that it carries codec noise of its own."""
        path = self.out / f"{kind}-{clip.path.name}"
        if not path.exists():
            video = Video(clip.path)
            images = [frame.image for frame in video.frames()]
            altered = images[::-1] if kind == "reversed" else [images[len(images) // 2]] * len(images)
            write_video(path, altered, video.info.fps)
        return path

    def labels(self) -> None:
        rows = [
            (clip, event.event, Rated(clip.path, bool(label), event.done, event.p))
            for clip, found in self.originals()
            for event, label in zip(found, clip.labels, strict=True)
        ]
        show("all events, intervals over clips", [rated for *_, rated in rows])
        if fitted := fit_threshold([rated._replace(cluster=clip.prompt.id) for clip, _, rated in rows]):
            threshold, held_out = fitted
            by_clip = [one._replace(cluster=row[0].path) for one, row in zip(held_out, rows, strict=True)]
            show(f"each prompt under a threshold fitted to the others (to all: {threshold:.3f})", by_clip)
        for text in dict.fromkeys(clip.prompt.text for clip, *_ in rows):
            show(text, [rated for clip, _, rated in rows if clip.prompt.text == text])
        pairs = [
            (true.p > false.p) + (true.p == false.p) / 2
            for _, event, true in rows
            for _, other, false in rows
            if event == other and true.truth and not false.truth
        ]
        figure = f"{mean(pairs):.3f} over {len(pairs)} pairs" if pairs else "none, as no event is labelled both ways"
        print(f"AUC between clips of the same event: {figure}")

    def frozen(self) -> None:
        self.rejections("frozen", lambda clip: self.copy(clip, "frozen"))

    def wrong_story(self) -> None:
        def stranger(clip: Clip) -> Path:
            others = [other for other in self.clips if other.labels and other.prompt != clip.prompt]
            return random.Random(clip.path.name).choice(others).path

        self.rejections("wrong-story", stranger)

    def rejections(self, kind: str, instead: Any) -> None:
        rejected = [
            not after.done
            for clip, found in self.originals()
            if any(event.done for event in found)
            for before, after in zip(found, self.judged(instead(clip), clip.prompt), strict=True)
            if before.done
        ]
        rate(f"accepted events that are rejected on a {kind} video", rejected)

    def reversed(self) -> None:
        pairs = [
            (found, self.judged(self.copy(clip, "reversed"), clip.prompt))
            for clip, found in self.originals()
            if sum(event.done for event in found) > 1
        ]
        rate("in-order score falls, of clips with two or more events", [order_falls(*pair)[0] for pair in pairs])
        ordered = [order_falls(found, after)[0] for found, after in pairs if round(in_order(found) * len(found)) > 1]
        rate("in-order score falls, of clips with two or more events in order", ordered)

    def joined(self) -> None:
        """Frames of two clips of different prompts, each with a labelled event: a story whose order is known."""
        shown = [(clip, clip.prompt.events[clip.labels.index(1)]) for clip in self.clips if 1 in clip.labels]
        falls = []
        for number, (one, first) in enumerate(shown):
            other, second = random.Random(number).choice([each for each in shown if each[0].prompt != one.prompt])
            frames = Video(one.path).sample(SEVEN)[::2] + Video(other.path).sample(SEVEN)[1::2]
            prompt, found = Prompt(id="joined", text="joined", events=(first, second)), []
            for step in (1, -1):
                (folder := self.out / f"joined-{number}-{step}").mkdir(exist_ok=True)
                for place, frame in enumerate(frames[::step]):
                    frame.image.save(folder / f"{place}.png")
                found.append(self.judged(folder, prompt))
            falls += order_falls(*found)
        rate(f"in-order score falls on reversing, of those of {len(shown)} joined clips with both accepted", falls)

    def ratings(self) -> None:
        rated = [clip for clip in self.clips if clip.ratings]
        ours = [self.judged(clip.path, clip.prompt)[0].p for clip in rated]
        theirs = [mean(clip.ratings) for clip in rated]
        for name, test in (("Spearman", stats.spearmanr), ("Kendall", stats.kendalltau), ("Pearson", stats.pearsonr)):
            low, high = stats.bootstrap(
                (ours, theirs), lambda x, y, test=test: test(x, y).statistic, paired=True, n_resamples=1000, rng=0
            ).confidence_interval
            value = test(ours, theirs).statistic
            print(f"{name} with mean ratings: {value:.2f} ({low:.2f} to {high:.2f}), {len(rated)} clips")


def show(title: str, rows: Sequence[Rated]) -> None:
    print(f"{title} ({len(rows)} events)")
    for name, figure in agreement(rows).items():
        print(f"    {name:18} {figure.value:.3f} ({figure.low:.2f} to {figure.high:.2f})")


def rate(title: str, outcomes: Sequence[bool]) -> None:
    print(f"{title}: {sum(outcomes)} of {len(outcomes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--judge", default="auto")
    parser.add_argument("--judge-set", action="append")
    parser.add_argument("--part", action="append", choices=PARTS)
    given = parser.parse_args()
    bench = Bench(list(read_clips(given.clips)), given.judge, parse_settings(given.judge_set), given.out)
    for part in given.part or PARTS:
        getattr(bench, part.replace("-", "_"))()


if __name__ == "__main__":
    main()
