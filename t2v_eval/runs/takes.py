"""Videos that are there to be looked at, and the pairs of them that tell the same story."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path

from t2v_eval.core import Prompt
from t2v_eval.runs.folder import Run
from t2v_eval.runs.stamps import content_hash
from t2v_eval.runs.video_files import may_use


@dataclass(frozen=True)
class Take:
    run: Run | None  # None for a reference clip, which belongs to no run
    prompt: Prompt
    seed: int
    file: Path
    known_sha256: str | None = None

    @cached_property
    def sha256(self) -> str:
        return self.known_sha256 or content_hash(self.file)


def takes_of(run: Run) -> list[Take]:
    takes = []
    for item in run.items:
        record = run.videos.get(item.key)
        file = run.locate(record) if record and record.status == "ready" else None
        if record and file and (now := run.stamp_of(record)):
            content = run.hash_of(record, now)
            if may_use(run, record, content):
                takes.append(Take(run, item.prompt, item.seed, file, content))
    return takes


def by_story(takes: Iterable[Take]) -> dict[Hashable, list[Take]]:
    stories: dict[Hashable, list[Take]] = defaultdict(list)
    for take in takes:
        stories[take.prompt.story_key].append(take)
    return stories


def pair_up(ours: Sequence[Take], theirs: Sequence[Take]) -> Iterator[tuple[Take, Take]]:
    """Pairs of videos of one story, seed by seed. Where one side has fewer, its clips are used again."""
    others = by_story(theirs)
    for story, own in by_story(ours).items():
        if other := others.get(story):
            longer = own if len(own) > len(other) else other
            yield from ((one, two) for one, two, _ in zip(cycle(own), cycle(other), longer))
