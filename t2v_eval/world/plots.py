"""The space that `search` explores: sequences of valid actions in one room, and the story that each one makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple

from t2v_eval.core import Source, Story, digest
from t2v_eval.errors import InputError
from t2v_eval.world.director import Director
from t2v_eval.world.social.material import Set

_PLACES = 3


class Action(NamedTuple):
    """One step of a plot. `place` is the index of a place on the set."""

    kind: Literal["enter", "leave", "move", "peeked move", "missed move", "lie"]
    actor: str
    place: int = 0
    other: str = ""  # who peeks, looks away or is lied to


Plot = tuple[Action, ...]


def moves_in(plot: Plot) -> int:
    return sum(action.kind.endswith("move") for action in plot)


@dataclass(frozen=True)
class PlotRequirements:
    """What a finished plot must have. A and B start in the room, and the thing in the first place."""

    people: int = 3
    moves: int = 2
    actions: int = 5  # at most

    def __post_init__(self) -> None:
        if not 2 <= self.people <= 4:
            raise InputError(f"--people must be 2, 3 or 4, not {self.people}.")
        if self.moves < 1:
            raise InputError(f"--moves must be 1 or more, not {self.moves}.")
        least = self.moves + self.people - 1
        if not least <= self.actions <= 15:
            raise InputError(f"--actions must be from {least} to 15 for these people and moves, not {self.actions}.")

    @property
    def names(self) -> str:
        return "ABCD"[: self.people]

    def lacks(self, plot: Plot) -> int:
        """Count the unmet goals: moves, people yet to take part, and an action that can part belief from truth."""
        involved = {"A", "B", *(name for action in plot for name in (action.actor, action.other))}
        splits_belief = any(action.kind not in ("enter", "move") for action in plot)
        return self.moves - moves_in(plot) + len(set(self.names) - involved) + (not splits_belief)

    def extend(self, plot: Plot, random: Random) -> Plot:
        """Return the plot with one more valid action, chosen at random."""
        inside, place = {"A", "B"}, 0
        for action in plot:
            if action.kind in ("enter", "leave"):
                inside ^= {action.actor}
            elif action.kind != "lie":
                place = action.place
        here, away = sorted(inside), sorted(set(self.names) - inside)
        elsewhere = [other for other in range(_PLACES) if other != place]
        pairs = [(actor, other) for actor in here for other in here if other != actor]
        options = [[Action("enter", name) for name in away], [Action("leave", name) for name in here if len(here) > 1]]
        if moves_in(plot) < self.moves:
            plain = [Action("move", actor, spot) for actor in here for spot in elsewhere]
            options += [plain, plain]
            if not any(action.kind in ("peeked move", "missed move") for action in plot):
                options.append([Action("peeked move", *move[1:3], other) for move in plain for other in away])
                options.append(
                    [Action("missed move", actor, spot, other) for actor, other in pairs for spot in elsewhere]
                )
        if plot and plot[-1].kind.endswith("move") and not any(action.kind == "lie" for action in plot):
            mover = plot[-1].actor
            options.append(
                [Action("lie", mover, spot, other) for other in here if other != mover for spot in elsewhere]
            )
        return (*plot, random.choice(random.choice([kind for kind in options if kind])))

    def complete(self, plot: Plot, random: Random) -> Plot:
        """Extend the plot at random until it meets the requirements or has the most actions allowed."""
        while self.lacks(plot) and len(plot) < self.actions:
            plot = self.extend(plot, random)
        return plot


def story_of(plot: Plot, where: Set) -> Story:
    """Play the plot on a set, and return its story.

    It ends with a search, by someone with a false belief if possible.
    """
    thing = next(iter(where.things))
    scene = Director(where.setting, ("A", "B"), {thing: where.place(0)})
    for kind, actor, place, other in plot:
        if kind == "enter":
            scene.enter(actor)
        elif kind == "leave":
            scene.leave(actor)
        elif kind == "lie":
            scene.point(actor, other, thing, where.place(place))
        else:
            peekers = [other] if kind == "peeked move" else []
            distracted = [other] if kind == "missed move" else []
            scene.move(actor, thing, where.place(place), peekers, distracted)
    seeker = _choose_seeker(scene, thing, sorted({"A", "B", *(action.actor for action in plot)}), plot)
    scene.ask_where(thing, seeker)
    if scene.tracker.world.room(seeker) is None:
        scene.enter(seeker, derived=True)
    scene.seek(seeker, thing)
    return scene.story(Source(name="search", id=f"search-{digest(plot, where.setting)[:10]}"))


def _choose_seeker(scene: Director, thing: str, names: Sequence[str], plot: Plot) -> str:
    """Choose who searches at the end: preferably someone with a false belief, and not the last mover."""
    truth = scene.tracker.world.container(thing)
    mover = next((action.actor for action in reversed(plot) if action.kind.endswith("move")), None)
    believers = {name: spot.name for name in names if (spot := scene.believed(thing, name))}
    return min(believers, key=lambda name: (believers[name] == truth, name == mover))
