"""BigToM: something changes, and one person sees it or misses it. Each row gives 25 conditions."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from t2v_eval.core import LEFT_OUT, Beat, Character, Dropped, Emotion, Question, Source, Story, Twin
from t2v_eval.english.nouns import head, words
from t2v_eval.errors import InputError
from t2v_eval.sources.files import fetch, user_files
from t2v_eval.sources.prose.acts import beats_of
from t2v_eval.sources.prose.happenings import happening, main_act, topic
from t2v_eval.sources.prose.lexicon import place_in, sentences, workplace_in
from t2v_eval.sources.prose.people import People
from t2v_eval.tables.sheets import read_rows
from t2v_eval.world.filmable import invisible

_URL = (
    "https://raw.githubusercontent.com/cicl-stanford/procedural-evals-tom/fe647d680bddb69f738519313bed625f9e93b549/"
    "data/bigtom/bigtom.csv"
)
_SHA256 = "a14884fbff5b61d3fa194ab166764b553ab795fcb1359e69d1282eadf3011a46"
_FIELDS = 17  # two more follow, which say only where the row came from

# Each reason why a change is no fair test on video, with the words that signal it.
_UNFAIR_CHANGES = {
    "look-alike-swap": r"swap\w*|replac\w+|switch\w*|changes|mistak\w+|mix\w*",
    "cannot-be-missed": r"\w*storm|\w*rain(fall|s)?|downpour|landslide|erupt\w+|fog|flood\w*|clouds|waves?|ship",
    "change-not-in-view": r"revealing",
    "slow-change": r"overnight|night|sun|frost|dr(y|ies)|infest\w*|harden\w*|bleach\w*|dilut\w+|regain|blunt|wilt\w*"
    r"|tiny|ripen\w*|rot\w*|spoil\w*|some of|hours|slightly",
}
_PART_NOUNS = words("entrance patch branch surface area spot")  # of something that only the story's premise names
# A camera on the set does not see errands, waiting, or getting ready.
_INVISIBLE_ACT = re.compile(
    r"^\S+ (\w+ly )?(go|buy|purchase|ask|call|alert|wait|prepare|get|make|use|take|set|tr(y|ie)|continue|move|check"
    r"|gather|adjust|rush|borrow|report|document|reinforce|secure|relocate|find|work|bake|fetch|sit|extract)e?s\b"
    r"(?! (a )?(photo|picture))|\b(shop|store|market|another stall|information|gear|equipment|alternative)\b"
)
# Words for how a thing was before the change, which are by now only a belief.
_OUTDATED_WORDS = re.compile(
    r"(?<=the )(seemingly |once )?(healthy|fresh|ripe|dry|calm|intact|full|perfect|clean|high-quality|blooming"
    r"|overgrown|original) | (\{[^{}]+\}) (\w+ly )?(found|saw|\w+ed)$"
)


class Condition(NamedTuple):
    """One of a story's 25 variants: what is inferred, which belief or control, and whether the belief is stated."""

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
    """Yield a story, or the reason for dropping it, for each row and condition. Without a path, the file is fetched."""
    file = user_files("bigtom", path or fetch(_URL, _SHA256), ".csv")[0]
    rows = read_rows(file, lambda cells: len(cells) >= _FIELDS and cells[5].endswith("?"))
    if not rows:
        raise InputError(f"{file} has no row of 19 fields. Give BigToM's data/bigtom/bigtom.csv as it is published.")
    for number, (line, cells, _) in enumerate(rows):
        if len(cells) < _FIELDS or not all(cells[:_FIELDS]) or len(sentences(cells[0])) < 5:
            raise InputError(f"{file}, line {line}: a row needs a story of five sentences and 16 more fields.")
        template = Template(number, cells)
        yield from map(template.story, _CONDITIONS)


class Template:
    """One row of BigToM, with each part parsed into a beat, or None where a camera cannot show it."""

    def __init__(self, number: int, cells: list[str]) -> None:
        self._number, self._cells = number, cells
        context, desire, percept, belief, *change = (part.strip() for part in cells[0].rstrip(". ").split("."))
        self._name = name = re.sub(r"\W.*", "", cells[8])
        self._people = People([name], " ".join(cells[:5] + cells[8:14]))
        self._people.attend(name)
        self._setting = place_in(context) or workplace_in(context) or place_in(cells[0]) or workplace_in(desire) or ""
        self._topic = topic(self._people.mark(belief))
        self._opening = self._first_visible_act(percept)
        self._source_change = " ".join(change)
        self._change = happening(self._people.mark(self._source_change))
        self._distraction = happening(self._people.mark(cells[14]))
        # By whether the person is aware of the change.
        self._next_action = {True: self._first_visible_act(cells[3]), False: self._first_visible_act(cells[4])}
        if self._setting and self._change:
            self._setting = place_in(self._change) or self._setting
            self._change = main_act(self._change)
        if (unaware := self._next_action[False]) and unaware.text:
            self._next_action[False] = unaware.model_copy(update={"text": _without_outdated_words(unaware.text)})

    def story(self, condition: Condition) -> Story | Dropped:
        """Build the story of one condition. It is dropped if it cannot be filmed, and tagged as left out if unfair."""
        group = f"bigtom-{self._number}"
        pair = f"{group}-{condition.inference}-{int(condition.initial_belief)}"
        name = f"{pair}-{condition.kind}"
        if reason := self._why_unfilmable(condition):
            return Dropped(id=name, reason=reason)
        has_twin = condition.kind.endswith("belief") and condition.inference != "percept_to_belief"
        unfair_reason = self._why_unfair(condition)
        return Story(
            id=name,
            source=Source(name="bigtom", id=str(self._number)),
            setting=self._setting,
            cast=(Character(name=self._name, gender=self._people.genders.get(self._name)),),
            present=(self._name,),
            props={self._topic.removeprefix("the "): None} if self._topic and self._topic.startswith("the ") else {},
            beats=(*self._beats(condition), *(self._twin_outcome_beats(condition) if has_twin else ())),
            questions=(self._question(condition),),
            tags=(
                condition.inference,
                condition.kind.replace("_belief", "-belief"),
                "initial_belief" if condition.initial_belief else "no_initial_belief",
                *([LEFT_OUT + unfair_reason] if unfair_reason else []),
            ),
            twin=Twin(pair=pair, belief="true" if condition.aware else "false") if has_twin else None,
            group=group,
        )

    def _why_unfilmable(self, condition: Condition) -> str | None:
        """Return why this condition cannot be filmed, or None. The answer is the same for both twins."""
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
            all(self._next_action.values()) and self._next_action[True] != self._next_action[False]
        ):
            return "the next action cannot be seen"
        if condition.initial_belief and not self._topic:
            return "the initial belief is about nothing in view"
        return None

    def _why_unfair(self, condition: Condition) -> str | None:
        """Return why this condition is no fair test though it can be filmed, or None. It is the same for both twins."""
        if condition.kind.endswith("control") or condition.inference == "percept_to_belief":
            return "no-belief-to-test"
        if condition.inference == "backward_belief":
            return "witnessing-not-shown"
        if not condition.initial_belief:
            return "premise-not-shown"
        if reason := _why_change_is_unfair(self._change or "", self._source_change, self._topic):
            return reason
        acts = [beat.text or "" for beat in self._next_action.values() if beat]
        if condition.inference == "forward_action" and not all(map(_is_visible_act, acts)):
            return "action-not-in-view"
        return None

    def _beats(self, condition: Condition) -> Iterator[Beat]:
        """Yield a condition's beats: the opening, watching or turning away, the change, and the person's reaction."""
        name, marked_name = self._name, f"{{{self._name}}}"
        if condition.initial_belief:
            yield Beat(action="act", actor=name, text=f"{marked_name} takes a good look at {self._topic}", derived=True)
        elif self._opening:
            yield self._opening
        if condition.inference == "percept_to_belief":
            return
        forward, sees = condition.inference.startswith("forward"), condition.kind.startswith("true")
        if forward and sees:
            yield Beat(action="watch", actor=name)
        elif forward:
            text = f"{marked_name} turns away from {self._topic}" if condition.initial_belief else None
            yield Beat(action="turn_away", actor=name, manner="briefly", text=text)
        yield Beat(action="act", text=self._change if condition.kind.endswith("belief") else self._distraction)
        if condition.inference == "forward_belief" and condition.aware:
            yield self._dismay_beat()
        elif (condition.inference, condition.kind) == ("forward_belief", "false_belief"):
            yield Beat(action="express", actor=name, emotion="neutral", also=("happy",), derived=True, inferred=True)
        if condition.inference != "forward_belief" and (action := self._next_action[condition.aware]):
            yield action.model_copy(update={"inferred": forward})

    def _dismay_beat(self) -> Beat:
        """Return the beat in which the person reacts to the change with surprise or a negative emotion."""
        also: tuple[Emotion, ...] = ("fear", "sad", "angry")
        return Beat(action="express", actor=self._name, emotion="surprise", also=also, derived=True, inferred=True)

    def _twin_outcome_beats(self, condition: Condition) -> Iterator[Beat]:
        """Yield the twin story's ending, as a beat that must not happen in this one."""
        if condition.inference != "forward_belief":
            other = self._next_action[not condition.aware]
        elif condition.aware:
            other = Beat(action="act", actor=self._name, text=f"{{{self._name}}} stays calm to the end")
        else:
            other = self._dismay_beat().model_copy(update={"also": ()})
        if other:
            yield other.model_copy(update={"absent": True, "inferred": False, "derived": True})

    def _question(self, condition: Condition) -> Question:
        """Return the row's question on the person's belief or action, with the right answer for this condition."""
        asks_action = condition.inference == "forward_action"
        columns = (7, 10, 13) if asks_action else (5, 8, 11)
        text, aware, unaware = (self._with_name_marked(self._cells[column]) for column in columns)
        # Upstream lists the aware answer first for a percept, though its story stops before the change.
        right = aware if condition.aware and condition.inference != "percept_to_belief" else unaware
        return Question(text=text, answer=right, options=(aware, unaware), kind="action" if asks_action else "belief")

    def _with_name_marked(self, text: str) -> str:
        """Put braces round the person's name, as story texts have them, and remove any other braces."""
        return re.sub(rf"\b{re.escape(self._name)}\b", f"{{{self._name}}}", re.sub(r"[{}]", "", text))

    def _first_visible_act(self, text: str) -> Beat | None:
        """Return the first thing that the person visibly does alone in this sentence, or None."""
        seeing = re.sub(r"^(\S+) (?:sees|spots|notices|observes) (?=an? |the |her |his )", r"\1 looks at ", text)
        if seeing != text:
            seeing = re.sub(r"( that \w+)? to be\b.*", "", seeing)  # "sees the door to be shut"
        beats = beats_of(self._people.mark(seeing.rstrip(". ")))
        return next(
            (beat for beat in beats if beat.text and len(self._people.cast([beat])) == 1 and beat.actor == self._name),
            None,
        )


def _without_outdated_words(action: str) -> str:
    """Remove from an unaware person's action what they wrongly believe: "the ripe apples" becomes "the apples"."""
    return _OUTDATED_WORDS.sub("", action)


def _why_change_is_unfair(change: str, source: str, topic: str | None) -> str | None:
    """Return the reason why a change is no fair test of a belief on video, or None.

    `change` is the event as it is staged, `source` its sentence, and `topic` what the belief is about.
    """
    for reason, signs in _UNFAIR_CHANGES.items():
        if re.search(rf"\b({signs})\b", source, re.IGNORECASE):
            return reason
    if invisible(source) or not (topic and _mentions_topic(change, topic)):
        return "change-not-in-view"
    return "premise-not-shown" if head(topic) in _PART_NOUNS else None


def _mentions_topic(text: str, topic: str) -> bool:
    """Whether the text has the topic's head noun, in the singular or plural."""
    return bool(re.search(rf"\b{re.escape(head(topic).removesuffix('s'))}", text))


def _is_visible_act(action: str) -> bool:
    return not _INVISIBLE_ACT.search(action)
