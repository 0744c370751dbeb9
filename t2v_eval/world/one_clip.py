"""Twin stories for one clip of 5 s. The opening picture carries the set-up, so the clip has only the act that someone
sees or misses, and what they do next.
"""

from typing import Any, NamedTuple

from t2v_eval.core import Beat, Opening, Place, Source, Story
from t2v_eval.english.nouns import at, head, is_bin, short_name, the, words
from t2v_eval.world.controls import BYSTANDER, Control
from t2v_eval.world.director import Director, ref
from t2v_eval.world.tracker import Fact, Step

SECONDS = 5.0
_MAY_BE_GLASS = words("box jar container case bin chest crate bucket")


class ClipScene(NamedTuple):
    """A scene for one clip: its beats, its opening picture, and the control by which its twins differ."""

    director: Director
    opening: Opening
    control: Control

    def story(self, source: Source, tags: tuple[str, ...], **details: Any) -> Story:
        """Return the scene as a one-clip story, tagged with its control."""
        tags = (*tags, self.control.tag)
        return self.director.story(source, tags=tags, opening=self.opening, seconds=SECONDS, **details)


class Move(NamedTuple):
    """A thing is moved, and its owner goes to get it."""

    setting: str
    owner: str
    mover: str
    thing: str
    start: Place
    end: Place

    def scene(self, seed: str, favourable: bool) -> ClipScene:
        """Build the scene of the move and the owner's search. If `favourable`, the owner learns of the move."""
        owner, mover, thing, start, end = self.owner, self.mover, self.thing, self.start, self.end
        control = Control.chosen(seed, self.setting, bystander=True, glass=self._may_be_glass())
        if control.kind == "glass":
            end = Place(name=short_name(end.name))  # without the material that the source gives it
        text = (
            f"{ref(owner)} has just put {the(thing)} {at(start)}. "
            f"{ref(mover)} stands between {the(start.name)} and {the(end.name)}"
        )
        glass = (end.name,) if control.kind == "glass" and favourable else ()
        if control.kind == "glass":
            sides = "clear glass sides, so anyone sees at a glance" if glass else "solid sides, so nobody can see"
            text += f". {the(end.name)} has {sides} what is in it"
        director = Director(self.setting, _cast(control, mover, owner), {thing: start})
        attention = control.attention(owner, ref(mover), favourable)
        witnesses = director.move(mover, thing, end, watched=False, attention=attention)
        for container in glass:
            director.tracker.see_into(owner, container)
        director.ask(f"Does {ref(owner)} see {ref(mover)} put {the(thing)} {at(end)}?", owner in witnesses)
        director.ask_where(thing, owner)
        director.search(owner, thing)
        opening = Opening(text=_with_bystander(text, control), beside={mover: end}, glass=glass)
        return ClipScene(director, opening, control)

    def _may_be_glass(self) -> bool:
        """Return whether the destination could be see-through: a box or the like, of another kind than the start."""
        if self.end.preposition != "in" or is_bin(self.end) or head(self.end.name) == head(self.start.name):
            return False
        return head(self.end.name) in _MAY_BE_GLASS


class Change(NamedTuple):
    """Someone or something changes a thing. The caller adds what `person` then does, by whether they know."""

    setting: str
    person: str
    opening: str
    act: Beat
    focus: str = ""  # what makes the change, if no person does

    def scene(
        self, seed: str, favourable: bool, props: dict[str, Place | None] | None = None
    ) -> tuple[ClipScene, bool]:
        """Build the scene up to the change, and return it with whether the person knows of the change."""
        control, actor = Control.chosen(seed, self.setting, bystander=True), self.act.actor
        director = Director(self.setting, _cast(control, *filter(None, [actor, self.person])), props or {})
        cause = actor or self.focus
        director.tracker.apply(Step("enter", cause, Fact(cause, "room", self.setting)))
        step = Step("change", cause, Fact("thing", "state", "changed"))
        attention = control.attention(self.person, ref(actor) if actor else self.focus, favourable)
        director.play(step, self.act, attention=attention)
        knows = "changed" in director.tracker.view(self.person).states["thing"]
        director.ask(f"Does {ref(self.person)} see it when {self.act.gist or self.act.text}?", knows)
        holding = {self.act.thing: actor} if self.act.thing and actor and not props else {}
        opening = Opening(text=_with_bystander(self.opening, control), holding=holding)
        return ClipScene(director, opening, control), knows


def _cast(control: Control, *people: str) -> tuple[str, ...]:
    """Return the people, followed by the bystander if the control needs one."""
    return (*people, BYSTANDER) if control.has_bystander else people


def _with_bystander(opening: str, control: Control) -> str:
    return f"{opening}. {ref(BYSTANDER)} stands nearby" if control.has_bystander else opening
