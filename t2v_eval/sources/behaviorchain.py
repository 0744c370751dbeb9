"""BehaviorChain: one character's behaviours through a book. The data is not public; this follows the published code."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from t2v_eval.core import Beat, Dropped, Question, Source, Story
from t2v_eval.english.grammar import capitalised
from t2v_eval.sources.files import read_json, shape_error, user_files
from t2v_eval.sources.prose.acts import PAST, beats_of, on_screen_from_the_start
from t2v_eval.sources.prose.lexicon import place_in, sentences
from t2v_eval.sources.prose.people import People
from t2v_eval.utils.files import slug

_SHORTEST_CHAIN = 2
_CLOSING = re.compile(r"After this or in response to this, what behavior did .* take\?")


class _Profile(BaseModel):
    name: str = Field(alias="Name", min_length=1)
    relationships: dict[str, Any] | list[Any] | str = Field({}, alias="Relationships")


class _Node(BaseModel):
    """One behaviour of a chain, with a summary of what led to it."""

    key_behavior: str
    summary_refined: str | None = None
    new_summary: str | None = None
    meaningful: bool = True

    @property
    def context(self) -> str:
        """What happened since the last behaviour."""
        text = self.summary_refined or self.new_summary or ""
        return capitalised(_CLOSING.sub("", text.partition("After that,")[2] or text).strip())


class _Chain(BaseModel):
    title: str
    profile: _Profile
    examples: list[_Node]


def read(path: Path | None) -> Iterator[Story | Dropped]:
    """Yield a story for each BehaviorChain file at `path`, or the reason for dropping it."""
    for file in user_files("behaviorchain", path, ".json"):
        try:
            chain = _Chain.model_validate(read_json(file))
        except ValidationError as error:
            raise shape_error(file, error, "Give a finally_examples_TITLE.json file, or a folder of them.") from None
        yield _story(slug(file.stem.removeprefix("finally_examples_")), chain)


def _story(name: str, chain: _Chain) -> Story | Dropped:
    """Turn a chain's visible behaviours into one story, with a reference question for each but the first."""
    profile = chain.profile
    others = [key for key in profile.relationships if key.istitle()] if isinstance(profile.relationships, dict) else []
    text = "\n\n".join(part for node in chain.examples for part in (node.context, node.key_behavior))
    people = People([profile.name, *others], text)
    beats: list[Beat] = []
    questions = []
    room = setting = "room"
    visible_behaviours = 0
    for number, node in enumerate(chain.examples):
        people.attend(people.name(profile.name))
        acts = [beat for part in sentences(node.key_behavior) for beat in beats_of(people.mark(part), PAST)]
        room = place_in(node.key_behavior) or place_in(node.context) or room
        if not beats:
            setting = room
        beats += [beat.model_copy(update={"room": room}) for beat in acts]
        if acts:
            visible_behaviours += 1
        if number:  # the first node only seeds the chain
            asked, answer = (re.sub(r"[{}]", "", part) for part in (node.context, node.key_behavior))
            kind = "key-behavior" if node.meaningful else "sub-key-behavior"
            questions.append(Question(text=f"{asked} What does {profile.name} do?".strip(), answer=answer, kind=kind))
    if visible_behaviours < _SHORTEST_CHAIN:
        return Dropped(id=name, reason="fewer than two behaviours can be seen")
    cast = people.cast(beats)
    opening = [beat for beat in beats if beat.room == setting]
    return Story(
        id=name,
        source=Source(name="behaviorchain", id=chain.title),
        setting=setting,
        cast=cast,
        present=on_screen_from_the_start(opening, [person.name for person in people.cast(opening)]),
        beats=tuple(beats),
        questions=tuple(questions),
        tags=("chain",),
    )
