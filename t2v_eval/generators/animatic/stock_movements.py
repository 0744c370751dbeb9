"""Stock movements for beats told in free text, chosen by the verb. They suggest the act and do not show it exactly."""

import re

from t2v_eval.core import Beat
from t2v_eval.generators.animatic.artwork import find
from t2v_eval.generators.animatic.stage import AnimaticStage

_THING_IN_HAND = re.compile(
    r"\b(?:holding up|showing|wiggling|tapping|picks up) (?:the|an?) ((?:(?!and )[\w-]+ ?){1,3})"
)


def prop_from_text(beat: Beat) -> str | None:
    """Return the thing that the beat's text puts in the actor's hand, if there is a drawing of it."""
    match = _THING_IN_HAND.search(beat.text or "")
    if not match:
        return None
    thing = match[1].strip()
    return thing if find("things", thing) else None


def play_stock_movement(stage: AnimaticStage, actor: str, text: str) -> None:
    """Animate the movement that suits a verb in the text. If none does, or nothing is held, only the hands move."""
    if stage.poses[actor].holding:
        for verbs, movement in _MOVEMENTS:
            if re.search(rf"\b({verbs})\b", text):
                movement(stage, actor)
                return
    fidget_hands(stage, actor)


def fidget_hands(stage: AnimaticStage, actor: str) -> None:
    """Animate the actor's hands working in front of them, as a stand-in for any act."""
    side = stage.poses[actor].side
    for lift in (0, 18) * 3:
        other = (side * 22.0, -160.0 + lift)
        stage.pose(actor, left=other, right=other, turn=(side * 0.7, 0.6))
        stage.move_hand(actor, 62, -140 - lift)
        stage.play(0.26)


def _hold_up(stage: AnimaticStage, actor: str) -> None:
    """Animate the actor raising what they hold, to show it."""
    stage.move_hand(actor, 104, -216)
    stage.play(0.4)
    stage.play(1.1)


def _taste(stage: AnimaticStage, actor: str) -> None:
    """Animate the actor bringing what they hold to their mouth, twice."""
    for mouth in (1.0, 0.0) * 2:
        stage.move_hand(actor, 60 - 30 * mouth, -176 - 14 * mouth)
        stage.pose(actor, mouth=mouth)
        stage.play(0.4)


def _drop(stage: AnimaticStage, actor: str) -> None:
    """Animate what the actor holds falling to the floor."""
    stage.move_hand(actor, 104, -170)
    stage.play(0.4)
    stage.play(0.2)
    stage.pose(actor, fallen=1.0, turn=(stage.poses[actor].side * 0.8, 1.0))
    stage.play(0.35)
    stage.play(0.8)
    stage.drop(actor)


def _swing(stage: AnimaticStage, actor: str) -> None:
    """Animate the actor swinging what they hold up and down."""
    for x, y in ((86, -240), (116, -140)) * 3:
        stage.move_hand(actor, x, y)
        stage.play(0.26)


_MOVEMENTS = (
    ("drops|knocks|tosses|throws|flings|tips|dumps|stumbles|lets it drop|kicks", _drop),
    ("bites|eats|drinks|licks|sneezes|tastes|blasts|sips", _taste),
    ("swings|shakes|smashes|bangs|thumps|digs|dangles|waves", _swing),
    ("holds|holding|lifts|shows|picks up|pulls|thrusts|grabs|takes|swipes", _hold_up),
)
