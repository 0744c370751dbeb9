"""The stories of `social-short`: two or three acts for five seconds. The opening picture carries the set-up."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from t2v_eval.core import Beat, Emotion, Opening, Record, Source, Story
from t2v_eval.world import one_clip
from t2v_eval.world.controls import with_absences
from t2v_eval.world.director import Director
from t2v_eval.world.social.beliefs import BeliefPlot
from t2v_eval.world.social.material import MOVED_OBJECT, Set, Situation, Unit, in_turn, load, twins, with_gists

_SUITE = "social-short"
_PLOTS_ON_A_SET = 2

Scene = tuple[Director, Opening | None]


class Moment(Record):
    """A row of a short-*.yaml file: a setting, an opening picture and one act."""

    setting: str
    opening: str
    act: str
    thing: str | None = None  # that B holds as the clip opens
    focus: str = ""  # the animal that acts, if B does not

    def change(self) -> one_clip.Change:
        return one_clip.Change(self.setting, "A", self.opening, _beat(self.act, self.thing), self.focus)


class Reaction(Moment):
    """An act, the feeling with which A reacts, and what may happen next."""

    feeling: tuple[Emotion, ...]
    then: str | None = None


class UnseenChange(Moment):
    """A change, and what A does next if unaware of it, or aware of it."""

    unaware: str
    aware: tuple[str, ...]


class Fright(Moment):
    """A change that A then finds, and A's feeling if they missed it, or saw it."""

    finds: str
    missed: tuple[Emotion, ...]
    seen: tuple[Emotion, ...]


def stories() -> list[Story]:
    """Return the stories of `social-short`, with the families interleaved."""
    sets = load("sets", Set)
    plots = [
        BeliefPlot.on(where, number + lap, 0) for lap in range(_PLOTS_ON_A_SET) for number, where in enumerate(sets)
    ]
    moves = [one_clip.Move(plot.setting, "A", "B", plot.thing, plot.start, plot.end) for plot in plots]
    situations = {name: load(name, Situation) for name in ("comfort", "conflict", "masked-emotion")}
    changes = [partial(_unseen_change_scene, change) for change in load("short-changes", UnseenChange)]
    frights = [partial(_fright_scene, fright) for fright in load("short-frights", Fright)]
    return in_turn(
        _twin_pairs("unseen-change", "unseen-change", changes),
        _single_stories("reaction", [_reaction_scene(reaction) for reaction in load("short-moments", Reaction)]),
        _twin_pairs("false-belief", MOVED_OBJECT, [move.scene for move in moves]),
        _single_stories(
            "comfort", [_comfort_scene(situation, take) for take, situation in enumerate(situations["comfort"])]
        ),
        _twin_pairs("startle", "startle", frights),
        _single_stories(
            "conflict", [_conflict_scene(situation, take) for take, situation in enumerate(situations["conflict"])]
        ),
        _single_stories(
            "masked-emotion", [_masked_emotion_scene(situation) for situation in situations["masked-emotion"]]
        ),
    )


def _single_stories(family: str, scenes: list[Scene]) -> Iterator[Unit]:
    """Yield each scene as a numbered story without a twin."""
    for take, (director, opening) in enumerate(scenes, 1):
        source = Source(name=_SUITE, id=f"short-{family}-{take:03}")
        yield (with_gists(director.story(source, tags=(family,), opening=opening, seconds=one_clip.SECONDS)),)


def _twin_pairs(family: str, tag: str, plays: Sequence[Callable[[str, bool], one_clip.ClipScene]]) -> Iterator[Unit]:
    """Play each scene with a false and with a true belief, and yield the two stories as numbered twins."""
    for take, play in enumerate(plays, 1):
        false, true = (
            play(twin.pair, twin.belief == "true").story(Source(name=_SUITE, id=name), (tag,), twin=twin)
            for name, twin in twins(f"short-{family}-{take:03}")
        )
        yield with_absences(false, true)


def _beat(text: str, thing: str | None = None, **details: Any) -> Beat:
    """Return a beat with this text. Its actor is the person who starts the sentence, if there is one."""
    actor = text[1] if text.startswith(("{A} ", "{B} ")) else None
    return Beat(action="handle" if thing else "act", actor=actor, thing=thing, text=text, **details)


def _unseen_change_scene(change: UnseenChange, seed: str, favourable: bool) -> one_clip.ClipScene:
    """Build a scene in which A sees a change or misses it, and acts accordingly."""
    scene, knows = change.change().scene(seed, favourable)
    act, *alternatives = change.aware if knows else (change.unaware,)
    scene.director.add(**dict(_beat(f"{{A}} {act}", inferred=True, alternatives=tuple(alternatives))))
    return scene


def _fright_scene(fright: Fright, seed: str, favourable: bool) -> one_clip.ClipScene:
    """Build a scene in which A sees a change or misses it, then finds it and reacts."""
    scene, knows = fright.change().scene(seed, favourable)
    scene.director.add(**dict(_beat(fright.finds)))
    emotion, *also = fright.seen if knows else fright.missed
    scene.director.express("A", emotion, also=tuple(also))
    return scene


def _reaction_scene(reaction: Reaction) -> Scene:
    """Build a scene of one act and A's facial reaction to it."""
    scene = Director(reaction.setting, [name for name in "AB" if f"{{{name}}}" in reaction.opening])
    scene.add(**dict(_beat(reaction.act)))
    scene.express("A", reaction.feeling[0], also=reaction.feeling[1:])
    if reaction.then:
        scene.add(**dict(_beat(reaction.then)))
    return scene, Opening(text=reaction.opening)


def _start_with_upset(situation: Situation, actor: str, present: tuple[str, ...] = ("A", "B")) -> Director:
    """Start a scene with the act that upsets A, done by `actor`."""
    scene = Director(situation.setting, present)
    scene.add("act", actor, text=situation.upset)
    return scene


def _comfort_scene(situation: Situation, take: int) -> Scene:
    """Build a scene in which A is upset. In every other take, B hugs or pats them."""
    helped = take % 2 == 0
    scene = _start_with_upset(situation, "A", ("A", "B") if helped else ("A",))
    scene.express("A", situation.feeling, also=situation.also)
    if helped:
        scene.add("gesture", "B", target="A", manner=("hug", "pat")[take // 2 % 2])
    return scene, None


def _conflict_scene(situation: Situation, take: int) -> Scene:
    """Build a scene in which B upsets A. In every other take, A hits back."""
    scene, replies = _start_with_upset(situation, "B"), take % 2 == 0
    scene.express("A", situation.feeling, also=situation.also)
    if replies:
        scene.add("act", "A", text=situation.reply)
    return scene, None


def _masked_emotion_scene(situation: Situation) -> Scene:
    """Build a scene in which B upsets A, who forces a smile before the true feeling shows."""
    scene = _start_with_upset(situation, "B")
    scene.express("A", "happy", inferred=False, text="{A} forces a polite smile")
    scene.express("A", situation.feeling, also=situation.also, cause=0)
    return scene, None
