"""Stages a FANToM conversation: a picture stands for the fact, and the joiner is later asked about it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from t2v_eval.core import LEFT_OUT, Beat, Character, Question, Source, Story, Twin, digest
from t2v_eval.world.director import ref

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


_SETTINGS = ("living room", "cafe", "office lounge", "kitchen", "library", "staff room")  # the source gives none
_SHORTEST_TALK = 3  # turns
# What the picture shows, by the words of the fact.
_SUBJECTS = {
    r"dogs?|pupp(y|ies)|retriever": "a dog",
    r"cats?|kittens?": "a cat",
    r"pets?|animals?|wildlife": "an animal",
    r"travel\w*|trips?|vacations?|countries": "a foreign city",
    r"hik\w+|camping|outdoor|mountains?": "a mountain trail",
    r"food|diet|cook\w*|recipes?|dish(es)?|meals?|restaurants?|dining": "a plate of food",
    r"workouts?|exercis\w+|fitness|yoga|running|gym|sports?": "someone exercising",
    r"music|songs?|bands?|concerts?|singers?": "a concert",
    r"movies?|films?|cinema": "a cinema",
    r"books?|novels?|reading|authors?": "a stack of books",
    r"art|paintings?|museums?": "a painting",
    r"fashion|beauty|skincare|makeup": "a fashion model",
    r"financ\w+|money|budget\w*|invest\w+|savings?|income": "a pile of coins",
    r"ai|technolog\w+|social media|online|apps?": "a computer",
    r"celebrations?|festivals?|traditions?|holidays?": "a festival",
    r"volunteer\w*|charit\w+|advocacy|community": "a group of volunteers",
    r"meditation|mindfulness|anxiety|stress|therapy|counseling": "someone meditating",
    r"famil(y|ies)|parent\w*|child(ren)?|kids?|siblings?": "a family",
    r"relationships?|partners?|dating|marriage": "a couple",
    r"friends?|friendships?": "a group of friends",
    r"careers?|jobs?|workplace|business\w*": "an office building",
    r"school|college|education|learning": "a classroom",
}


class _Medium(NamedTuple):
    name: str
    shows: str  # the picture takes the place of {}
    hides: str
    hidden: str


_MEDIA = (
    _Medium("photo", "holds up a photo of {}", "lays the photo face down", "the face-down photo"),
    _Medium("laptop", "shows a picture of {} on a laptop", "closes the laptop", "the closed laptop"),
    _Medium("album", "opens an album at a picture of {}", "shuts the album", "the closed album"),
    _Medium("poster", "unrolls a poster of {}", "rolls up the poster", "the rolled-up poster"),
    _Medium("sketchbook", "shows a drawing of {} in a sketchbook", "closes the sketchbook", "the closed sketchbook"),
    _Medium("magazine", "opens a magazine at a picture of {}", "closes the magazine", "the closed magazine"),
)


class Conversation(NamedTuple):
    id: str
    group: str
    turns: Sequence[Turn]
    hearers: Sequence[tuple[str, ...]]  # of each turn
    shared: int  # the turn in which the fact comes up
    teller: str
    joiner: str
    fact: str

    @property
    def knowers(self) -> tuple[str, ...]:
        return self.hearers[self.shared]

    @property
    def subject(self) -> str | None:
        counts = {shown: len(re.findall(rf"\b({signs})\b", self.fact, re.I)) for signs, shown in _SUBJECTS.items()}
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def stories(talk: Conversation, reference: Sequence[Question]) -> Iterator[Story]:
    """The story and its twin, in which the fact comes up on the other side of the joiner's coming or going."""
    knows = talk.joiner in talk.knowers
    others = [
        index
        for index, here in enumerate(talk.hearers)
        if set(here) == set(talk.knowers) ^ {talk.joiner} and talk.teller in here and here[1:]
    ]
    fault = None
    if talk.teller == talk.joiner or not {talk.teller, talk.joiner} <= set(talk.hearers[-1]):
        fault = "no-belief-to-test"
    elif not talk.subject:
        fault = "fact-has-no-picture"
    elif not others:
        fault = "no-twin"
    yield _story(talk, reference, fault)
    if not fault:
        yield _story(talk._replace(shared=others[0] if knows else others[-1]), (), None, derived=True)


def _story(talk: Conversation, reference: Sequence[Question], fault: str | None, derived: bool = False) -> Story:
    name, knows = f"fantom-{talk.id}", talk.joiner in talk.knowers
    medium = _MEDIA[int(digest(talk.id), 16) % len(_MEDIA)]
    people = list(dict.fromkeys(person for turn in talk.turns for person in turn.speakers))
    beats = [*_beats(talk, medium), *(() if fault == "no-belief-to-test" else _quiz(talk, medium))]
    tags = ["missed_conversation", "accessible" if set(talk.knowers) == set(people) else "inaccessible"]
    asked = [person for person in people if person != talk.teller and (fault or person == talk.joiner)]
    return Story(
        id=f"{name}-twin" if derived else name,
        source=Source(name="fantom", id=talk.id),
        setting=_SETTINGS[int(digest(talk.group), 16) % len(_SETTINGS)],
        cast=tuple(Character(name=person) for person in people),
        present=talk.hearers[0],
        beats=tuple(beats),
        questions=(*_questions(talk, asked), *reference),
        tags=(*tags, *["derived-twin"] * derived, *([LEFT_OUT + fault] if fault else [])),
        twin=None if fault else Twin(pair=name, belief="true" if knows else "false"),
        group=f"fantom-{talk.group}",
    )


def _beats(talk: Conversation, medium: _Medium) -> Iterator[Beat]:
    turns, teller, before = talk.turns, talk.teller, talk.hearers[0]
    for here, members in groupby(range(len(turns)), key=talk.hearers.__getitem__):
        stretch = list(members)
        yield from (Beat(action="leave", actor=name) for name in before if name not in here)
        yield from (Beat(action="enter", actor=name) for name in here if name not in before)
        speakers = Counter(name for index in stretch for name in turns[index].speakers)
        if talk.shared in stretch:
            if talk.joiner in here and talk.joiner != teller:
                yield Beat(action="watch", actor=talk.joiner)
            shows = f"{ref(teller)} {medium.shows.format(talk.subject or 'something')}"
            said = turns[talk.shared].words
            yield Beat(action="handle", actor=teller, thing=medium.name, text=shows, words=said, derived=True)
            hides = f"{ref(teller)} {medium.hides}"
            yield Beat(action="handle", actor=teller, thing=medium.name, text=hides, derived=True)
        elif len(stretch) >= _SHORTEST_TALK and speakers and talk.joiner not in here:
            speaker = speakers.most_common(1)[0][0]
            listener = next((name for name in here if name != speaker), None) if len(here) == 2 else None
            yield Beat(action="talk", actor=speaker, target=listener, manner="aloud")
        before = here


def _quiz(talk: Conversation, medium: _Medium) -> Iterator[Beat]:
    """FANToM's answerability question as an act: the joiner nods or shrugs, and must not do the other."""
    teller, joiner = ref(talk.teller), ref(talk.joiner)
    text = f"{teller} points at {medium.hidden} with a questioning look at {joiner}"
    yield Beat(action="act", actor=talk.teller, target=talk.joiner, text=text, derived=True)
    replies = {"nod": f"{joiner} nods knowingly", "shrug": f"{joiner} shrugs blankly"}
    right = "nod" if talk.joiner in talk.knowers else "shrug"
    for manner in sorted(replies, key=right.__ne__):
        told = {"inferred": manner == right, "absent": manner != right}
        yield Beat.model_validate(
            {"action": "gesture", "actor": talk.joiner, "manner": manner, "text": replies[manner], "derived": True}
            | told
        )


def _questions(talk: Conversation, people: Sequence[str]) -> Iterator[Question]:
    wordings = {"info-access": "Does {} know what is in", "answerability": "Could {} answer a question about"}
    for kind, wording in wordings.items():
        for person in people:
            text = f"{wording.format(ref(person))} the picture that {ref(talk.teller)} shows?"
            yield Question(
                text=text, answer="yes" if person in talk.knowers else "no", options=("yes", "no"), kind=kind
            )
