"""BigToM: something changes, and one person sees it or misses it. Each row gives 25 conditions."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from t2v_eval.core import LEFT_OUT, Beat, Character, Dropped, Emotion, Question, Source, Story, Twin
from t2v_eval.english.nouns import head, words
from t2v_eval.errors import InputError
from t2v_eval.sources.files import fetch, own_files
from t2v_eval.sources.prose.acts import beats_of
from t2v_eval.sources.prose.happenings import happening, one_act, topic
from t2v_eval.sources.prose.lexicon import place_in, sentences, workplace_in
from t2v_eval.sources.prose.people import People
from t2v_eval.tables.rows import read_rows
from t2v_eval.world.filmable import invisible

_CHANGES = {
    "look-alike-swap": r"swap\w*|replac\w+|switch\w*|changes|mistak\w+|mix\w*",
    "cannot-be-missed": r"\w*storm|\w*rain(fall|s)?|downpour|landslide|erupt\w+|fog|flood\w*|clouds|waves?|ship",
    "change-not-in-view": r"revealing",
    "slow-change": r"overnight|night|sun|frost|dr(y|ies)|infest\w*|harden\w*|bleach\w*|dilut\w+|regain|blunt|wilt\w*"
    r"|tiny|ripen\w*|rot\w*|spoil\w*|some of|hours|slightly",
}
_PARTS = words("entrance patch branch surface area spot")  # of something that only the story's premise names
# A camera on the set does not see errands, waiting, or getting ready.
_NO_ACT = re.compile(
    r"^\S+ (\w+ly )?(go|buy|purchase|ask|call|alert|wait|prepare|get|make|use|take|set|tr(y|ie)|continue|move|check"
    r"|gather|adjust|rush|borrow|report|document|reinforce|secure|relocate|find|work|bake|fetch|sit|extract)e?s\b"
    r"(?! (a )?(photo|picture))|\b(shop|store|market|another stall|information|gear|equipment|alternative)\b"
)
# Words for how a thing was before the change, which are by now only a belief.
_STALE = re.compile(
    r"(?<=the )(seemingly |once )?(healthy|fresh|ripe|dry|calm|intact|full|perfect|clean|high-quality|blooming"
    r"|overgrown|original) | (\{[^{}]+\}) (\w+ly )?(found|saw|\w+ed)$"
)


def as_it_is(action: str) -> str:
    """An unaware person's action without what they wrongly believe: "picks the apples", not "the ripe apples"."""
    return _STALE.sub("", action)


def change_fault(change: str, source: str, topic: str | None) -> str | None:
    """`change` is the event as it is staged, `source` its sentence, and `topic` what the belief is about."""
    for fault, signs in _CHANGES.items():
        if re.search(rf"\b({signs})\b", source, re.IGNORECASE):
            return fault
    if invisible(source) or not (topic and mentions(change, topic)):
        return "change-not-in-view"
    return "premise-not-shown" if head(topic) in _PARTS else None


def mentions(text: str, topic: str) -> bool:
    return bool(re.search(rf"\b{re.escape(head(topic).removesuffix('s'))}", text))


def is_act(action: str) -> bool:
    return not _NO_ACT.search(action)


_URL = (
    "https://raw.githubusercontent.com/cicl-stanford/procedural-evals-tom/fe647d680bddb69f738519313bed625f9e93b549/"
    "data/bigtom/bigtom.csv"
)
_SHA256 = "a14884fbff5b61d3fa194ab166764b553ab795fcb1359e69d1282eadf3011a46"
_FIELDS = 17  # two more follow, which say only where the row came from


class Condition(NamedTuple):
    inference: str
    kind: str
    initial_belief: bool

    @property
    def aware(self) -> bool:
        """Whether the person sees the change that matters. In a control, that change never happens."""
        return self.kind == "true_belief"


_CONDITIONS = [
    Condition(inference, kind, initial)
    for initial, inference, kind in product(
        (False, True),
        ("forward_belief", "forward_action", "backward_belief"),
        ("true_belief", "false_belief", "true_control", "false_control"),
    )
] + [Condition("percept_to_belief", "true_belief", False)]


def read(path: Path | None) -> Iterator[Story | Dropped]:
    file = own_files("bigtom", path or fetch(_URL, _SHA256), ".csv")[0]
    rows = read_rows(file, lambda cells: len(cells) >= _FIELDS and cells[5].endswith("?"))
    if not rows:
        raise InputError(f"{file} has no row of 19 fields. Give BigToM's data/bigtom/bigtom.csv as it is published.")
    for number, (line, cells) in enumerate(rows):
        if len(cells) < _FIELDS or not all(cells[:_FIELDS]) or len(sentences(cells[0])) < 5:
            raise InputError(f"{file}, line {line}: a row needs a story of five sentences and 16 more fields.")
        template = Template(number, cells)
        yield from map(template.story, _CONDITIONS)


class Template:
    """One row, with each part as a beat, or None where a camera cannot show it."""

    def __init__(self, number: int, cells: list[str]) -> None:
        self._number, self._cells = number, cells
        context, desire, percept, belief, *change = (part.strip() for part in cells[0].rstrip(". ").split("."))
        self._name = name = re.sub(r"\W.*", "", cells[8])
        self._people = People([name], " ".join(cells[:5] + cells[8:14]))
        self._people.attend(name)
        self._setting = place_in(context) or workplace_in(context) or place_in(cells[0]) or workplace_in(desire) or ""
        self._topic = topic(self._people.mark(belief))
        self._opening = self._act(percept)
        self._source_change = " ".join(change)
        self._change = happening(self._people.mark(self._source_change))
        self._distraction = happening(self._people.mark(cells[14]))
        self._next = {True: self._act(cells[3]), False: self._act(cells[4])}
        if self._setting and self._change:
            self._setting = place_in(self._change) or self._setting
            self._change = one_act(self._change)
        if (unaware := self._next[False]) and unaware.text:
            self._next[False] = unaware.model_copy(update={"text": as_it_is(unaware.text)})

    def story(self, condition: Condition) -> Story | Dropped:
        group = f"bigtom-{self._number}"
        pair = f"{group}-{condition.inference}-{int(condition.initial_belief)}"
        name = f"{pair}-{condition.kind}"
        if reason := self._obstacle(condition):
            return Dropped(id=name, reason=reason)
        twinned = condition.kind.endswith("belief") and condition.inference != "percept_to_belief"
        fault = self._fault(condition)
        return Story(
            id=name,
            source=Source(name="bigtom", id=str(self._number)),
            setting=self._setting,
            cast=(Character(name=self._name, gender=self._people.genders.get(self._name)),),
            present=(self._name,),
            props={self._topic.removeprefix("the "): None} if self._topic and self._topic.startswith("the ") else {},
            beats=(*self._beats(condition), *(self._other_outcome(condition) if twinned else ())),
            questions=(self._question(condition),),
            tags=(
                condition.inference,
                condition.kind.replace("_belief", "-belief"),
                "initial_belief" if condition.initial_belief else "no_initial_belief",
                *([LEFT_OUT + fault] if fault else []),
            ),
            twin=Twin(pair=pair, belief="true" if condition.aware else "false") if twinned else None,
            group=group,
        )

    def _obstacle(self, condition: Condition) -> str | None:
        """The reason why this condition cannot be filmed, or None. It is the same for both twins."""
        if not self._setting:
            return "it names no place"
        if condition.inference == "percept_to_belief":
            return None if self._opening else "what is perceived is not an act"
        if (condition.inference, condition.kind) == ("backward_belief", "false_control"):
            return "it is the same story as its true control"
        if not self._change:
            return "the change cannot be seen"
        if condition.kind.endswith("control") and not self._distraction:
            return "the control's event cannot be seen"
        if condition.inference != "forward_belief" and not (
            all(self._next.values()) and self._next[True] != self._next[False]
        ):
            return "the next action cannot be seen"
        if condition.initial_belief and not self._topic:
            return "the initial belief is about nothing in view"
        return None

    def _fault(self, condition: Condition) -> str | None:
        """Why this condition can be filmed and yet is not a fair test, or None. It is the same for both twins."""
        if condition.kind.endswith("control") or condition.inference == "percept_to_belief":
            return "no-belief-to-test"
        if condition.inference == "backward_belief":
            return "witnessing-not-shown"
        if not condition.initial_belief:
            return "premise-not-shown"
        if fault := change_fault(self._change or "", self._source_change, self._topic):
            return fault
        acts = [beat.text or "" for beat in self._next.values() if beat]
        if condition.inference == "forward_action" and not all(map(is_act, acts)):
            return "action-not-in-view"
        return None

    def _beats(self, condition: Condition) -> Iterator[Beat]:
        name, me = self._name, f"{{{self._name}}}"
        if condition.initial_belief:
            yield Beat(action="act", actor=name, text=f"{me} takes a good look at {self._topic}", derived=True)
        elif self._opening:
            yield self._opening
        if condition.inference == "percept_to_belief":
            return
        forward, sees = condition.inference.startswith("forward"), condition.kind.startswith("true")
        if forward and sees:
            yield Beat(action="watch", actor=name)
        elif forward:
            text = f"{me} turns away from {self._topic}" if condition.initial_belief else None
            yield Beat(action="turn_away", actor=name, manner="briefly", text=text)
        yield Beat(action="act", text=self._change if condition.kind.endswith("belief") else self._distraction)
        if condition.inference == "forward_belief" and condition.aware:
            yield self._dismay()
        elif (condition.inference, condition.kind) == ("forward_belief", "false_belief"):
            yield Beat(action="express", actor=name, emotion="neutral", also=("happy",), derived=True, inferred=True)
        if condition.inference != "forward_belief" and (action := self._next[condition.aware]):
            yield action.model_copy(update={"inferred": forward})

    def _dismay(self) -> Beat:
        also: tuple[Emotion, ...] = ("fear", "sad", "angry")
        return Beat(action="express", actor=self._name, emotion="surprise", also=also, derived=True, inferred=True)

    def _other_outcome(self, condition: Condition) -> Iterator[Beat]:
        """What the twin ends with, as a beat that must not happen."""
        if condition.inference != "forward_belief":
            other = self._next[not condition.aware]
        elif condition.aware:
            other = Beat(action="act", actor=self._name, text=f"{{{self._name}}} stays calm to the end")
        else:
            other = self._dismay().model_copy(update={"also": ()})
        if other:
            yield other.model_copy(update={"absent": True, "inferred": False, "derived": True})

    def _question(self, condition: Condition) -> Question:
        asks_action = condition.inference == "forward_action"
        text, aware, unaware = (
            self._named(self._cells[index]) for index in ((7, 10, 13) if asks_action else (5, 8, 11))
        )
        # Upstream lists the aware answer first for a percept, though its story stops before the change.
        right = aware if condition.aware and condition.inference != "percept_to_belief" else unaware
        return Question(text=text, answer=right, options=(aware, unaware), kind="action" if asks_action else "belief")

    def _named(self, text: str) -> str:
        return re.sub(rf"\b{re.escape(self._name)}\b", f"{{{self._name}}}", re.sub(r"[{}]", "", text))

    def _act(self, text: str) -> Beat | None:
        """The first thing that the person visibly does in this sentence."""
        seeing = re.sub(r"^(\S+) (?:sees|spots|notices|observes) (?=an? |the |her |his )", r"\1 looks at ", text)
        if seeing != text:
            seeing = re.sub(r"( that \w+)? to be\b.*", "", seeing)  # "sees the door to be shut"
        beats = beats_of(self._people.mark(seeing.rstrip(". ")))
        return next(
            (beat for beat in beats if beat.text and len(self._people.cast([beat])) == 1 and beat.actor == self._name),
            None,
        )
