"""What is true, what each person believes, and what each thinks the others believe. The rules are ExploreToM's."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from t2v_eval.core import Sightline

LOST = "not(???)"  # no longer where it was last seen


class Fact(NamedTuple):
    """A person or thing is in a room or a container, a thing is in a state, or a topic is known (with no value)."""

    subject: str
    relation: Literal["room", "container", "state", "topic"]
    value: str = ""


@dataclass(frozen=True)
class Step:
    """One action. Its fact is what it makes true or, for "tell", what is said.

    "enter" and "leave" have the actor's room, "put" a thing's container, "carry" its room and "change" its state.
    """

    kind: Literal["enter", "leave", "put", "carry", "change", "tell"]
    actor: str
    fact: Fact
    listener: str | None = None  # told in private; without one, the room is told
    visible: bool = True  # whether a changed state shows to someone who comes in later
    peekers: tuple[str, ...] = ()
    distracted: tuple[str, ...] = ()


def sees_act(sightline: Sightline) -> bool:
    """Return whether someone with this sightline sees the act: facing it with no screen in the way, or in a mirror."""
    if sightline.faces_act:
        return sightline.screen != "ahead"
    return sightline.decoy == "mirror"


def gone_from(place: str) -> str:
    """Return the value that stands for "no longer in this place"."""
    return f"not({place})"


class View:
    """The world as it is, or as someone takes it to be. What was never set is None."""

    def __init__(self) -> None:
        self.rooms: dict[str, str] = {}
        self.containers: dict[str, str] = {}
        self.states: defaultdict[str, set[str]] = defaultdict(set)
        self.topics: set[str] = set()

    def learn(self, fact: Fact) -> None:
        """Record a fact. A room or container replaces the earlier one; states and topics add up."""
        match fact.relation:
            case "room":
                self.rooms[fact.subject] = fact.value
            case "container":
                self.containers[fact.subject] = fact.value
            case "state":
                self.states[fact.subject].add(fact.value)
            case "topic":
                self.topics.add(fact.subject)

    def container(self, thing: str) -> str | None:
        """Return the container that the thing is in, if that is definite."""
        return _definite(self.containers.get(thing))

    def room(self, subject: str) -> str | None:
        return _definite(self.rooms.get(subject))


def _definite(place: str | None) -> str | None:
    """Return the place, or None if it is unknown or only says where something is not."""
    return None if place is None or place.startswith("not(") else place


class Tracker:
    """Applies steps to the true world, and to everyone's first- and second-order beliefs about it."""

    def __init__(self) -> None:
        self.world = View()
        self._views: defaultdict[tuple[str, ...], View] = defaultdict(View)
        self._people: dict[str, None] = {}
        self._unseen_states: set[Fact] = set()

    def view(self, *believers: str) -> View:
        """Return someone's beliefs: `view(a)` is what a believes, and `view(a, b)` what a thinks that b believes."""
        return self._views[believers]

    def people_in(self, room: str | None) -> list[str]:
        return [person for person in self._people if room and self.world.rooms.get(person) == room]

    def apply(self, step: Step) -> list[str]:
        """Play one step, and return those who really notice it."""
        self._people.setdefault(step.actor)
        room = self.world.room(step.actor)
        audience = self.people_in(room) or [step.actor]
        if step.kind == "enter":
            audience = list(dict.fromkeys([*self.people_in(step.fact.value), step.actor]))
        elif step.listener:
            audience = [step.actor, step.listener]
        noticing = [person for person in dict.fromkeys([*audience, *step.peekers]) if person not in step.distracted]
        thing, _, place = step.fact
        match step.kind:
            case "enter":
                self._arrive(step.fact, audience, noticing)
            case "leave":
                self._make_true(Fact(step.actor, "room", gone_from(place)), audience, noticing)
            case "tell":
                self.show(step.fact, audience, noticing)
            case "carry":
                self._carry(step, room, audience)
            case "put" | "change":
                facts = [step.fact, Fact(thing, "room", room)] if room else [step.fact]
                for fact in facts:
                    self._make_true(fact, audience, noticing)
                    if step.kind == "put":
                        # As in ExploreToM: even a distracted person takes the others to have seen it.
                        self._assume_known(fact, audience, audience)
                if step.kind == "put" and room:
                    self.world.learn(Fact(place, "room", room))
                if not step.visible:
                    self._unseen_states.add(step.fact)
        return noticing

    def show(self, fact: Fact, audience: Collection[str], noticing: Collection[str]) -> None:
        """Have those who notice learn the fact and take the whole audience to know it. So a peeker stays secret."""
        for person in noticing:
            self.view(person).learn(fact)
        self._assume_known(fact, noticing, audience)

    def see_into(self, person: str, container: str) -> None:
        """Have someone learn what a see-through container holds."""
        for thing, where in self.world.containers.items():
            if where == container:
                self.view(person).learn(Fact(thing, "container", container))

    def _assume_known(self, fact: Fact, thinkers: Collection[str], others: Collection[str]) -> None:
        """Have each of `thinkers` believe that each of `others` knows the fact."""
        for thinker in thinkers:
            for other in others:
                self.view(thinker, other).learn(fact)

    def _make_true(self, fact: Fact, audience: Collection[str], noticing: Collection[str]) -> None:
        """Make a fact true in the world, and show it to those who notice."""
        self.world.learn(fact)
        self.show(fact, audience, noticing)

    def _arrive(self, arrival: Fact, audience: Collection[str], noticing: Collection[str]) -> None:
        """Apply an arrival in a room.

        The entrant sees what is in the open there, and loses track of a thing that has since been put in a container
        unseen.
        """
        self._make_true(arrival, audience, noticing)
        entrant, _, room = arrival
        entrant_view = self.view(entrant) if entrant in self._people else View()
        for subject in [subject for subject, where in self.world.rooms.items() if where == room]:
            if subject not in self.world.containers:
                states = {Fact(subject, "state", state) for state in self.world.states[subject]} - self._unseen_states
                for fact in (Fact(subject, "room", room), *states):
                    entrant_view.learn(fact)
                    self._assume_known(fact, noticing, audience)
            elif subject not in entrant_view.containers and (
                subject in entrant_view.rooms or entrant_view.states[subject]
            ):
                lost = Fact(subject, "room", LOST)
                entrant_view.learn(lost)
                self._assume_known(lost, noticing, [entrant])
                self._assume_known(lost, [entrant], audience)

    def _carry(self, step: Step, origin: str | None, audience: list[str]) -> None:
        """Apply the carrying of a thing from the room `origin` to another, with those in both rooms seeing it."""
        thing, _, room = step.fact
        if container := self.world.container(thing):
            self._make_true(Fact(thing, "container", gone_from(container)), audience, audience)
        if origin:
            for subject in (thing, step.actor):
                self._make_true(Fact(subject, "room", gone_from(origin)), audience, audience)
        there = [*self.people_in(room), step.actor]
        for subject in (step.actor, thing):
            self._arrive(Fact(subject, "room", room), there, there)
