"""The stories of `social-short`: two or three acts for five seconds. The opening picture carries the set-up."""

from collections.abc import Callable, Iterator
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
    setting: str
    opening: str
    act: str
    thing: str | None = None  # that B holds as the clip opens
    focus: str = ""  # the animal that acts, if B does not

    def change(self) -> one_clip.Change:
        return one_clip.Change(self.setting, "A", self.opening, _beat(self.act, self.thing), self.focus)


class Reaction(Moment):
    feeling: tuple[Emotion, ...]
    then: str | None = None


class UnseenChange(Moment):
    unaware: str
    aware: tuple[str, ...]


class Fright(Moment):
    finds: str
    missed: tuple[Emotion, ...]
    seen: tuple[Emotion, ...]


def stories() -> list[Story]:
    sets = load("sets", Set)
    plots = [
        BeliefPlot.on(where, number + lap, 0) for lap in range(_PLOTS_ON_A_SET) for number, where in enumerate(sets)
    ]
    moves = [one_clip.Move(plot.setting, "A", "B", plot.thing, plot.start, plot.end) for plot in plots]
    situations = {name: load(name, Situation) for name in ("comfort", "conflict", "masked-emotion")}
    return in_turn(
        _pairs(
            "unseen-change", "unseen-change", [partial(_change, one) for one in load("short-changes", UnseenChange)]
        ),
        _alone("reaction", [_reaction(one) for one in load("short-moments", Reaction)]),
        _pairs("false-belief", MOVED_OBJECT, [move.scene for move in moves]),
        _alone("comfort", [_comfort(one, take) for take, one in enumerate(situations["comfort"])]),
        _pairs("startle", "startle", [partial(_fright, one) for one in load("short-frights", Fright)]),
        _alone("conflict", [_conflict(one, take) for take, one in enumerate(situations["conflict"])]),
        _alone("masked-emotion", [_masked(one) for one in situations["masked-emotion"]]),
    )


def _alone(family: str, scenes: list[Scene]) -> Iterator[Unit]:
    for take, (director, opening) in enumerate(scenes, 1):
        source = Source(name=_SUITE, id=f"short-{family}-{take:03}")
        yield (with_gists(director.story(source, tags=(family,), opening=opening, seconds=one_clip.SECONDS)),)


def _pairs(family: str, tag: str, plays: list[Callable[[str, bool], one_clip.ClipScene]]) -> Iterator[Unit]:
    for take, play in enumerate(plays, 1):
        false, true = (
            play(twin.pair, twin.belief == "true").story(Source(name=_SUITE, id=name), (tag,), twin=twin)
            for name, twin in twins(f"short-{family}-{take:03}")
        )
        yield with_absences(false, true)


def _beat(text: str, thing: str | None = None, **details: Any) -> Beat:
    """A beat by whoever starts the sentence, or by no one."""
    actor = text[1] if text.startswith(("{A} ", "{B} ")) else None
    return Beat(action="handle" if thing else "act", actor=actor, thing=thing, text=text, **details)


def _change(change: UnseenChange, seed: str, favourable: bool) -> one_clip.ClipScene:
    scene, knows = change.change().scene(seed, favourable)
    act, *alternatives = change.aware if knows else (change.unaware,)
    scene.director.add(**dict(_beat(f"{{A}} {act}", inferred=True, alternatives=tuple(alternatives))))
    return scene


def _fright(fright: Fright, seed: str, favourable: bool) -> one_clip.ClipScene:
    scene, knows = fright.change().scene(seed, favourable)
    scene.director.add(**dict(_beat(fright.finds)))
    emotion, *also = fright.seen if knows else fright.missed
    scene.director.express("A", emotion, also=tuple(also))
    return scene


def _reaction(reaction: Reaction) -> Scene:
    scene = Director(reaction.setting, [name for name in "AB" if f"{{{name}}}" in reaction.opening])
    scene.add(**dict(_beat(reaction.act)))
    scene.express("A", reaction.feeling[0], also=reaction.feeling[1:])
    if reaction.then:
        scene.add(**dict(_beat(reaction.then)))
    return scene, Opening(text=reaction.opening)


def _upset(situation: Situation, actor: str, present: tuple[str, ...] = ("A", "B")) -> Director:
    scene = Director(situation.setting, present)
    scene.add("act", actor, text=situation.upset)
    return scene


def _comfort(situation: Situation, take: int) -> Scene:
    helped = take % 2 == 0
    scene = _upset(situation, "A", ("A", "B") if helped else ("A",))
    scene.express("A", situation.feeling, also=situation.also)
    if helped:
        scene.add("gesture", "B", target="A", manner=("hug", "pat")[take // 2 % 2])
    return scene, None


def _conflict(situation: Situation, take: int) -> Scene:
    scene, replies = _upset(situation, "B"), take % 2 == 0
    scene.express("A", situation.feeling, also=situation.also)
    if replies:
        scene.add("act", "A", text=situation.reply)
    return scene, None


def _masked(situation: Situation) -> Scene:
    scene = _upset(situation, "B")
    scene.express("A", "happy", inferred=False, text="{A} forces a polite smile")
    scene.express("A", situation.feeling, also=situation.also, cause=0)
    return scene, None
