"""FANToM: who is there when a fact comes up in conversation.

Speech cannot be filmed, so the speaker holds up a photo while sharing the fact, and the questions ask about that.
"""

import json
import re
import tarfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from t2v_eval.core import Beat, Character, Dropped, Question, Source, Story, digest
from t2v_eval.errors import InputError
from t2v_eval.sources.download import fetch, read_json
from t2v_eval.sources.fantom_presence import Turn, presence, turns_of
from t2v_eval.sources.user_files import shape_error

_URL = "https://storage.googleapis.com/ai2-mosaic-public/projects/fantom/fantom.tar.gz"
_SHA256 = "1d08dfa0ea474c7f83b9bc7e3a7b466eab25194043489dd618b4c5223e1253a4"
_SETTINGS = ("living room", "cafe", "office lounge", "kitchen", "library", "staff room")  # the source gives none
_SHORTEST_TALK = 3  # turns


class _Asked(BaseModel):
    question: str
    correct_answer: str | list[str] | None = None


class _Set(BaseModel):
    set_id: str
    conv_id: int | str
    short_context: str
    joining_speaker: str
    factQA: _Asked
    beliefQAs: list[_Asked] = []
    answerabilityQA_list: _Asked
    infoAccessibilityQA_list: _Asked
    answerabilityQAs_binary: list[_Asked] = []
    infoAccessibilityQAs_binary: list[_Asked] = []


def read(path: Path | None) -> Iterator[Story | Dropped]:
    filmed = set()
    for record in _records(path or fetch(_URL, _SHA256)):
        story = _story(record)
        if isinstance(story, Story):
            key = digest(story.group, story.present, [beat.model_copy(update={"words": None}) for beat in story.beats])
            if key in filmed:
                story = Dropped(id=story.id, reason="on film it is the same as an earlier set")
            filmed.add(key)
        yield story


def _records(path: Path) -> list[_Set]:
    if path.is_dir():
        path = min([*path.glob("fantom*.json"), *path.glob("fantom*.tar.gz")], default=path / "fantom_v1.json")
    try:
        return TypeAdapter(list[_Set]).validate_python(
            _unpacked(path) if path.name.endswith((".tar.gz", ".tgz")) else read_json(path)
        )
    except ValidationError as error:
        raise shape_error(path, error, "Give fantom_v1.json as it is published.") from None


def _unpacked(path: Path) -> Any:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if Path(member.name).name == "fantom_v1.json" and (file := archive.extractfile(member)):
                    return json.load(file)
    except (OSError, EOFError, tarfile.TarError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the path, or download it again.") from None
    raise InputError(f"{path} holds no fantom_v1.json. Give FANToM's own archive.")


def _story(record: _Set) -> Story | Dropped:
    name = f"fantom-{record.set_id}"
    turns = turns_of(record.short_context)
    hearers = presence(turns, record.joining_speaker)
    people = list(dict.fromkeys(person for turn in turns for person in turn.speakers))
    knowers = set(record.answerabilityQA_list.correct_answer or ()) & set(people)
    fitting = [index for index, turn in enumerate(turns) if set(hearers[index]) == knowers and turn.speakers]
    if len(knowers) < 2 or not fitting:
        return Dropped(id=name, reason="no turn is heard by just those who know the fact")
    fact = _keywords(f"{record.factQA.question} {record.factQA.correct_answer or ''}")
    shared = max(fitting, key=lambda index: len(fact & _keywords(f"{turns[index].speakers} {turns[index].words}")))
    teller = turns[shared].speakers[0]
    return Story(
        id=name,
        source=Source(name="fantom", id=record.set_id),
        setting=_SETTINGS[int(digest(str(record.conv_id)), 16) % len(_SETTINGS)],
        cast=tuple(Character(name=person) for person in people),
        present=hearers[0],
        beats=tuple(_beats(turns, hearers, shared)),
        questions=(*_visual_questions(people, knowers, teller), *_as_published(record)),
        tags=("missed_conversation", "accessible" if knowers == set(people) else "inaccessible"),
        group=f"fantom-{record.conv_id}",
    )


def _keywords(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"\w{4,}", text.lower())}


def _beats(turns: Sequence[Turn], hearers: Sequence[tuple[str, ...]], shared: int) -> Iterator[Beat]:
    before = hearers[0]
    for here, members in groupby(range(len(turns)), key=hearers.__getitem__):
        stretch = list(members)
        yield from (Beat(action="leave", actor=name) for name in before if name not in here)
        yield from (Beat(action="enter", actor=name) for name in here if name not in before)
        speakers = Counter(name for index in stretch for name in turns[index].speakers)
        if shared in stretch:
            teller = turns[shared].speakers[0]
            others = [name for name in here if name != teller]
            audience = "the others" if others[1:] else f"{{{others[0]}}}"
            text = f"{{{teller}}} holds up a photo and tells {audience} about it"
            yield Beat(action="handle", actor=teller, thing="photo", text=text, words=turns[shared].words, derived=True)
        elif len(stretch) >= _SHORTEST_TALK and speakers:
            speaker = speakers.most_common(1)[0][0]
            listener = next((name for name in here if name != speaker), None) if len(here) == 2 else None
            yield Beat(action="talk", actor=speaker, target=listener, manner="aloud")
        before = here


def _visual_questions(people: Sequence[str], knowers: set[str], teller: str) -> Iterator[Question]:
    wordings = {
        "info-access": "Does {person} know what {teller} said about the photo?",
        "answerability": "Could {person} answer a question on what {teller} said about the photo?",
    }
    for kind, wording in wordings.items():
        for person in people:
            if person != teller:
                text = wording.format(person=f"{{{person}}}", teller=f"{{{teller}}}")
                yield Question(text=text, answer="yes" if person in knowers else "no", options=("yes", "no"), kind=kind)


def _as_published(record: _Set) -> Iterator[Question]:
    """FANToM's own questions, kept for reference only: they turn on words, which a video does not carry."""
    kinds = {
        "fact": [record.factQA],
        "belief": record.beliefQAs,
        "answerability": [record.answerabilityQA_list, *record.answerabilityQAs_binary],
        "info-access": [record.infoAccessibilityQA_list, *record.infoAccessibilityQAs_binary],
    }
    for kind, questions in kinds.items():
        for asked in questions:
            answer = ", ".join(asked.correct_answer) if isinstance(asked.correct_answer, list) else asked.correct_answer
            if answer != "no:long":  # about someone who is not in the excerpt
                text, answer = (re.sub(r"[{}]", "", part) for part in (asked.question, answer or ""))
                yield Question(text=text, answer=answer, kind=f"source-{kind}")
