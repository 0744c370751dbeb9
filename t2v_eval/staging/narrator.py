"""Turns a run of events into a passage: sets the scene, introduces people and things once, and uses pronouns."""

import re
from collections.abc import Sequence

from t2v_eval.core import Beat, Mode, Story
from t2v_eval.english.grammar import capitalised, uncapitalised
from t2v_eval.english.nouns import a, at, has_plural_head, listed, room_preposition, short_name, the
from t2v_eval.staging import wording
from t2v_eval.staging.casting import noun, pick, portrait, seed_of
from t2v_eval.staging.continuity import SceneState, is_aside
from t2v_eval.staging.wording import Style, person

PERSON = re.compile(r"\{([^{}:]+)(?::(they|them|their))?\}(['\u2019]s\b)?")
_BEFORE_SUBJECT = re.compile(r"(^|, |\b(then|soon|once|while|what|how|that|as|where) )$")
_BEFORE_OBJECT = re.compile(r"\b(to|at|from|beside|behind|around|towards|past|hugs|pats|faces|hands|offers|brings) $")
_IN_A_LIST = re.compile(r"(,| and) \{")
_PRONOUNS = {
    "woman": {"they": "she", "them": "her", "their": "her"},
    "man": {"they": "he", "them": "him", "their": "his"},
}


def main_beat(story: Story, event: Sequence[int]) -> int:
    """Return the index of a sentence's main beat: the first that is not someone looking on or away."""
    return next((index for index in event if not is_aside(story.beats[index])), event[0])


def labelled(text: str, story: Story) -> str:
    """Replace each `{Name}` in the text by that person's full label or pronoun, as a judge reads it."""
    cast = {character.name: character for character in story.cast}
    subject = PERSON.match(text)

    def fill(match: re.Match[str]) -> str:
        name, form, possessive = match.groups()
        character = cast[name]
        if possessive and match.start() and subject and subject[1] == name:
            form, possessive = "their", ""
        return (_PRONOUNS[character.gender or "man"][form] if form else character.label) + (possessive or "")

    return PERSON.sub(fill, text)


class Narrator:
    """Writes one passage of a cast story."""

    def __init__(
        self, story: Story, moments: Sequence[SceneState], style: Style, mode: Mode, is_shot: bool = False
    ) -> None:
        self._story, self._moments, self._style, self._mode = story, moments, style, mode
        self._is_shot = is_shot
        self._seed = seed_of(story)
        self._looks = {character.name: character.look for character in story.cast if character.look}
        self._introduced: list[str] = []
        self._subject: str | None = None  # of the last sentence
        self._named: list[str] = []  # in the last sentence
        self._room = ""
        self._seen_rooms: set[str] = set()
        spots = [*story.props.values(), *(beat.place for beat in story.beats)]
        things = {
            *story.props,
            *(spot.name for spot in spots if spot),
            *(beat.thing for beat in story.beats if beat.thing),
        }
        self._new_things = set(things)
        self._shortened = {
            thing: short_name(thing)
            for thing in things
            if not any(other.endswith(short_name(thing)) for other in things - {thing})
        }
        names = "|".join(map(re.escape, sorted(things | {moment.room for moment in moments}, key=len, reverse=True)))
        self._thing = re.compile(rf"\b([Tt]he )?({names or '(?!)'})\b")

    def passage(self, events: Sequence[Sequence[int]]) -> str:
        """Write the text for these groups of beats: an opening, and then a sentence for each group.

        In implied mode, a cue stands in for each inferred beat.
        """
        sentences = self._opening_sentences(events)
        previous: Beat | None = None
        written: set[str] = set()
        for event in events:
            main = main_beat(self._story, event)
            moment, beats = self._moments[main], [self._story.beats[index] for index in event]
            told = [beat for beat in beats if self._mode == "told" or not beat.inferred]
            if told:
                known = all(beat.actor in (None, *self._introduced) for beat in told)
                text = wording.sentence(told, moment, self._style, self._seed, may_front=known)
                is_repeat = text in written and " while " not in text and "," not in text
                written.add(text)
                if is_repeat:
                    text += " again"
                text = self._with_transition(previous, self._story.beats[main], moment, text)
                # Pronouns would follow the order of the names, and so give twins different words.
                sentences.append(self._finish_sentence(text, pronouns=not any(beat.sightline for beat in told)))
            for beat in beats:
                if beat not in told and (cue := wording.cue(beat)) not in written:
                    written.add(cue)
                    sentences.append(
                        self._finish_sentence(cue, pronouns=not self._story.twin)
                    )  # the same in both twins
            previous = self._story.beats[main]
        return " ".join(sentences)

    def _opening_sentences(self, events: Sequence[Sequence[int]]) -> list[str]:
        """Write the sentences that set the scene: the room, who is in it, and where the things are."""
        first = main_beat(self._story, events[0])
        moment = self._moments[first]
        if self._story.opening and events[0][0] == 0:
            return self._custom_opening(self._story.opening.text, moment.room)
        opener = self._story.beats[first]
        here = [name for name, room in moment.rooms.items() if room == moment.room]
        beats = [self._story.beats[index] for event in events for index in event]
        props = self._prop_sentences(moment, beats, here) if self._style == "rich" or self._is_shot else []
        if opener.actor and not (here or props):
            return []  # the first event's sentence names the room
        self._room = moment.room
        self._seen_rooms.add(moment.room)
        where = f"{room_preposition(moment.room)} {a(moment.room)}"
        people = [person(name) for name in here]
        if not here:
            sentences = [a(moment.room)]
        elif self._style == "brief":
            sentences = [f"{listed(people)} {where}"]
        elif len(here) == 1:
            sentences = [f"{people[0]} is alone {where}" if len(self._looks) > 1 else f"{people[0]} is {where}"]
        elif len(here) == 2 and opener.text and not self._story.twin:  # its wording may have them sitting, or apart
            sentences = [f"two people are {where}: {listed(people)}"]
        else:
            stands = pick(("stands beside", "is with", "stands near", "stands across from"), self._seed, "stands")
            sentences = [f"{where}, {people[0]} {stands} {people[1]}"]
            if others := people[2:]:
                sentences.append(f"with them {'is' if len(others) == 1 else 'are'} {listed(others)}")
        sentences += [
            f"{person(name)} has {person(name, 'their')} back turned" for name in here if name in moment.turned
        ]
        written = [self._finish_sentence(text) for text in sentences + props]
        if len(here) > 1:
            self._subject, self._named = None, []
        return written

    def _custom_opening(self, text: str, room: str) -> list[str]:
        """Write the story's own opening text, placed in its room, instead of the stock one."""
        self._room = room
        self._seen_rooms.add(room)
        first, *others = text.split(". ")
        return [self._finish_sentence(part) for part in (f"{room_preposition(room)} {a(room)}, {first}", *others)]

    def _prop_sentences(self, moment: SceneState, beats: Sequence[Beat], here: Sequence[str]) -> list[str]:
        """Return sentences on who holds what, and on where and in what state the things are that these beats use."""
        used = {beat.thing for beat in beats}
        sentences = [f"{person(name)} holds {the(thing)}" for thing, name in moment.holders.items() if name in here]
        for thing, spot in moment.places.items():
            if spot and thing in used and moment.thing_rooms.get(thing, moment.room) == moment.room:
                many = has_plural_head(thing) and not a(thing).startswith("a pair")
                be, sit = ("are", "sit") if many else ("is", "sits")
                forms = (f"there {be} {the(thing)} {at(spot)}", f"{the(thing)} {sit} {at(spot)}")
                sentences.append(pick(forms, self._seed, thing))
        sentences += [result for thing, result in moment.results if thing in used]
        if self._is_shot:
            sentences += [f"there is also {the(name)}" for name in self._other_places(moment, beats)]
        return sentences

    def _other_places(self, moment: SceneState, beats: Sequence[Beat]) -> list[str]:
        """Return the places that a searcher could choose in this room, and that never hold the thing in this shot."""
        sought = {beat.thing for beat in beats if beat.action == "search" and beat.inferred}
        already_named = {spot.name for thing, spot in moment.places.items() if spot and thing in sought}
        already_named |= {beat.place.name for beat in beats if beat.action == "move" and beat.place}
        names = [
            beat.place.name
            for beat, state in zip(self._story.beats, self._moments, strict=True)
            if beat.action == "search" and beat.place and beat.thing in sought and state.room == moment.room
        ]
        return [name for name in dict.fromkeys(names) if name not in already_named]

    def _with_transition(self, before: Beat | None, beat: Beat, moment: SceneState, text: str) -> str:
        """Return the sentence with the words that tie it to the last one, such as "then" or "once she is gone"."""
        if moment.room != self._room:
            return self._cut_to(moment.room, beat, uncapitalised(text))
        if before is None or self._style == "brief" or not text.startswith("{"):
            return text
        if before.actor and before.actor != beat.actor and beat.action in ("move", "handle") and " while " not in text:
            if before.action == "leave":
                return f"{pick(('once', 'while'), self._seed, 'gone')} {person(before.actor)} is gone, {text}"
            if before.action == "turn_away":
                return f"behind {person(before.actor, 'their')} back, {text}"
        if beat.action == "enter" and (beat.actor, moment.room) in moment.visited:
            return f"{pick(('a moment later,', 'then', 'soon'), self._seed, 'later')} {text}"
        if before.action == beat.action == "express" and before.actor == beat.actor:
            return f"then {text}"
        return text

    def _cut_to(self, room: str, beat: Beat, text: str) -> str:
        """Move the narration to another room, and return the sentence with the words that say so."""
        is_known, is_first_room = room in self._seen_rooms, not self._seen_rooms
        self._room = room
        self._seen_rooms.add(room)
        if beat.action == "enter" and the(room) in text:
            return text if is_known else text.replace(the(room), a(room), 1)
        if is_first_room:
            return f"{room_preposition(room)} {a(room)}, {text}"
        self._subject, self._named = None, []
        text = text.replace(f"leaves {the(short_name(room))}", "leaves")
        return f"back {room_preposition(room)} {the(room)}, {text}" if is_known else f"cut to {a(room)}, where {text}"

    def _finish_sentence(self, text: str, pronouns: bool = True) -> str:
        """Fill in a sentence's articles, names and pronouns by what has been said so far, and punctuate it."""
        text = self._thing.sub(self._name_thing, text)
        named: list[str] = []

        def fill(match: re.Match[str]) -> str:
            """Return the words for one placeholder: a pronoun if it cannot be mistaken, or else the name."""
            name, form, possessive = match.groups()
            lead, rest = text[: match.start()], text[match.end() :]
            is_first_named = named[:1] == [name]
            # A pronoun needs a recent mention, and no one else in mind who could be meant.
            recent = name in (self._subject, *self._named[-1:], *named)
            ahead = [later[1] for later in PERSON.finditer(rest)] if lead == "while " and " is gone" not in rest else []
            rivals = {other for other in (*self._named, *named, *ahead) if self._gender(other) == self._gender(name)}
            is_unambiguous = pronouns and recent and rivals == {name} and not _IN_A_LIST.match(rest)
            named.append(name)
            if possessive and (is_first_named or is_unambiguous):
                form, possessive = "their", ""
            elif (
                pronouns
                and not form
                and name == self._subject
                and _BEFORE_OBJECT.search(lead)
                and len(self._looks) == len(set(named)) == 2
                and ":their}" not in lead
            ):
                form = "them"  # of two people, the object can only be the other one
            elif is_unambiguous and not form:
                if _BEFORE_SUBJECT.search(lead):
                    form = "they"
                elif _BEFORE_OBJECT.search(lead):
                    form = "them"
            if form:
                return _PRONOUNS[self._gender(name)][form]
            return self._name_person(name).rstrip(",") + possessive if possessive else self._name_person(name)

        written = PERSON.sub(fill, text).replace(",,", ",").rstrip(",")
        main_clause = re.sub(r"^(once|while|behind) [^,]*, ", "", text)
        subject = PERSON.search(main_clause)
        self._subject = subject[1] if subject and not _IN_A_LIST.match(main_clause[subject.end() :]) else None
        self._named = named
        if not pronouns:
            self._subject, self._named = None, []
        return capitalised(written) + ("" if written.endswith(("!", "?", ".")) else ".")

    def _gender(self, name: str) -> str:
        return self._looks[name].gender

    def _name_thing(self, match: re.Match[str]) -> str:
        """Return the words for a thing or room that `_thing` matched: "a large box" at first, and "the box" later."""
        thing = match[2]
        new = thing in self._new_things
        self._new_things.discard(thing)
        name = thing if new and self._style == "rich" else self._shortened.get(thing, thing)
        if new and match[1] and not match.string.startswith(" that ", match.end()):
            return a(name)
        return f"{match[1] or ''}{name}"

    def _name_person(self, name: str) -> str:
        """Return the words for a person: a description at first mention, and a short label afterwards."""
        look = self._looks[name]
        if name not in self._introduced:
            self._introduced.append(name)
            return f"a {noun(look)} in {look.colour}" if self._style == "brief" else portrait(look)
        alone = sum(noun(other) == noun(look) for other in self._looks.values()) == 1
        return f"the {noun(look)}" if alone else f"the {noun(look)} in {look.colour}"
