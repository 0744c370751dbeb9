"""Infers who hears each turn of a FANToM conversation from greetings and farewells, since nothing else marks it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_HELLO = re.compile(
    r"^\W*(?:\w+\W+){0,3}(hi|hello|hey|greetings|good (morning|afternoon|evening))\b|\bI'?(m| am) back\b|\bI miss"
    r"|\bI(?:'ve| have)? ?(?:just )?(returned|overheard)|couldn't help (but )?(overhear|hear|catch)|\bI'?m late\b"
    r"|\bmind if I\b|\bjoin(ing)? (in|you)\b|sorry (about|for) (that|the)",
    re.IGNORECASE,
)
_GOING = re.compile(
    r"\bI(?:'ve|'ll|'d|'m| will| am| have)?(?: \w+){0,3} (?:(?:to|gotta|must|should|better) "
    r"(?:go|run|leave|head|step|dash|take off|cut|get going|be going|pick|grab|attend|take (?:this|a))\b)"
    r"|excuse (me|myself)|\b(good)?bye\b|\bbe (right )?back\b"
    r"|\b(see|catch|talk to) (you|up)( \w+){0,2} (later|soon|around)|\bgotta (go|run)|just remembered",
    re.IGNORECASE,
)
_SEND_OFF = re.compile(
    r"\b(good)?bye\b|take care|\b(see|catch|talk to) (you|up)\b|no (problem|worries)|good luck|best of luck"
    r"|take your time|\blater\b|(drive|stay) safe|have a (good|great|nice)|go ahead",
    re.IGNORECASE,
)
OPENING = 2  # turns in which a greeting starts the conversation and does not join it
SILENCE = 4  # turns without a word, after which someone who spoke of going has gone


class Turn(NamedTuple):
    speakers: tuple[str, ...]
    words: str


def turns_of(conversation: str) -> list[Turn]:
    turns: list[Turn] = []
    for line in filter(None, map(str.strip, conversation.replace("\u2019", "'").splitlines())):
        if found := re.match(r"([^:.!?{}]{1,60}):\s*(.*)", line):
            turns.append(Turn(tuple(re.split(r",? (?:&|and) |, ", found[1].strip())), found[2]))
        elif turns:
            turns[-1] = Turn(turns[-1].speakers, f"{turns[-1].words} {line}")
    alone = {turn.speakers[0] for turn in turns if len(turn.speakers) == 1} - {"All", "Everyone", "Both"}
    return [Turn(tuple(name for name in turn.speakers if name in alone), turn.words) for turn in turns]


def presence(turns: Sequence[Turn], joiner: str) -> list[tuple[str, ...]]:
    """For each turn, everyone who is there. `joiner` is known to miss a part."""
    names = dict.fromkeys(name for turn in turns for name in turn.speakers)
    away = {name: _absences(turns, name, name == joiner) for name in names}
    return [tuple(name for name in names if index not in away[name]) for index in range(len(turns))]


def _absences(turns: Sequence[Turn], name: str, is_joiner: bool) -> set[int]:
    own = [index for index, turn in enumerate(turns) if name in turn.speakers]
    away: set[int] = set()
    addressed = any(name in turn.words for turn in turns[: own[0]])
    greets = own[0] > OPENING and _HELLO.search(turns[own[0]].words)
    if own[0] >= OPENING and (is_joiner or (greets and not addressed)):
        away.update(range(own[0]))
    silences = list(zip(own, [*own[1:], len(turns)], strict=True))
    longest = max(silences[:-1], key=lambda gap: gap[1] - gap[0], default=None)
    for last, back in silences:
        gone = last + 1
        while gone < min(back, last + 4) and _sees_off(turns[gone].words, name):
            gone += 1
        said_so = _GOING.search(turns[last].words) or (gone > last + 1 and _SEND_OFF.search(turns[last + 1].words))
        returns = back < len(turns) and _HELLO.search(turns[back].words)
        known = is_joiner and not away and (last, back) == longest
        if known or (back - last > SILENCE and (said_so or returns)) or (said_so and returns):
            away.update(range(gone, back))
    return away


def _sees_off(words: str, name: str) -> bool:
    opening = " ".join(re.split(r"(?<=[.!?]) ", words)[:2])
    return bool(
        re.search(rf", {re.escape(name)}\b|\b{re.escape(name)}[.!,]", opening)
        or (len(words) < 120 and _SEND_OFF.search(words))
    )
