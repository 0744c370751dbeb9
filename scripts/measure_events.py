"""Measures a judge's verdicts on events, on labelled clips and on copies of them whose truth is known.

    python -m scripts.measure_events CLIPS_DIR --out DIR [--judge J] [--judge-set KEY=VALUE] [--set robot ...]

CLIPS_DIR holds a folder for each set, with the clips and a labels.jsonl: `file`, `group` or `prompt`, and either
`events` and `event_labels` or `alignment_1to5`. By default only the groups on which nothing was chosen are measured.
Answers are kept in DIR, so the same command goes on where it stopped.
"""

import argparse
import json
import random
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from scipy import stats

from scripts.kept import keep_answers
from t2v_eval.audits.people.clips import altered_copy, is_development, read_labels
from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.cli.options import parse_settings
from t2v_eval.core import EVENTS, Event, Prompt, digest
from t2v_eval.metrics.agreement import Rated, agreement
from t2v_eval.staging.states import states_of
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import write_text
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

SETS = ("sit_stand", "handling", "robot", "generated", "people", "actions")
PARTS = ("labels", "reversed", "frozen", "wrong-story", "ratings")


class Clip(NamedTuple):
    """A labelled video with its story. `labels` are 0 or 1 for each event, and `ratings` people's marks from 1 to 5."""

    path: Path
    group: str
    prompt: Prompt
    labels: list[int]
    ratings: list[int]
    set_name: str

    @property
    def is_development(self) -> bool:
        """Whether wordings and thresholds were chosen on its group. The split was fixed before any result."""
        match self.set_name:
            case "sit_stand":
                return self.group == "fence"
            case "generated":
                return self.group.startswith(("A bear", "A man dribbles")) and bool(self.labels)
            case "people":
                return is_development(self.group)
            case "handling" | "robot":  # a task that people and robots both do falls on one side
                return zlib.crc32(self.group.removeprefix("vid2robot_").encode()) % 2 == 0
        return False


def read_clips(folder: Path) -> Iterator[Clip]:
    """Yield the clips in the folder's labels.jsonl that have events or ratings."""
    for row in map(json.loads, (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines()):
        if texts := row.get("events") or ("alignment_1to5" in row and [row["prompt"]]):
            story = row.get("prompt") or ". ".join(texts)
            prompt = Prompt(id=story, text=story, events=tuple(Event(text=text) for text in texts))
            labels, ratings = row.get("event_labels", []), row.get("alignment_1to5", [])
            yield Clip(folder / row["file"], row.get("group") or story, prompt, labels, ratings, folder.name)


def read_pairs(folder: Path, out: Path, development: bool) -> Iterator[Clip]:
    """Each event of the people benchmark, asked alone of its clip and of the copy that lacks it."""
    for pair in read_labels(folder)[1]:
        prompt = Prompt(id=pair.event, text=pair.event, events=(Event(text=pair.event),))
        clip = Clip(folder / pair.file, pair.group, prompt, [1], [], folder.name)
        if clip.is_development == development:
            yield clip
            yield clip._replace(path=altered_copy(pair, clip.path, out / "copies"), labels=[0])


class Measurer:
    """Judges clips, keeps the verdicts in `out`, and prints how they compare with the truth."""

    def __init__(self, scorer: VideoScorer, out: Path) -> None:
        self.scorer, self.out = scorer, out

    def judged(self, path: Path, prompt: Prompt) -> list[float]:
        """Return each event's probability, judging the video only if no verdict is kept."""
        kept = self.out / "verdicts" / f"{digest(self.scorer.instrument, str(path), prompt)}.json"
        if not kept.exists():
            result = self.scorer.run(EVENTS, self.scorer.open(path), prompt)
            if result.status != "scored":
                raise SystemExit(f"{path}: {result.reason}")
            write_text(kept, json.dumps([result.findings[index].p for index in range(len(prompt.events))]))
        return list(json.loads(kept.read_text()))

    def copy(self, clip: Clip, kind: str) -> Path:
        """The clip reversed or frozen. It is encoded afresh, so it carries codec noise of its own."""
        path = self.out / "copies" / f"{kind}-{clip.path.parent.name}-{clip.path.name}"
        if not path.exists():
            video = Video(clip.path)
            images = [frame.image for frame in video.frames()]
            write_video(
                path, images[::-1] if kind == "reversed" else [images[len(images) // 2]] * len(images), video.info.fps
            )
        return path

    def labels(self, clips: Sequence[Clip]) -> None:
        """Print how well the verdicts agree with the clips' labels."""
        rows, by_text = [], defaultdict(list)
        for clip in clips:
            for event, label, p in zip(
                clip.prompt.events, clip.labels, self.judged(clip.path, clip.prompt), strict=True
            ):
                rows.append(Rated(clip.group if clip.set_name == "people" else clip.path, bool(label), p > 0.5, p))
                by_text[event.text].append(label)
        true = sum(row.truth for row in rows)
        print(f"  {len(rows)} events, {true} true, in {len({clip.group for clip in clips})} groups")
        for name, figure in agreement(rows).items():
            print(f"  {name:18} {figure.value:.2f} ({figure.low:.2f} to {figure.high:.2f})")
        if 0 < true < len(rows):
            best = (
                sum(
                    max(sum(text_labels) / true, text_labels.count(0) / (len(rows) - true))
                    for text_labels in by_text.values()
                )
                / 2
            )
            print(f"  never looking: balanced accuracy 0.50; at most {best:.2f} if told each event's usual label")

    def rejections(self, clips: Sequence[Clip], kind: str, instead: Callable[[Clip], Path]) -> None:
        """Print how many accepted true events are rejected on the video that `instead` gives.

        For reversed copies, only events with states count, since only those have a direction.
        """
        rejected = []
        for clip in clips:
            asked = [index for index, event in enumerate(clip.prompt.events) if kind != "reversed" or states_of(event)]
            if accepted := [
                index for index in asked if clip.labels[index] and self.judged(clip.path, clip.prompt)[index] > 0.5
            ]:
                rejected += [self.judged(instead(clip), clip.prompt)[index] <= 0.5 for index in accepted]
        if rejected:
            low, high = stats.binomtest(sum(rejected), len(rejected)).proportion_ci(method="wilson")
            print(f"  rejected, {kind}: {sum(rejected)} of {len(rejected)} ({low:.2f} to {high:.2f}); never looking: 0")

    def ratings(self, clips: Sequence[Clip]) -> None:
        """Print Spearman's correlation between the judge's probability and people's mean rating."""
        ours, theirs = (
            [self.judged(clip.path, clip.prompt)[0] for clip in clips],
            [mean(clip.ratings) for clip in clips],
        )
        rho = stats.pearsonr(stats.rankdata(ours), stats.rankdata(theirs))
        low, high = rho.confidence_interval()
        print(f"  Spearman with people's ratings: {rho.statistic:.2f} ({low:.2f} to {high:.2f}), {len(clips)} clips")


def measure(measurer: Measurer, part: str, clips: Sequence[Clip], all_clips: Sequence[Clip]) -> None:
    """Print one part of the measurement for one set's clips. Wrong-story videos are drawn from `all_clips`."""

    def unrelated_video(clip: Clip) -> Path:
        others = [other for other in all_clips if other.path.parent.name == "generated" and other.group != clip.group]
        return random.Random(clip.path.name).choice([other for other in others if other.labels]).path

    labelled, rated = [clip for clip in clips if clip.labels], [clip for clip in clips if clip.ratings]
    if part == "labels" and labelled:
        measurer.labels(labelled)
    elif part == "ratings" and len(rated) > 3:
        measurer.ratings(rated)
    elif part in ("reversed", "frozen", "wrong-story"):
        measurer.rejections(
            labelled, part, unrelated_video if part == "wrong-story" else lambda clip: measurer.copy(clip, part)
        )


def main() -> None:
    """Build the scorer from the command line, and print each chosen part for each chosen set."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--judge", default="auto")
    parser.add_argument("--protocol", default="default")
    parser.add_argument("--base-url")
    parser.add_argument("--max-cost", type=float)
    parser.add_argument("--judge-set", action="append")
    parser.add_argument("--set", nargs="+", default=SETS)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--groups", choices=("left-out", "development"), default="left-out")
    given = parser.parse_args()
    settings = parse_settings(given.judge_set)
    config = JudgeConfig(judge=given.judge, protocol=given.protocol, base_url=given.base_url, settings=settings)
    scorer = VideoScorer(config, Budget(given.max_cost), lambda server: given.out / "replies" / digest(server))
    keep_answers(scorer.judge, given.out)
    print(scorer.instrument.model_dump_json())
    everything = [clip for file in sorted(given.clips.glob("*/labels.jsonl")) for clip in read_clips(file.parent)]
    everything = [clip for clip in everything if clip.is_development == (given.groups == "development")]
    for name in given.set:
        print(name, flush=True)
        measurer = Measurer(scorer, given.out)
        if name == "people":  # the wording gives its plain labels away, so it is measured on pairs
            measurer.labels(list(read_pairs(given.clips / name, given.out, given.groups == "development")))
            continue
        for part in given.part:
            measure(measurer, part, [clip for clip in everything if clip.set_name == name], everything)


if __name__ == "__main__":
    main()
