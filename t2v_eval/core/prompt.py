"""What a generator is told, and the ground truth that its video is held to."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal

from pydantic import AliasChoices, Field

from t2v_eval.core.emotions import Emotion
from t2v_eval.core.record import Record
from t2v_eval.core.story import LEFT_OUT, Dropped, Question, Source, Story, Twin

Mode = Literal["told", "implied"]


class Event(Record):
    """One thing that the video must show or, if it is `absent`, must not."""

    text: str
    kind: Literal["action", "expression"] = "action"
    actor: str | None = None  # as a judge would recognise them: "the man in the red sweater"
    emotion: Emotion | None = None
    cause: int | None = None  # the index of the event that this one reacts to
    derived: bool = False
    withheld: bool = False  # left out of an implied prompt, for the model to infer
    beats: tuple[int, ...] = ()  # the beats of the story that it stands for
    before: str | None = None  # a state that one frame shows, which the action turns into `after`
    after: str | None = None
    absent: bool = False
    also: tuple[Emotion, ...] = ()  # emotions that pass as well as `emotion`
    during: int | None = None  # the index of the event that this one goes on beside, and so has no order with
    first: bool = False  # it decides the ending, whatever follows; of several such events, only the earliest is seen
    start: float | None = Field(default=None, ge=0)  # the second at which the prompt asks for it, if it says
    end: float | None = Field(default=None, gt=0)

    @property
    def emotions(self) -> tuple[Emotion, ...]:
        """The emotions that count as showing this event. Empty if it names none."""
        return (self.emotion, *self.also) if self.emotion else ()

    @property
    def is_face(self) -> bool:
        """Whether the expression check decides it."""
        return self.kind == "expression" and self.emotion is not None

    @property
    def wording(self) -> tuple[str, str | None, str | None]:
        """Its text and its states before and after: all that a judge may be told of it."""
        return self.text, self.before, self.after


class Shot(Record):
    """A part of a long story that stands alone as one clip."""

    text: str
    events: tuple[int, ...]
    short: str | None = None
    seconds: float | None = Field(default=None, gt=0)  # if the story says how long it lasts


class Prompt(Record):
    """The text for a generator, with the events that its video is held to."""

    id: str
    text: str = Field(validation_alias=AliasChoices("prompt", "text"), serialization_alias="prompt")
    events: tuple[Event, ...]
    source: Source | None = None
    short: str | None = None  # the same events in fewer words, for a tight token limit
    shots: tuple[Shot, ...] = ()  # empty if one clip holds the story
    mode: Mode = "told"
    tags: tuple[str, ...] = ()
    group: str | None = None
    twin: Twin | None = None
    twin_events: tuple[Event, ...] = ()  # those that only its twin has; the judge is asked about them as well
    questions: tuple[Question, ...] = ()
    story: Story | None = None
    seconds: float | None = Field(default=None, gt=0)  # that the whole story needs
    image: str | None = None  # the path of its first frame
    image_sha256: str = ""  # empty if that file could not be read
    prose: str = ""  # if the user listed no events: a hash of all that they did give
    read_by: str = ""  # the language model that found the events in that prose; empty if rules did

    @property
    def required(self) -> list[int]:
        """The indices of the events that must happen."""
        return [index for index, event in enumerate(self.events) if not event.absent]

    @property
    def sequence(self) -> list[int]:
        """The indices of the events that must happen one after another."""
        return [index for index in self.required if self.events[index].during is None]

    def with_events_of(self, other: "Prompt") -> "Prompt":
        """Return a copy with the events and shots that were extracted from another copy of the same prose."""
        return self.model_copy(update={"events": other.events, "shots": other.shots, "read_by": other.read_by})

    def is_reaction(self, index: int) -> bool:
        """Whether this expression must be a change in the face: it has a cause, or follows another event."""
        return self.events[index].cause is not None or index in self.sequence[1:]

    @property
    def left_out(self) -> str | None:
        """Why it is not among its suite's default stories, if it is not."""
        return next((tag.removeprefix(LEFT_OUT) for tag in self.tags if tag.startswith(LEFT_OUT)), None)

    @property
    def cluster(self) -> str:
        """The name shared by prompts that are not independent evidence: its group, its twin pair or its id."""
        return self.group or (self.twin.pair if self.twin else self.id)

    @property
    def event_texts(self) -> tuple[str, ...]:
        return tuple(f"not: {event.text}" if event.absent else event.text for event in self.events)

    @property
    def story_key(self) -> Hashable:
        """Its id, events and wanted emotions. Two prompts with the same key are the same story."""
        return self.id, self.event_texts, tuple(event.emotions for event in self.events)

    @property
    def expressions(self) -> dict[int, Emotion]:
        """The emotion that each expression event names, by the event's index."""
        return {
            index: event.emotion
            for index, event in enumerate(self.events)
            if event.kind == "expression" and event.emotion
        }


class Suite(Record):
    """A named set of prompts, with where it came from and which of them are asked for."""

    name: str
    prompts: tuple[Prompt, ...]
    dropped: tuple[Dropped, ...] = ()
    terms: str = ""  # credit, licence and limits on use
    origin: str = ""  # where it was read from, which tells an edited suite from another of the same name
    content: str = ""  # a hash of the user's file or list, which tells their edits from a release's new wording
    staged_here: bool = False  # its prompts are worded by this package, so a release may change them
    events_per_shot: int | None = None
    seconds: float | None = None  # the length of clip that its stories are staged for
    too_long: int = 0  # how many stories are left out since they do not fit that
    told_only: tuple[Prompt, ...] = ()  # those that an implied suite lacks; a sample is drawn from them too
    chosen: frozenset[str] | None = None  # the ids of the stories that are asked for; None is all

    def asked(self, limit: int | None = None) -> list[Prompt]:
        """Return the chosen prompts, at most `limit` of them."""
        return [prompt for prompt in self.prompts if self.chosen is None or prompt.id in self.chosen][:limit]


def group_repeats(prompts: Iterable[Prompt], clusters: dict[str, str]) -> tuple[Prompt, ...]:
    """Put prompts with the same text into one cluster. `clusters` maps each text to its first id, and is added to."""
    grouped = []
    for prompt in prompts:
        if not (prompt.group or prompt.twin):
            first_id = clusters.setdefault(prompt.text, prompt.id)
            if first_id != prompt.id:
                prompt = prompt.model_copy(update={"group": first_id})
        grouped.append(prompt)
    return tuple(grouped)


def with_stored_events(prompts: Iterable[Prompt], stored: Iterable[Prompt]) -> list[Prompt]:
    """Give each story that came as prose the events already extracted from the same prose in `stored`."""
    by_prose = {(prompt.id, prompt.prose): prompt for prompt in stored if prompt.prose}
    updated = []
    for prompt in prompts:
        earlier = by_prose.get((prompt.id, prompt.prose))
        updated.append(prompt.with_events_of(earlier) if earlier else prompt)
    return with_twin_events(updated) if by_prose else updated


def with_twin_events(prompts: Sequence[Prompt]) -> list[Prompt]:
    """Give each twin the events that only the other has. One whose twin is not here keeps those that it knows."""
    pairs = defaultdict(list)
    for prompt in prompts:
        if prompt.twin:
            pairs[prompt.twin.pair].append(prompt)
    updated = []
    for prompt in prompts:
        pair = pairs[prompt.twin.pair] if prompt.twin else []
        if len(pair) == 2:
            twin = pair[1] if prompt is pair[0] else pair[0]
            if (events := _events_only_in(twin, prompt)) != prompt.twin_events:
                prompt = prompt.model_copy(update={"twin_events": events})
        updated.append(prompt)
    return updated


def _events_only_in(prompt: Prompt, other: Prompt) -> tuple[Event, ...]:
    """Return the events of `prompt` that `other` lacks, reduced to the fields that a judge needs."""
    shared = Counter(event.wording for event in other.events)
    events = []
    for event in prompt.events:
        if shared[event.wording]:
            shared[event.wording] -= 1
        else:
            events.append(Event(**event.model_dump(include={"text", "kind", "actor", "emotion", "before", "after"})))
    return tuple(events)
