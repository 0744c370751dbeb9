"""What a run folder stores, and the keys that it stores it under."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import Any, Literal

from pydantic import TypeAdapter, field_validator

from t2v_eval.core import EVENTS, Event, Instrument, Prompt, Record, Suite, VideoFormat, digest
from t2v_eval.generators.base import Clip, GeneratorInfo
from t2v_eval.runs.stamps import Stamp
from t2v_eval.utils.files import slug
from t2v_eval.video.frame import VideoInfo

FORMAT = 3


class Manifest(Record):
    format: int = FORMAT
    model: str
    suite: str
    suite_origin: str = ""
    suite_content: str = ""  # see `Suite.content`
    terms: str = ""
    seeds: tuple[int, ...] = (0,)  # all that any story has
    events_per_shot: int | None = None
    seconds: float | None = None  # see `Suite.seconds`
    too_long: int = 0
    generator: GeneratorInfo | None = None  # None if the videos were made elsewhere
    asked: dict[str, tuple[int, ...]] = {}  # each story's seeds

    @field_validator("asked")
    @classmethod
    def _sharing_seeds(cls, asked: dict[str, tuple[int, ...]]) -> dict[str, tuple[int, ...]]:
        """Most stories have the same, which are then in memory once."""
        shared: dict[tuple[int, ...], tuple[int, ...]] = {}
        return {story: shared.setdefault(seeds, seeds) for story, seeds in asked.items()}

    @classmethod
    def of(cls, model: str, suite: Suite, **details: Any) -> "Manifest":
        return cls(
            model=model,
            suite=suite.name,
            suite_origin=suite.origin,
            suite_content=suite.content,
            terms=suite.terms,
            seconds=suite.seconds,
            too_long=suite.too_long,
            **details,
        )

    @property
    def suite_name(self) -> str:
        """Without the mode."""
        return self.suite.removesuffix(" (implied)")

    def seeds_of(self, story: str) -> tuple[int, ...]:
        return self.asked.get(story, self.seeds)

    def asking(self, asked: Mapping[str, tuple[int, ...]]) -> "Manifest":
        """The manifest of a run that holds just these videos."""
        seeds = tuple(sorted({seed for own in asked.values() for seed in own}))
        return self.model_copy(update={"asked": dict(asked), "seeds": seeds})


class ShotFile(Record):
    """One of the files, made elsewhere, that were joined into a video."""

    file: str
    sha256: str
    stamp: Stamp | None = None


class VideoRecord(Record):
    id: str
    seed: int
    status: Literal["ready", "refused", "failed"] = "ready"
    reason: str = ""
    file: str | None = None  # relative to the run if it is inside; None for imported results
    sha256: str | None = None
    stamp: Stamp | None = None  # when it was hashed
    source: str | None = None  # the folder that it was found in, if it was made elsewhere
    shots: tuple[ShotFile, ...] = ()
    info: VideoInfo | None = None
    altered: bool = False  # the file is no longer the one that was generated
    clips: tuple[Clip, ...] = ()
    environment: dict[str, Any] = {}


@dataclass(frozen=True, slots=True)
class Item:
    """One video of a run: a prompt and a seed."""

    prompt: Prompt
    seed: int
    key: str
    truth: str  # the hash of all that a judge is asked about


def items_of(prompt: Prompt, manifest: Manifest) -> list[Item]:
    made_from = _made_from(prompt, manifest.generator.kind if manifest.generator else None)
    cast = [character.label for character in prompt.story.cast] if prompt.story else []
    truth = digest(
        prompt.text,
        _events_adapter().dump_python(prompt.events, mode="json", exclude_defaults=True),
        prompt.questions,
        cast,
    )
    return [Item(prompt, seed, digest(made_from, seed), truth) for seed in manifest.seeds_of(prompt.id)]


@cache
def _events_adapter() -> TypeAdapter[tuple[Event, ...]]:
    """Dumps a story's events in one call, as `digest` would in one each."""
    return TypeAdapter(tuple[Event, ...])


def video_key(prompt: Prompt, seed: int, kind: str | None) -> str:
    """The key of the item that a generator of this kind makes or, for None, that was made elsewhere."""
    return digest(_made_from(prompt, kind), seed)


def _made_from(prompt: Prompt, kind: str | None) -> str:
    shown: tuple[object, ...] = ()
    if kind:
        shown = (prompt.text, prompt.short, [(shot.text, shot.short) for shot in prompt.shots])
        shown += (prompt.events, prompt.story) if kind != "model" else ()
        shown += (prompt.image_sha256,) if prompt.image else ()
    return digest(prompt.id, shown)


def verdict_key(item: Item, video_sha256: str | None) -> str:
    return digest(item.truth, item.seed, item.prompt.id, video_sha256)


def instrument_key(instrument: Instrument) -> str:
    server = [instrument.server] if instrument.server else []
    return digest(instrument.judge, instrument.revision, instrument.protocol, instrument.settings, *server)[:16]


def check_key(instrument: Instrument, check: str) -> str:
    """Names a check's records by all that changes them, and by nothing that belongs to another check."""
    own = [instrument.settings.get(name) for name in ("judge", "decoder", check)]
    protocol = instrument.protocol if check == EVENTS else ""
    return f"{slug(check)}-{digest(instrument.judge, instrument.revision, instrument.server, protocol, own)[:16]}"


def common_format(formats: Counter[tuple[int, int, float, float]]) -> VideoFormat | None:
    """The median length, and the commonest size and rate, from counts by width, height, rate and length."""
    if not formats:
        return None
    shapes, lengths = Counter(one[:3] for one in formats.elements()), [one[3] for one in formats.elements()]
    width, height, fps = shapes.most_common(1)[0][0]
    seconds, shortest, longest = (round(one, 2) for one in (median(lengths), min(lengths), max(lengths)))
    return VideoFormat(width, height, fps, seconds, shortest, longest, mixed=len(shapes) > 1)
