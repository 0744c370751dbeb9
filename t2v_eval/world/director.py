"""Builds a story beat by beat beside the belief tracker, and derives from it what follows.

That is: who witnesses a beat, where someone searches, what their face does, and the questions with their answers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from t2v_eval.core import Action, Beat, Character, Emotion, Place, Question, Source, Story
from t2v_eval.english.nouns import at, has_plural_head, the
from t2v_eval.world.tracker import Fact, Step, Tracker, sees_act

Stake = Literal["treasures", "needs", "guards"]
_ON_LOSING: dict[Stake, tuple[Emotion, ...]] = {
    "treasures": ("sad",),
    "needs": ("angry",),
    "guards": ("fear", "sad"),
}


def ref(name: str, form: str = "") -> str:
    """Return the placeholder for a person or their pronoun in a beat's text or a question: `{Ann}`, `{Ann:their}`."""
    return f"{{{name}:{form}}}" if form else f"{{{name}}}"


class Director:
    """Collects a story's beats and questions, and keeps a belief tracker in step with them."""

    def __init__(self, setting: str, present: Sequence[str] = (), props: Mapping[str, Place | None] = {}) -> None:
        self.tracker = Tracker()
        self.beats: list[Beat] = []
        self.questions: list[Question] = []
        self.setting = setting
        self._present, self._props = tuple(present), dict(props)
        self._places = {spot.name: spot for spot in props.values() if spot}
        self._names = dict.fromkeys(present)
        self._saw_moved: dict[str, list[str]] = {}
        self._turned: dict[str, None] = {}
        for name in present:
            self.tracker.apply(Step("enter", name, Fact(name, "room", setting)))
        for thing, spot in props.items():
            if spot and present:
                self.tracker.apply(Step("put", present[0], Fact(thing, "container", spot.name)))

    def story(self, source: Source, cast: Sequence[Character] = (), **details: Any) -> Story:
        """Return the story built so far. `details` are further fields of `Story`."""
        return Story(
            id=details.pop("id", source.id),
            source=source,
            setting=self.setting,
            cast=tuple(cast) or tuple(Character(name=name) for name in self._names),
            beats=tuple(self.beats),
            present=self._present,
            props=self._props,
            questions=tuple(self.questions),
            **details,
        )

    def add(self, action: Action, actor: str | None, **details: Any) -> int:
        """Add a beat that changes no belief, and return its index."""
        self._names.update(dict.fromkeys(filter(None, (actor, details.get("target")))))
        self.beats.append(Beat(action=action, actor=actor, **details))
        return len(self.beats) - 1

    def play(self, step: Step, *beats: Beat, watchers: Sequence[str] = (), attention: Beat | None = None) -> list[str]:
        """Add the beats that show a step, with those who look on or away, and return who really notices it.

        `attention` is a beat with a sightline, which alone decides whether its actor notices.
        """
        room, attention_actor = self.tracker.world.room(step.actor), attention.actor if attention else None
        watchers = [name for name in watchers if name != attention_actor]
        step = replace(
            step,
            peekers=tuple(name for name in step.peekers if name != attention_actor),
            distracted=tuple(name for name in step.distracted if name != attention_actor),
        )
        if attention:
            self.add(**dict(attention))
        for name in watchers:
            self.add("watch", name)
        for name in step.peekers:
            if room and room == self.tracker.world.room(name):
                how = "listens in" if step.kind == "tell" else f"watches out of the corner of {ref(name, 'their')} eye"
                self.add("watch", name, text=f"{ref(name)} secretly {how}")
            else:
                self.add("peek", name)
        glancing = [name for name in step.distracted if name not in self._turned]
        for name in glancing:
            self.add("turn_away", name, manner="briefly")
        for beat in beats:
            self.add(**dict(beat))
            if beat.place:
                self._places[beat.place.name] = beat.place
        for name in glancing:
            self.add("turn_back", name, manner="briefly")
        if attention_actor and attention and attention.sightline:
            if not sees_act(attention.sightline):
                step = replace(step, distracted=(*step.distracted, attention_actor))
            elif attention.sightline.outside:
                step = replace(step, peekers=(*step.peekers, attention_actor))
        return self.tracker.apply(step)

    def enter(self, actor: str, room: str | None = None, **details: Any) -> int:
        """Have someone enter a room, by default the setting, and return the beat's index."""
        room = room or self.setting
        self.play(
            Step("enter", actor, Fact(actor, "room", room)), Beat(action="enter", actor=actor, room=room, **details)
        )
        return len(self.beats) - 1

    def leave(self, actor: str, **details: Any) -> int:
        """Have someone leave their room, and return the beat's index."""
        room = self.tracker.world.room(actor) or self.setting
        self._turned.pop(actor, None)
        self.play(Step("leave", actor, Fact(actor, "room", room)), Beat(action="leave", actor=actor, **details))
        return len(self.beats) - 1

    def turn_away(self, actor: str, text: str | None = None) -> None:
        """Have someone turn away, so that they miss every move until they turn back."""
        self._turned[actor] = None
        self.add("turn_away", actor, text=text)

    def turn_back(self, actor: str) -> None:
        del self._turned[actor]
        self.add("turn_back", actor)

    def move(
        self,
        actor: str,
        thing: str,
        spot: Place,
        peekers: Sequence[str] = (),
        distracted: Sequence[str] = (),
        text: str | None = None,
        watched: bool = True,
        attention: Beat | None = None,
    ) -> list[str]:
        """Have someone put a thing somewhere, and return who notices.

        If `watched`, those in the room who do not look away are shown to watch.
        """
        away = tuple(dict.fromkeys([*distracted, *self._turned]))
        in_room = self.tracker.people_in(self.tracker.world.room(actor))
        step = Step("put", actor, Fact(thing, "container", spot.name), peekers=tuple(peekers), distracted=away)
        beat = Beat(action="move", actor=actor, thing=thing, place=spot, text=text)
        watchers = [name for name in in_room if watched and name not in (actor, *away, *peekers)]
        self._saw_moved[thing] = self.play(step, beat, watchers=watchers, attention=attention)
        return self._saw_moved[thing]

    def point(self, actor: str, listener: str, thing: str, spot: Place, text: str | None = None) -> None:
        """Show someone where a thing is, truly or not. They take it on trust unless they saw where it went."""
        self.add("gesture", actor, manner="point", target=listener, place=spot, text=text)
        self._places[spot.name] = spot
        fact = Fact(thing, "container", spot.name)
        if listener not in self._saw_moved.get(thing, ()):
            self.tracker.show(fact, [actor, listener], [listener])
        self.tracker.view(actor, listener).learn(fact)

    def believed(self, thing: str, *believers: str) -> Place | None:
        """Return where one believer thinks the thing is or, with two, where the first thinks that the second does."""
        container = self.tracker.view(*believers).container(thing)
        return self._places[container] if container else None

    def search(self, actor: str, thing: str) -> bool:
        """Have the actor look for a thing where they believe it to be, and return whether it is there."""
        spot = self.believed(thing, actor)
        if spot is None:
            raise ValueError(f"{actor} has no belief about where the {thing} is")
        is_there = self.tracker.world.container(thing) == spot.name
        self.add("search", actor, thing=thing, place=spot, found=is_there, derived=True, inferred=True)
        return is_there

    def express(self, actor: str, emotion: Emotion, inferred: bool = True, **details: Any) -> None:
        """Add an expression beat. Its cause is the last thing done, unless another is given."""
        acts = (index for index, beat in reversed(list(enumerate(self.beats))) if beat.action != "express")
        details.setdefault("cause", next(acts, None))
        self.add("express", actor, emotion=emotion, derived=True, inferred=inferred, **details)

    def seek(self, actor: str, thing: str, stake: Stake | None = None) -> bool:
        """Add a search and the reaction to it, and return whether the thing is found.

        The actor is happy on finding it; else surprised, or as follows from their `stake` in it.
        """
        is_there = self.search(actor, thing)
        if is_there:
            self.express(actor, "happy")
        else:
            self.express(actor, "surprise", also=_ON_LOSING[stake] if stake else ())
        return is_there

    def ask(self, text: str, answer: bool, kind: str = "witness") -> None:
        """Add a yes-or-no question."""
        self.questions.append(Question(text=text, answer="yes" if answer else "no", options=("yes", "no"), kind=kind))

    def ask_where(self, thing: str, *believers: str, when: str = "Before anyone looks for") -> None:
        """Ask for a first- or second-order belief as it stands now, if there is one and a choice of places."""
        spot = self.believed(thing, *believers)
        options = tuple(sorted(at(other) for other in self._places.values()))
        if spot is None or len(options) < 2:
            return
        is_second_order = len(believers) > 1
        thinks = " think that ".join(map(ref, believers)) + (" believes" if is_second_order else " believe")
        text = f"{when} {the(thing)}, where does {thinks} {'they are' if has_plural_head(thing) else 'it is'}?"
        kind = "second-order" if is_second_order else "belief"
        self.questions.append(Question(text=text, answer=at(spot), options=options, kind=kind))
