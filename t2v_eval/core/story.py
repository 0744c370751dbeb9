"""A story as structure: who is there and what they visibly do."""

from typing import Literal

from pydantic import Field

from t2v_eval.core.emotions import Emotion
from t2v_eval.core.record import Record

Gender = Literal["woman", "man"]
Age = Literal["child", "young", "middle-aged", "elderly"]
Action = Literal[
    "enter",  # comes into `room`
    "leave",  # goes out of the room, with `thing` if one is named
    "move",  # takes `thing` from wherever it is and puts it at `place`
    "search",  # opens or looks at `place` for `thing`; `found` says whether it is there
    "give",  # hands `thing` to `target`
    "handle",  # does something else to `thing`, said in `text`
    "watch",  # looks on during the next beat
    "peek",  # watches the next beat unseen, from the doorway
    "turn_away",  # keeps their back to the room until `turn_back`; `manner` "briefly" on both spans one beat
    "turn_back",
    "talk",  # to `target` or to the room; `manner` is "aloud", "whisper" or "phone"
    "gesture",  # `manner` is one of `Gesture`, towards `target` or `place`
    "express",  # shows `emotion`; `manner` may be the gaze "down" or "away"
    "act",  # anything else, said in `text`
]
Gesture = Literal["point", "nod", "shake_head", "wave", "shrug", "cross_arms", "hug", "pat", "step_back", "clap"]
LEFT_OUT = "left-out:"  # starts the tag that says why a story is not among a benchmark's default stories


class Source(Record):
    """The benchmark, and its own story id or the row number from 0."""

    name: str
    id: str


class Look(Record):
    """What a camera sees of a person. Within a story, no two people share a `colour`."""

    gender: Gender
    age: Age
    skin: Literal["light", "olive", "brown", "dark"]
    hair_colour: Literal["black", "brown", "blond", "red", "grey"]
    hair_style: Literal["short", "long", "curly", "ponytail", "bald"]
    garment: Literal["sweater", "shirt", "jacket", "hoodie", "cardigan", "coat"]
    colour: Literal["red", "blue", "green", "yellow", "purple", "orange", "pink", "white", "black"]


class Character(Record):
    """Sources give the name and any known gender or age; casting adds the look, and the label that judges read."""

    name: str
    gender: Gender | None = None
    age: Age | None = None
    look: Look | None = None
    label: str = ""


class Place(Record):
    """Where a thing can be put. `name` has no article."""

    name: str
    preposition: Literal["in", "on", "under", "behind"] = "in"


class Sightline(Record):
    """How someone is placed during an act, which decides whether they see it."""

    faces_act: bool
    decoy: str | None = None  # what else there is to look at, such as a window, a mirror or a book
    screen: Literal["ahead", "behind"] | None = None  # where a tall screen stands; a low stool is on the other side
    outside: bool = False  # they are at the doorway
    other_watcher: str | None = None  # a third person, who watches just if they do not
    pointer: str | None = None  # a third person, who shows them where to look


class Beat(Record):
    """One visible act. People are named as in the cast.

    `text` is the whole sentence, in place of the stock wording. There, and in questions, a person is written `{Name}`,
    and their pronouns `{Name:they}`, `{Name:them}` and `{Name:their}`.
    """

    action: Action
    actor: str | None = None
    target: str | None = None
    thing: str | None = None
    place: Place | None = None
    room: str | None = None
    emotion: Emotion | None = None
    manner: str | None = None
    found: bool | None = None
    text: str | None = None
    gist: str | None = None  # the one act that is judged, where `text` tells more than that
    words: str | None = None  # what is said; kept for reference and never put in a prompt
    cause: int | None = None  # the index of the beat that this one reacts to
    derived: bool = False  # follows from a rule of ours, not from the source
    inferred: bool = False  # driven by a belief, so withheld from an implied prompt
    absent: bool = False  # must not happen: no prompt tells it, and it changes nothing in the scene
    also: tuple[Emotion, ...] = ()  # emotions that are as natural here as `emotion`
    alternatives: tuple[str, ...] = ()  # acts that pass as well as `text`, each without its subject
    first: bool = False  # see `Event.first`
    sightline: Sightline | None = None  # of someone who looks on, or away
    result: str | None = None  # the state that it leaves `thing` in, as a sentence for later shots


class Question(Record):
    """A question about the story. Without `options` it is kept for reference and not put to a judge."""

    text: str
    answer: str
    options: tuple[str, ...] = ()
    kind: str = "belief"


class Twin(Record):
    """One of two stories that differ only in who witnesses a beat, and in what follows from that."""

    pair: str
    belief: Literal["true", "false"]


class Opening(Record):
    """The first picture of a story whose set-up is not acted out. `text` names everyone who is in it."""

    text: str
    turned: tuple[str, ...] = ()  # whose attention is elsewhere
    holding: dict[str, str] = {}  # who holds each thing
    beside: dict[str, Place] = {}  # where each person stands
    glass: tuple[str, ...] = ()  # the containers that can be seen into
    faces: dict[str, Emotion] = {}  # what each face shows, if it is not neutral


class Story(Record):
    """A story's setting, cast and beats, from which prompts are worded."""

    id: str
    source: Source
    setting: str  # the opening room or location, with no article
    cast: tuple[Character, ...]
    beats: tuple[Beat, ...]
    present: tuple[str, ...] = ()  # who is there as the story opens
    props: dict[str, Place | None] = {}  # where each thing starts; None is in plain view
    questions: tuple[Question, ...] = ()
    tags: tuple[str, ...] = ()
    twin: Twin | None = None
    group: str | None = None  # shared by variants of one story
    opening: Opening | None = None
    seconds: float | None = None  # the length that it is written for
    one_clip: "Story | None" = Field(default=None, exclude=True)  # its core, for clips that cannot hold it whole


class Dropped(Record):
    """A story that cannot be filmed, and why."""

    id: str
    reason: str
