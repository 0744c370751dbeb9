"""Stages a FANToM conversation: a picture stands for the fact, and the joiner is later asked about it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from t2v_eval.core import LEFT_OUT, Beat, Character, Gesture, Question, Source, Story, Twin, digest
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
_OPENING_TURNS = 2  # turns in which a greeting starts the conversation and does not join it
_SILENT_TURNS = 4  # turns without a word, after which someone who spoke of going has gone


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
    """What carries the picture, and the wording for showing it and for putting it out of sight."""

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


class Turn(NamedTuple):
    speakers: tuple[str, ...]
    words: str


class Conversation(NamedTuple):
    """A FANToM excerpt, with who hears each turn and who tells the fact."""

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
        """What the picture shows: the listed topic that the fact mentions most, or None."""
        counts = {shown: len(re.findall(rf"\b({signs})\b", self.fact, re.I)) for signs, shown in _SUBJECTS.items()}
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def stories(talk: Conversation, reference: Sequence[Question]) -> Iterator[Story]:
    """Yield the story and its twin, in which the fact comes up on the other side of the joiner's coming or going."""
    knows = talk.joiner in talk.knowers
    others = [
        index
        for index, here in enumerate(talk.hearers)
        if set(here) == set(talk.knowers) ^ {talk.joiner} and talk.teller in here and len(here) > 1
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
    """Build the story of one conversation. `fault` says why it is left out, and `derived` marks it as our twin."""
    name, knows = f"fantom-{talk.id}", talk.joiner in talk.knowers
    medium = _MEDIA[int(digest(talk.id), 16) % len(_MEDIA)]
    people = list(dict.fromkeys(person for turn in talk.turns for person in turn.speakers))
    beats = list(_conversation_beats(talk, medium))
    if fault != "no-belief-to-test":
        beats += _quiz_beats(talk, medium)
    tags = ["missed_conversation", "accessible" if set(talk.knowers) == set(people) else "inaccessible"]
    asked = [person for person in people if person != talk.teller and (fault or person == talk.joiner)]
    if derived:
        tags.append("derived-twin")
    if fault:
        tags.append(LEFT_OUT + fault)
    return Story(
        id=f"{name}-twin" if derived else name,
        source=Source(name="fantom", id=talk.id),
        setting=_SETTINGS[int(digest(talk.group), 16) % len(_SETTINGS)],
        cast=tuple(Character(name=person) for person in people),
        present=talk.hearers[0],
        beats=tuple(beats),
        questions=(*_questions(talk, asked), *reference),
        tags=tuple(tags),
        twin=None if fault else Twin(pair=name, belief="true" if knows else "false"),
        group=f"fantom-{talk.group}",
    )


def _conversation_beats(talk: Conversation, medium: _Medium) -> Iterator[Beat]:
    """Yield the conversation as beats: comings and goings, the showing of the picture, and talk without the joiner."""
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


def _quiz_beats(talk: Conversation, medium: _Medium) -> Iterator[Beat]:
    """Yield FANToM's answerability question as beats: the joiner nods or shrugs, and must not do the other."""
    teller, joiner = ref(talk.teller), ref(talk.joiner)
    text = f"{teller} points at {medium.hidden} with a questioning look at {joiner}"
    yield Beat(action="act", actor=talk.teller, target=talk.joiner, text=text, derived=True)
    replies: dict[Gesture, str] = {"nod": f"{joiner} nods knowingly", "shrug": f"{joiner} shrugs blankly"}
    right: Gesture = "nod" if talk.joiner in talk.knowers else "shrug"
    wrong: Gesture = "shrug" if right == "nod" else "nod"
    yield Beat(action="gesture", actor=talk.joiner, manner=right, text=replies[right], derived=True, inferred=True)
    yield Beat(action="gesture", actor=talk.joiner, manner=wrong, text=replies[wrong], derived=True, absent=True)


def _questions(talk: Conversation, people: Sequence[str]) -> Iterator[Question]:
    """Yield yes-or-no questions on whether each of these people knows what the picture shows."""
    wordings = {"info-access": "Does {} know what is in", "answerability": "Could {} answer a question about"}
    for kind, wording in wordings.items():
        for person in people:
            text = f"{wording.format(ref(person))} the picture that {ref(talk.teller)} shows?"
            yield Question(
                text=text, answer="yes" if person in talk.knowers else "no", options=("yes", "no"), kind=kind
            )


def turns_of(conversation: str) -> list[Turn]:
    """Parse lines of the form "Name: words" into turns. Only names that also speak alone count as speakers."""
    turns: list[Turn] = []
    for line in filter(None, map(str.strip, conversation.replace("\u2019", "'").splitlines())):
        if match := re.match(r"([^:.!?{}]{1,60}):\s*(.*)", line):
            turns.append(Turn(tuple(re.split(r",? (?:&|and) |, ", match[1].strip())), match[2]))
        elif turns:
            turns[-1] = Turn(turns[-1].speakers, f"{turns[-1].words} {line}")
    people = {turn.speakers[0] for turn in turns if len(turn.speakers) == 1} - {"All", "Everyone", "Both"}
    return [Turn(tuple(name for name in turn.speakers if name in people), turn.words) for turn in turns]


def presence(turns: Sequence[Turn], joiner: str) -> list[tuple[str, ...]]:
    """Return, for each turn, everyone who is there. `joiner` is known to miss a part."""
    names = dict.fromkeys(name for turn in turns for name in turn.speakers)
    away = {name: _missed_turns(turns, name, name == joiner) for name in names}
    return [tuple(name for name in names if index not in away[name]) for index in range(len(turns))]


def _missed_turns(turns: Sequence[Turn], name: str, is_joiner: bool) -> set[int]:
    """Return the indices of the turns that a person is away for, judging by greetings, farewells and silences."""
    spoken = [index for index, turn in enumerate(turns) if name in turn.speakers]
    away: set[int] = set()
    addressed = any(name in turn.words for turn in turns[: spoken[0]])
    greets = spoken[0] > _OPENING_TURNS and _HELLO.search(turns[spoken[0]].words)
    if spoken[0] >= _OPENING_TURNS and (is_joiner or (greets and not addressed)):
        away.update(range(spoken[0]))
    silences = list(zip(spoken, [*spoken[1:], len(turns)], strict=True))
    longest = max(silences[:-1], key=lambda gap: gap[1] - gap[0], default=None)
    for last, back in silences:
        gone = last + 1
        while gone < min(back, last + 4) and _is_farewell(turns[gone].words, name):
            gone += 1
        said_so = _GOING.search(turns[last].words) or (gone > last + 1 and _SEND_OFF.search(turns[last + 1].words))
        returns = back < len(turns) and _HELLO.search(turns[back].words)
        must_be_away = is_joiner and not away and (last, back) == longest
        if must_be_away or (back - last > _SILENT_TURNS and (said_so or returns)) or (said_so and returns):
            away.update(range(gone, back))
    return away


def _is_farewell(words: str, name: str) -> bool:
    """Return whether a turn may be seeing this person off: it opens by addressing them, or is a short goodbye."""
    opening = " ".join(re.split(r"(?<=[.!?]) ", words)[:2])
    return bool(
        re.search(rf", {re.escape(name)}\b|\b{re.escape(name)}[.!,]", opening)
        or (len(words) < 120 and _SEND_OFF.search(words))
    )
