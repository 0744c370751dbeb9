"""Stock movements for beats told in free text, chosen by the verb. They suggest the act and do not show it exactly."""

import re

from t2v_eval.core import Beat
from t2v_eval.generators.animatic.artwork import find
from t2v_eval.generators.animatic.stage import Blocking

_SHOWN = re.compile(r"\b(?:holding up|showing|wiggling|tapping|picks up) (?:the|an?) ((?:(?!and )[\w-]+ ?){1,3})")


def prop_in(beat: Beat) -> str | None:
    """A thing that the text puts in the actor's hand, if there is a drawing of it."""
    found = _SHOWN.search(beat.text or "")
    return found[1].strip() if found and find("things", found[1].strip()) else None


def act_out(stage: Blocking, actor: str, text: str) -> None:
    movement = next((move for verbs, move in _MOVEMENTS if re.search(rf"\b({verbs})\b", text)), busy_hands)
    (movement if stage.poses[actor].holding else busy_hands)(stage, actor)


def busy_hands(stage: Blocking, actor: str) -> None:
    side = stage.poses[actor].side
    for lift in (0, 18) * 3:
        other = (side * 22.0, -160.0 + lift)
        stage.pose(actor, left=other, right=other, turn=(side * 0.7, 0.6))
        stage.hand(actor, 62, -140 - lift)
        stage.play(0.26)


def _hold_up(stage: Blocking, actor: str) -> None:
    stage.hand(actor, 104, -216)
    stage.play(0.4)
    stage.play(1.1)


def _taste(stage: Blocking, actor: str) -> None:
    for mouth in (1.0, 0.0) * 2:
        stage.hand(actor, 60 - 30 * mouth, -176 - 14 * mouth)
        stage.pose(actor, mouth=mouth)
        stage.play(0.4)


def _drop(stage: Blocking, actor: str) -> None:
    stage.hand(actor, 104, -170)
    stage.play(0.4)
    stage.play(0.2)
    stage.pose(actor, fallen=1.0, turn=(stage.poses[actor].side * 0.8, 1.0))
    stage.play(0.35)
    stage.play(0.8)
    stage.drop(actor)


def _swing(stage: Blocking, actor: str) -> None:
    for x, y in ((86, -240), (116, -140)) * 3:
        stage.hand(actor, x, y)
        stage.play(0.26)


_MOVEMENTS = (
    ("drops|knocks|tosses|throws|flings|tips|dumps|stumbles|lets it drop|kicks", _drop),
    ("bites|eats|drinks|licks|sneezes|tastes|blasts|sips", _taste),
    ("swings|shakes|smashes|bangs|thumps|digs|dangles|waves", _swing),
    ("holds|holding|lifts|shows|picks up|pulls|thrusts|grabs|takes|swipes", _hold_up),
)
