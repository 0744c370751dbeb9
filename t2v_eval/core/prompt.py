"""What a generator is told, and the ground truth that its video is held to."""

from collections.abc import Iterable
from typing import Literal

from pydantic import AliasChoices, Field

from t2v_eval.core.emotions import Emotion
from t2v_eval.core.record import Record
from t2v_eval.core.story import Dropped, Question, Source, Story, Twin

Mode = Literal["told", "implied"]


class Event(Record):
    """One thing that the video must show."""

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


class Shot(Record):
    """A part of a long story that stands alone as one clip."""

    text: str
    events: tuple[int, ...]
    short: str | None = None


class Prompt(Record):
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
    questions: tuple[Question, ...] = ()
    story: Story | None = None

    @property
    def cluster(self) -> str:
        """Prompts of one cluster are not independent evidence."""
        return self.group or (self.twin.pair if self.twin else self.id)

    @property
    def story_key(self) -> tuple[str, tuple[str, ...]]:
        """Two prompts are the same story if they have the same id and are held to the same events."""
        return self.id, tuple(event.text for event in self.events)

    @property
    def expressions(self) -> dict[int, Emotion]:
        """The emotion that each expression event wants, by the event's index."""
        return {at: one.emotion for at, one in enumerate(self.events) if one.kind == "expression" and one.emotion}


class Suite(Record):
    name: str
    prompts: tuple[Prompt, ...]
    dropped: tuple[Dropped, ...] = ()
    terms: str = ""  # credit, licence and limits on use
    origin: str = ""  # where it was read from, which tells an edited suite from another of the same name


def group_repeats(prompts: Iterable[Prompt], clusters: dict[str, str]) -> tuple[Prompt, ...]:
    """Put prompts with the same text into one cluster. `clusters` holds those met so far, by text, and is added to."""
    return tuple(
        prompt
        if prompt.group or prompt.twin or clusters.setdefault(prompt.text, prompt.id) == prompt.id
        else prompt.model_copy(update={"group": clusters[prompt.text]})
        for prompt in prompts
    )
