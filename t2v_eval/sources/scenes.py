"""Social scenes in our own format (docs/sources.md): roles, and turn by turn what each says, feels and shows."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from t2v_eval.core import EMOTIONS, Age, Beat, Character, Dropped, Emotion, Gender, Gesture, Question, Source, Story
from t2v_eval.errors import InputError
from t2v_eval.sources.files import shape_error, user_files
from t2v_eval.sources.prose.acts import on_screen_from_the_start
from t2v_eval.sources.prose.people import People
from t2v_eval.tables.yaml_loader import YamlError, load_yaml
from t2v_eval.utils.text import read_text, without_repeats

Text = Annotated[str, Field(min_length=1, pattern=r"^[^{}]*$")]
_MOVEMENTS = ("enter", "leave", "turn_away", "turn_back")


class _SceneRecord(BaseModel):
    """A part of a scenes file. Unknown keys are refused, and blank values count as not given."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value not in (None, "", "null", "~")}
        return given or {}


class _Role(_SceneRecord):
    gender: Gender | None = None
    age: Age | None = None
    style: Text | None = None


class _Turn(_SceneRecord):
    """What one role says, feels (`emotion`), shows (`face`) and does (`body`) at one point of a scene."""

    role: Text
    to: Text | None = None
    says: str | None = None
    voice: Literal["aloud", "whisper", "phone"] = "aloud"
    emotion: Emotion | None = None
    face: Emotion | None = None
    gaze: Literal["ahead", "down", "away"] = "ahead"
    body: Text | None = None
    responds_to: int | None = None

    @property
    def masked(self) -> bool:
        """Whether the face shows another emotion than the one that is felt."""
        return bool(self.emotion and self.face and self.emotion != self.face)


class _Scene(_SceneRecord):
    id: Text
    setting: Text
    dialogue: Literal["persuasion", "negotiation", "information-seeking", "argument"] | None = None
    conflict: Literal["low", "medium", "high"] | None = None
    roles: dict[Text, _Role] = Field(min_length=1)
    turns: list[_Turn] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_turns(self) -> Self:
        """Check that each turn names known roles, responds only to an earlier turn, and is not empty."""
        for number, turn in enumerate(self.turns, start=1):
            if unknown_role := next((name for name in (turn.role, turn.to) if name and name not in self.roles), None):
                raise ValueError(f"turn {number} names {unknown_role!r}, but the roles are {', '.join(self.roles)}")
            if turn.responds_to is not None and not 0 < turn.responds_to < number:
                raise ValueError(f"turn {number} responds to turn {turn.responds_to}, which is not an earlier one")
            if not (turn.says or turn.emotion or turn.face or turn.body or turn.gaze != "ahead"):
                raise ValueError(f"turn {number} needs one of says, emotion, face, gaze and body")
        return self


class _File(_SceneRecord):
    scenes: list[_Scene] = Field(min_length=1)


def read(path: Path | None) -> Iterator[Story | Dropped]:
    """Yield a story for each scene in a YAML or JSON file, or in a folder of them."""
    seen_ids = set()
    for file in user_files("scenes", path, ".yaml", ".yml", ".json"):
        for scene in _read_scenes(file):
            if scene.id in seen_ids:
                raise InputError(f"{file}: two scenes have the id {scene.id!r}. Give each its own.")
            seen_ids.add(scene.id)
            yield _story_of_scene(scene)


def _read_scenes(file: Path) -> list[_Scene]:
    """Parse and validate one file of scenes. YAML values stay text, so that `says: No` is not read as false."""
    text = read_text(file).replace("\xa0", " ")  # from pasted text
    try:
        if file.suffix.lower() == ".json":
            document = json.loads(text, object_pairs_hook=without_repeats)
        else:
            document = load_yaml(text).only_document()
        return _File.model_validate({"scenes": document} if isinstance(document, list) else document).scenes
    except ValidationError as error:
        raise shape_error(file, error, "See Social scenes in docs/sources.md for the format.") from None
    except (ValueError, RecursionError) as error:
        problem = " ".join(str(error).split())
        if isinstance(error, YamlError):
            problem = f"line {error.line}: {problem}"
        raise InputError(f"{file} cannot be parsed: {problem}. Check its quotes and indents.") from None


def _story_of_scene(scene: _Scene) -> Story:
    """Convert a scene into a story: its cast, the beats of its turns, tags, and questions on hidden feelings."""
    people = People(scene.roles, "")
    people.genders.update({name: role.gender for name, role in scene.roles.items() if role.gender})
    beats: list[Beat] = []
    first_beats = []  # the first beat of each turn
    for turn in scene.turns:
        first_beats.append(len(beats))
        cause = first_beats[turn.responds_to - 1] if turn.responds_to else None
        # Only a response to a hidden feeling has to be inferred.
        inferred = bool(turn.responds_to and scene.turns[turn.responds_to - 1].masked)
        beats += [
            beat.model_copy(update={"cause": cause, "inferred": inferred}) for beat in _beats_of_turn(turn, people)
        ]
    acting = [person.name for person in people.cast(beats)]
    masked_turns = [turn for turn in scene.turns if turn.masked]
    tags = [scene.dialogue, scene.conflict and f"{scene.conflict}_conflict", "masked_emotion" if masked_turns else None]
    tags += [role.style for role in scene.roles.values()]
    enter_later = set(acting) - set(on_screen_from_the_start(beats, acting))
    return Story(
        id=scene.id,
        source=Source(name="scenes", id=scene.id),
        setting=re.sub(r"^(?i:the|an?) ", "", scene.setting),
        cast=tuple(
            Character(name=name, gender=people.genders.get(name), age=role.age) for name, role in scene.roles.items()
        ),
        present=tuple(name for name in scene.roles if name not in enter_later),
        beats=tuple(beats),
        questions=tuple(_masked_emotion_questions(masked_turns)),
        tags=tuple(dict.fromkeys(filter(None, tags))),
    )


def _beats_of_turn(turn: _Turn, people: People) -> Iterator[Beat]:
    """Yield a turn's beats in order: entering or turning back, the face or gaze, the speech, and any other movement."""
    actor, gaze = turn.role, None if turn.gaze == "ahead" else turn.gaze
    if turn.body in ("enter", "turn_back"):
        yield _body_beat(turn, people)
    if turn.masked:  # the feeling shows for a moment before the mask goes on
        yield Beat(action="express", actor=actor, emotion=turn.emotion, manner=gaze, derived=True)
        yield Beat(action="express", actor=actor, emotion=turn.face)
    elif turn.face or turn.emotion:
        yield Beat(action="express", actor=actor, emotion=turn.face or turn.emotion, manner=gaze, derived=not turn.face)
    elif gaze:
        yield Beat(action="act", actor=actor, text=f"{{{actor}}} looks {gaze}")
    if turn.says:
        yield Beat(action="talk", actor=actor, target=turn.to, manner=turn.voice, words=turn.says)
    if turn.body not in (None, "enter", "turn_back"):
        yield _body_beat(turn, people)


def _body_beat(turn: _Turn, people: People) -> Beat:
    """Return the beat for a turn's `body`: a known movement, a known gesture, or an act in free text."""
    if turn.body in _MOVEMENTS:
        return Beat.model_validate({"action": turn.body, "actor": turn.role})
    if turn.body in get_args(Gesture):
        return Beat(action="gesture", actor=turn.role, target=turn.to, manner=turn.body)
    if turn.to:
        people.attend(turn.to)
    return Beat(action="act", actor=turn.role, target=turn.to, text=people.mark(f"{turn.role} {turn.body}"))


def _masked_emotion_questions(masked_turns: list[_Turn]) -> Iterator[Question]:
    """Yield a question on the true feeling of each role that hides exactly one."""
    for role in dict.fromkeys(turn.role for turn in masked_turns):
        felt = {turn.emotion for turn in masked_turns if turn.role == role and turn.emotion}
        if len(felt) == 1:  # of two hidden feelings, the question could mean either
            yield Question(
                text=f"How does {{{role}}} really feel, behind the face {{{role}:they}} puts on?",
                answer=EMOTIONS[felt.pop()].adjective,
                options=tuple(expression.adjective for expression in EMOTIONS.values()),
                kind="masked-emotion",
            )
