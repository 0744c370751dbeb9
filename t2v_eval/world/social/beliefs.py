"""Twin stories about who knows what. Each is played twice, with A seeing the key beat or not; the rest is derived."""

from typing import NamedTuple

from t2v_eval.core import Beat, Place
from t2v_eval.english.nouns import at, the
from t2v_eval.world.director import Director, Stake
from t2v_eval.world.social.material import NewsScene, Set
from t2v_eval.world.tracker import Fact, Step


class BeliefPlot(NamedTuple):
    """One choice of thing, places and chore on a set."""

    setting: str
    thing: str
    stake: Stake
    start: Place
    end: Place
    chore: str
    take: int  # picks among a family's ways of telling it

    @classmethod
    def on(cls, where: Set, number: int, take: int) -> "BeliefPlot":
        """Return the plot on this set whose thing, places and chore are picked by `number`."""
        thing, stake = list(where.things.items())[number % len(where.things)]
        start, end = where.place(number), where.place(number + 1 + number // 4 % 3)
        return cls(where.setting, thing, stake, start, end, f"{{A}} {where.chores[number % len(where.chores)]}", take)


def false_belief(plot: BeliefPlot, sees: bool) -> Director:
    """Build a scene in which A's thing is moved, in A's sight or while A is out, busy or looking elsewhere."""
    way = ("out", "busy", "glance", "busy")[plot.take % 4]
    if way == "glance":
        scene = Director(plot.setting, ("A", "B"))
        scene.move("A", plot.thing, plot.start, watched=False)
        witnesses = scene.move("B", plot.thing, plot.end, distracted=[] if sees else ["A"])
    else:
        scene = Director(plot.setting, ("A", "B"), {plot.thing: plot.start})
        witnesses = scene.move("B", plot.thing, plot.end) if sees else []
        if way == "out":
            scene.leave("A")
        else:
            scene.turn_away("A", plot.chore)
        if not sees:
            witnesses = scene.move("B", plot.thing, plot.end)
        if way == "out":
            scene.enter("A")
        else:
            scene.turn_back("A")
    _ask_what_a_knows(scene, plot, witnesses)
    scene.seek("A", plot.thing, None if way == "out" else plot.stake)
    return scene


def peeking(plot: BeliefPlot, sees: bool) -> Director:
    """Build a scene in which B hides a thing while A is outside. A peeks if `sees`, and then searches."""
    scene = Director(plot.setting, ("A", "B"), {plot.thing: plot.start})
    scene.leave("A")
    witnesses = scene.move("B", plot.thing, plot.end, peekers=["A"] if sees else [], text=_hiding_text(plot))
    scene.enter("A")
    _ask_what_a_knows(scene, plot, witnesses)
    if plot.take % 3:
        scene.seek("A", plot.thing)
    else:
        scene.search("A", plot.thing)
    return scene


def second_order(plot: BeliefPlot, sees: bool) -> Director:
    """Build a scene in which A always sees the move, and B knows that only if `sees`.

    So B is calm, or surprised, when A goes straight to the thing.
    """
    scene = Director(plot.setting, ("A", "B"), {plot.thing: plot.start})
    if sees:
        scene.move("B", plot.thing, plot.end)
    scene.leave("A")
    if not sees:
        scene.move("B", plot.thing, plot.end, peekers=["A"])
    scene.enter("A")
    scene.ask(f"While moving {the(plot.thing)}, does {{B}} see that {{A}} is watching?", sees)
    scene.ask_where(plot.thing, "A")
    scene.ask_where(plot.thing, "B", "A")
    scene.search("A", plot.thing)
    as_expected = scene.believed(plot.thing, "B", "A") == scene.believed(plot.thing, "A")
    scene.express("B", "neutral" if as_expected else "surprise")
    return scene


def deception(plot: BeliefPlot, sees: bool) -> Director:
    """Build a scene in which B hides a thing and points to the wrong place. A falls for it, unless A saw."""
    peekers = ["A"] if sees else []
    if plot.take % 2:
        scene = Director(plot.setting, ("B",))
        witnesses = scene.move("B", plot.thing, plot.end, peekers=peekers, text=_hiding_text(plot))
        scene.enter("A")
    else:
        scene = Director(plot.setting, ("A", "B"))
        witnesses = scene.move("B", plot.thing, plot.end, peekers=peekers, distracted=[] if sees else ["A"])
    lies = (
        f"{{B}} [shows {{A}} two empty hands and ]points at {the(plot.start.name)}",
        f"{{B}} [greets {{A}} and ]points[ innocently] at {the(plot.start.name)}",
        f"{{B}} [beckons to {{A}} and ]points at {the(plot.start.name)}[ instead]",
        f"{{B}} [nods to {{A}} and ]points towards {the(plot.start.name)}[ instead]",
    )
    scene.point("B", "A", plot.thing, plot.start, text=lies[plot.take % 4])
    _ask_what_a_knows(scene, plot, witnesses)
    scene.ask(f"Does {{B}} point to the place that really holds {the(plot.thing)}?", False, kind="deception")
    if scene.search("A", plot.thing):
        scene.express("A", "angry")  # the lie is found out
    else:
        scene.express("A", "surprise", also=("angry",))
    return scene


def missed_conversation(talk: NewsScene, on_phone: bool, hears: bool) -> Director:
    """Build a scene in which B tells C some news, with A there or not. A then reacts to what comes of it."""
    scene = Director(talk.setting, ("A", "B", "C"))

    def share() -> None:
        beat = Beat(action="talk", actor="B", target="C", manner="aloud", text=talk.news)
        scene.play(Step("tell", "B", Fact("news", "topic")), beat, watchers=["A"] if hears else [])

    if hears:
        share()
    takes_a_call = "{A} [answers {A:their} phone and wanders off with it|wanders off with {A:their} phone]"
    scene.leave("A", text=takes_a_call if on_phone else None)
    if not hears:
        share()
    scene.enter("A")
    knows = "news" in scene.tracker.view("A").topics
    scene.ask("Is {A} there when {B} talks to {C}?", knows)
    scene.add(**dict(talk.sequel))
    scene.express("A", talk.heard if knows else talk.missed, also=() if knows else talk.also)
    return scene


def _hiding_text(plot: BeliefPlot) -> str | None:
    """Return this take's wording of B hiding the thing, or None for the stock wording."""
    ways = ("[glances around and ]hides {} {}", None, "quickly stashes {} {}", "[tiptoes over and ]hides {} {}")
    way = ways[plot.take // 2 % len(ways)]
    return way and f"{{B}} {way.format(the(plot.thing), at(plot.end))}"


def _ask_what_a_knows(scene: Director, plot: BeliefPlot, witnesses: list[str]) -> None:
    """Add the questions whether A saw the move, and where A believes that the thing is."""
    scene.ask(f"Does {{A}} see {{B}} put {the(plot.thing)} {at(plot.end)}?", "A" in witnesses)
    scene.ask_where(plot.thing, "A")
