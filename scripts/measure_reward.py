"""Measures what frozen, reversed, shuffled and wrong-story clips earn, against clips that are labelled true.

    python -m scripts.measure_reward CLIPS_DIR --out FILE.json [--judge J] [--judge-set KEY=VALUE] [--pairs N]

CLIPS_DIR is as for measure_events. A clip's story is its true events, and its wrong-story video is its partner from
the other set. The copies are those of `audit --probe`, made in memory from the frames that the judge looks at, so that
each frame is encoded once. Rewards are kept in FILE, so the same command goes on where it stopped.
"""

import argparse
import json
from itertools import chain
from pathlib import Path

import t2v_eval
from scripts.measure_events import Clip, read_clips
from t2v_eval.audits.copies import RETIMED
from t2v_eval.cli.options import parse_settings
from t2v_eval.core import digest
from t2v_eval.metrics.intervals import Sample, estimate
from t2v_eval.utils.files import write_text
from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video

FRAMES = Sampling(5, max_side=512)  # what a story of up to four actions is judged on


def eligible_clips(folder: Path) -> list[Clip]:
    """The clips with a true event, from groups on which nothing was chosen, in an order that looks at no result."""
    clips = [clip for clip in read_clips(folder) if any(clip.labels) and not clip.is_development]
    return sorted(clips, key=lambda clip: digest(clip.path.name))


def rewards(scorer: t2v_eval.Scorer, clip: Clip, other: Clip) -> dict[str, float]:
    """Return the reward for the clip's true events on the clip, on its retimed copies, and on the other clip."""
    story = [event for event, label in zip(clip.prompt.events, clip.labels, strict=True) if label]
    true, wrong = ([frame.image for frame in Video(source.path).sample(FRAMES)] for source in (clip, other))
    videos = {"true": true, **{kind: alter(true) for kind, alter in RETIMED.items()}, "wrong-story": wrong}
    return dict(zip(videos, scorer.reward(list(videos.values()), story), strict=True))


def format_mean(samples: list[Sample]) -> str:
    interval = estimate(samples)
    return f"{interval.value:.2f} ({interval.low:.2f} to {interval.high:.2f})"


def main() -> None:
    """Compute the rewards that are not yet in the output file, and print their means for each set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--judge", default="auto")
    parser.add_argument("--judge-set", action="append")
    parser.add_argument("--set", nargs=2, default=["sit_stand", "generated"])
    parser.add_argument("--pairs", type=int, default=12)
    given = parser.parse_args()
    pairs = list(zip(*(eligible_clips(given.clips / name) for name in given.set), strict=False))[: given.pairs]
    kept = json.loads(given.out.read_text()) if given.out.exists() else {}
    both_ways = chain.from_iterable((pair, pair[::-1]) for pair in pairs)
    pending = [(clip, other) for clip, other in both_ways if clip.path.name not in kept]
    if pending:
        with t2v_eval.Scorer(given.judge, judge_settings=parse_settings(given.judge_set)) as scorer:
            for clip, other in pending:
                kept[clip.path.name] = rewards(scorer, clip, other)
                write_text(given.out, json.dumps(kept))
    for name, clips in zip(given.set, zip(*pairs, strict=True), strict=True):
        rows = {clip.path.name: kept[clip.path.name] for clip in clips}
        print(f"{name}: {len(rows)} clips in {len({clip.group for clip in clips})} groups; intervals are over clips")
        for kind in ("true", *RETIMED, "wrong-story"):
            less = sum(row[kind] < row["true"] for row in rows.values())
            print(f"  {kind:12} {format_mean([(file, row[kind]) for file, row in rows.items()])}   earns less: {less}")


if __name__ == "__main__":
    main()
