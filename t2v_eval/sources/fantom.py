"""FANToM: who is there when a fact comes up in conversation.

Speech cannot be filmed, so the speaker shows a picture of what it is about, and later asks the joiner about that.
"""

import json
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from t2v_eval.core import Dropped, Question, Story, digest
from t2v_eval.errors import InputError
from t2v_eval.sources.fantom_stories import Conversation, presence, stories, turns_of
from t2v_eval.sources.files import fetch, read_json, shape_error

_URL = "https://storage.googleapis.com/ai2-mosaic-public/projects/fantom/fantom.tar.gz"
_SHA256 = "1d08dfa0ea474c7f83b9bc7e3a7b466eab25194043489dd618b4c5223e1253a4"


class _FantomQuestion(BaseModel):
    question: str
    correct_answer: str | list[str] | None = None


class _QuestionSet(BaseModel):
    """One entry of FANToM: an excerpt of a conversation, and the questions about one fact in it."""

    set_id: str
    conv_id: int | str
    short_context: str
    joining_speaker: str
    factQA: _FantomQuestion
    beliefQAs: list[_FantomQuestion] = []
    answerabilityQA_list: _FantomQuestion
    infoAccessibilityQA_list: _FantomQuestion
    answerabilityQAs_binary: list[_FantomQuestion] = []
    infoAccessibilityQAs_binary: list[_FantomQuestion] = []


def read(path: Path | None) -> Iterator[Story | Dropped]:
    """Yield the stories of each question set, or the reason for dropping it. Without `path`, download FANToM."""
    seen_keys: set[str] = set()
    for record in _load_sets(path or fetch(_URL, _SHA256)):
        name = f"fantom-{record.set_id}"
        if not (talk := _conversation(record)):
            yield Dropped(id=name, reason="no turn is heard by just those who know the fact")
        elif (key := digest(str(record.conv_id), talk.hearers, talk.teller, talk.knowers)) in seen_keys:
            yield Dropped(id=name, reason="on film it is the same as an earlier set")
        else:
            seen_keys.add(key)
            yield from stories(talk, tuple(_published_questions(record)))


def _load_sets(path: Path) -> list[_QuestionSet]:
    """Load the question sets from FANToM's JSON file, its archive, or a folder with either."""
    if path.is_dir():
        path = min([*path.glob("fantom*.json"), *path.glob("fantom*.tar.gz")], default=path / "fantom_v1.json")
    try:
        return TypeAdapter(list[_QuestionSet]).validate_python(
            _json_in_archive(path) if path.name.endswith((".tar.gz", ".tgz")) else read_json(path)
        )
    except ValidationError as error:
        raise shape_error(path, error, "Give fantom_v1.json as it is published.") from None


def _json_in_archive(path: Path) -> Any:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if Path(member.name).name == "fantom_v1.json" and (file := archive.extractfile(member)):
                    return json.load(file)
    except (OSError, EOFError, tarfile.TarError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the path, or download it again.") from None
    raise InputError(f"{path} holds no fantom_v1.json. Give FANToM's own archive.")


def _conversation(record: _QuestionSet) -> Conversation | None:
    """Find the turn in which the set's fact comes up, and who tells it.

    None if no turn is heard by exactly those who know the fact.
    """
    turns = turns_of(record.short_context)
    hearers = presence(turns, record.joining_speaker)
    people = {person for turn in turns for person in turn.speakers}
    knowers = set(record.answerabilityQA_list.correct_answer or ()) & people
    fitting = [index for index, turn in enumerate(turns) if set(hearers[index]) == knowers and turn.speakers]
    if len(knowers) < 2 or not fitting:
        return None
    fact = f"{record.factQA.question} {record.factQA.correct_answer or ''}"
    words = _keywords(fact)
    shared = max(fitting, key=lambda index: len(words & _keywords(f"{turns[index].speakers} {turns[index].words}")))
    teller = turns[shared].speakers[0]
    return Conversation(
        record.set_id, str(record.conv_id), turns, hearers, shared, teller, record.joining_speaker, fact
    )


def _keywords(text: str) -> set[str]:
    """Return the first six letters of each word of four or more."""
    return {word[:6] for word in re.findall(r"\w{4,}", text.lower())}


def _published_questions(record: _QuestionSet) -> Iterator[Question]:
    """Yield FANToM's own questions. They are for reference only: they turn on words, which a video does not carry."""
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
