"""What a run folder stores, and the keys that it stores it under."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

from t2v_eval.core import EVENTS, Instrument, Prompt, Record, Suite, VideoFormat, digest
from t2v_eval.generators.base import Clip, GeneratorInfo
from t2v_eval.runs.stamps import Stamp
from t2v_eval.utils.files import slug
from t2v_eval.video.frame import VideoInfo

FORMAT = 3


class Manifest(Record):
    """What a run is of: its model, its suite, and the stories and seeds that it asks for."""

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

    @classmethod
    def of(cls, model: str, suite: Suite, **details: Any) -> "Manifest":
        """Build the manifest of a new run of `model` on `suite`."""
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
        """The suite's name without the suffix for its mode."""
        return self.suite.removesuffix(" (implied)")

    def seeds_of(self, story: str) -> tuple[int, ...]:
        return self.asked.get(story, self.seeds)

    def asking(self, asked: Mapping[str, tuple[int, ...]]) -> "Manifest":
        """Return a copy that asks for exactly these stories, each with its seeds."""
        all_seeds = {seed for seeds in asked.values() for seed in seeds}
        return self.model_copy(update={"asked": dict(asked), "seeds": tuple(sorted(all_seeds))})


class ShotFile(Record):
    """One of the files, made elsewhere, that were joined into a video."""

    file: str
    sha256: str
    stamp: Stamp | None = None


class VideoRecord(Record):
    """What a run knows of one item's video: its file and hash, or why it could not be made."""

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
    question_hash: str  # the hash of all that a judge is asked about


def items_of(prompt: Prompt, manifest: Manifest) -> list[Item]:
    """Return an item for each seed that the manifest asks of this prompt."""
    inputs_hash = _generation_inputs_hash(prompt, manifest.generator.kind if manifest.generator else None)
    cast = [character.label for character in prompt.story.cast] if prompt.story else []
    question_hash = digest(prompt.text, prompt.events, prompt.questions, cast)
    return [Item(prompt, seed, digest(inputs_hash, seed), question_hash) for seed in manifest.seeds_of(prompt.id)]


def video_key(prompt: Prompt, seed: int, kind: str | None) -> str:
    """Return the key of a video's record. `kind` is its generator's, or None if it was made elsewhere."""
    return digest(_generation_inputs_hash(prompt, kind), seed)


def _generation_inputs_hash(prompt: Prompt, kind: str | None) -> str:
    """Hash the prompt's id and all of it that a generator of this kind is given."""
    inputs: list[object] = []
    if kind:
        inputs += [prompt.text, prompt.short, [(shot.text, shot.short) for shot in prompt.shots]]
        if kind != "model":
            inputs += [prompt.events, prompt.story]
        if prompt.image:
            inputs.append(prompt.image_sha256)
    return digest(prompt.id, inputs)


def verdict_key(item: Item, video_sha256: str | None) -> str:
    """Return the key of the verdicts on a video, which changes with its content or with what is asked of it."""
    return digest(item.question_hash, item.seed, item.prompt.id, video_sha256)


def instrument_key(instrument: Instrument) -> str:
    """Return the name of an instrument's folder: a hash of its judge, protocol and settings."""
    server = [instrument.server] if instrument.server else []
    return digest(instrument.judge, instrument.revision, instrument.protocol, instrument.settings, *server)[:16]


def check_key(instrument: Instrument, check: str) -> str:
    """Return the name of a check's folder: a hash of all that changes its results, and no other check's."""
    settings = [instrument.settings.get(name) for name in ("judge", "decoder", check)]
    protocol = instrument.protocol if check == EVENTS else ""
    return f"{slug(check)}-{digest(instrument.judge, instrument.revision, instrument.server, protocol, settings)[:16]}"


def common_format(formats: Counter[tuple[int, int, float, float]]) -> VideoFormat | None:
    """Summarise counts of videos by (width, height, fps, seconds) as the commonest size and rate and median length."""
    if not formats:
        return None
    shapes = Counter((width, height, fps) for width, height, fps, _ in formats.elements())
    lengths = [seconds for *_, seconds in formats.elements()]
    width, height, fps = shapes.most_common(1)[0][0]
    seconds, shortest, longest = round(median(lengths), 2), round(min(lengths), 2), round(max(lengths), 2)
    return VideoFormat(width, height, fps, seconds, shortest, longest, mixed=len(shapes) > 1)
