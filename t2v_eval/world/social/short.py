"""The stories of `social-short`: two or three acts for five seconds. The opening picture carries the set-up."""

from collections.abc import Callable, Iterator
from functools import partial

from t2v_eval.core import Emotion, Opening, Record, Source, Story, Twin
from t2v_eval.world.director import Director
from t2v_eval.world.nouns import at, is_plural, the
from t2v_eval.world.social.beliefs import Plot
from t2v_eval.world.social.material import Set, Situation, Unit, in_turn, load, twins, with_gists
from t2v_eval.world.twins import with_absences

SECONDS = 5.0
_SUITE = "social-short"

Scene = tuple[Director, Opening | None]


class Moment(Record):
    setting: str
    opening: str
    act: str
    thing: str | None = None


class Reaction(Moment):
    feeling: tuple[Emotion, ...]
    then: str | None = None


class Unnoticed(Moment):
    busy: str
    sees: str | None = None


class Change(Unnoticed):
    unaware: str
    aware: str


class Fright(Unnoticed):
    missed: tuple[Emotion, ...]
    seen: tuple[Emotion, ...]


def stories() -> list[Story]:
    plots = [Plot.on(where, number, number) for number, where in enumerate(load("sets", Set))]
    situations = {name: load(name, Situation) for name in ("comfort", "conflict", "masked-emotion")}
    return in_turn(
        _pairs("unseen-change", [partial(_change, one) for one in load("short-changes", Change)]),
        _alone("reaction", [_reaction(one) for one in load("short-moments", Reaction)]),
        _pairs("false-belief", [partial(_moved, plot) for plot in plots]),
        _alone("comfort", [_comfort(one, take) for take, one in enumerate(situations["comfort"])]),
        _pairs("startle", [partial(_fright, one) for one in load("short-frights", Fright)]),
        _alone("conflict", [_conflict(one, take) for take, one in enumerate(situations["conflict"])]),
        _alone("masked-emotion", [_masked(one) for one in situations["masked-emotion"]]),
    )


def _story(family: str, scene: Scene, name: str, twin: Twin | None = None) -> Story:
    source = Source(name=_SUITE, id=name)
    return with_gists(scene[0].story(source, tags=(family,), opening=scene[1], seconds=SECONDS, twin=twin))


def _alone(family: str, scenes: list[Scene]) -> Iterator[Unit]:
    return ((_story(family, scene, f"short-{family}-{take:03}"),) for take, scene in enumerate(scenes, 1))


def _pairs(family: str, plays: list[Callable[[bool], Scene]]) -> Iterator[Unit]:
    for take, play in enumerate(plays, 1):
        pair = twins(f"short-{family}-{take:03}")
        yield with_absences(*(_story(family, play(one.belief == "true"), name, twin=one) for name, one in pair))


def _moved(plot: Plot, sees: bool) -> Scene:
    """B has A's thing in hand already, and hides it while A watches or does not."""
    scene = Director(plot.setting, ("A", "B"), {plot.thing: plot.start})
    scene.move("B", plot.thing, plot.end, distracted=[] if sees else ["A"])
    scene.ask(f"Does {{A}} see {{B}} put {the(plot.thing)} {at(plot.end)}?", sees)
    scene.ask_where(plot.thing, "A")
    scene.search("A", plot.thing)
    scene.beats = [
        beat.model_copy(update={"text": "{A} keeps {A:their} back to {B}"}) if beat.action == "turn_away" else beat
        for beat in scene.beats
        if beat.action != "turn_back"
    ]
    text = (
        f"{{A}} has left {the(plot.thing)} {at(plot.start)} and turned away. "
        f"{{B}} has just taken {'them' if is_plural(plot.thing) else 'it'}, and stands at {the(plot.end.name)}"
    )
    return scene, Opening(text=text, turned=("A",), holding={plot.thing: "B"}, beside={"B": plot.end})


def _begin(moment: Moment, turned: tuple[str, ...] = ()) -> Scene:
    people = [name for name in "AB" if f"{{{name}}}" in moment.opening]
    holding = {moment.thing: "B"} if moment.thing else {}
    return Director(moment.setting, people), Opening(text=moment.opening, turned=turned, holding=holding)


def _act(scene: Director, text: str, thing: str | None = None, **details: object) -> None:
    """Add a beat by whoever starts the sentence, or by no one."""
    actor = text[1] if text.startswith(("{A} ", "{B} ")) else None
    scene.add("handle" if thing else "act", actor, thing=thing, text=text, **details)


def _unnoticed(moment: Unnoticed, sees: bool) -> Scene:
    scene, opening = _begin(moment, turned=("A",))
    if sees:
        scene.add("watch", "A", text=moment.sees)
    else:
        scene.add("turn_away", "A", manner="briefly", text=moment.busy)
    _act(scene, moment.act, moment.thing)
    scene.ask(f"Is {{A}} looking when {moment.act}?", sees)
    return scene, opening


def _change(change: Change, sees: bool) -> Scene:
    scene, opening = _unnoticed(change, sees)
    _act(scene, change.aware if sees else change.unaware, inferred=True)
    return scene, opening


def _fright(fright: Fright, sees: bool) -> Scene:
    scene, opening = _unnoticed(fright, sees)
    emotion, *also = fright.seen if sees else fright.missed
    scene.express("A", emotion, also=tuple(also))
    return scene, opening


def _reaction(reaction: Reaction) -> Scene:
    scene, opening = _begin(reaction)
    _act(scene, reaction.act)
    scene.express("A", reaction.feeling[0], inferred=not reaction.then, also=reaction.feeling[1:])
    if reaction.then:
        _act(scene, reaction.then)
    return scene, opening


def _upset(situation: Situation, actor: str, present: tuple[str, ...] = ("A", "B")) -> Director:
    scene = Director(situation.setting, present)
    scene.add("act", actor, text=situation.upset)
    return scene


def _comfort(situation: Situation, take: int) -> Scene:
    helped = take % 2 == 0
    scene = _upset(situation, "A", ("A", "B") if helped else ("A",))
    scene.express("A", situation.feeling, inferred=not helped, also=situation.also)
    if helped:
        scene.add("gesture", "B", target="A", manner=("hug", "pat")[take // 2 % 2])
    return scene, None


def _conflict(situation: Situation, take: int) -> Scene:
    scene, replies = _upset(situation, "B"), take % 2 == 0
    scene.express("A", situation.feeling, inferred=not replies, also=situation.also)
    if replies:
        scene.add("act", "A", text=situation.reply)
    return scene, None


def _masked(situation: Situation) -> Scene:
    scene = _upset(situation, "B")
    scene.express("A", "happy", inferred=False, text="{A} forces a polite smile")
    scene.express("A", situation.feeling, also=situation.also, cause=0)
    return scene, None
