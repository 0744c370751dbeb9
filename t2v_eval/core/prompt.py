"""What a generator is told, and the ground truth that its video is held to."""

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


class Suite(Record):
    name: str
    prompts: tuple[Prompt, ...]
    dropped: tuple[Dropped, ...] = ()
    terms: str = ""  # credit, licence and limits on use
