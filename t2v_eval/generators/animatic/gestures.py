"""The movements of each gesture. The actor already faces whoever or whatever it is meant for."""

from collections.abc import Callable

from t2v_eval.generators.animatic.stage import Blocking

Movement = Callable[[Blocking, str, str | None], None]


def _point(stage: Blocking, actor: str, target: str | None) -> None:
    stage.pose(actor, pointing=True)
    stage.hand(actor, 100, -176)
    stage.play(0.3)
    stage.play(1.1)


def _nod(stage: Blocking, actor: str, target: str | None) -> None:
    for tilt in (1.0, -0.5) * 3:
        stage.pose(actor, head=(0.0, 12 * tilt), turn=(stage.poses[actor].side * 0.4, tilt))
        stage.play(0.26)


def _shake_head(stage: Blocking, actor: str, target: str | None) -> None:
    for turn in (1.0, -1.0) * 3:
        stage.pose(actor, head=(9 * turn, 0.0), turn=(turn, 0.0))
        stage.play(0.26)


def _wave(stage: Blocking, actor: str, target: str | None) -> None:
    for x in (78, 112) * 3:
        stage.hand(actor, x, -262)
        stage.play(0.26)


def _shrug(stage: Blocking, actor: str, target: str | None) -> None:
    stage.hands(actor, 98, -190)
    stage.pose(actor, head=(6.0, 14.0), turn=(0.0, -0.4))
    stage.play(0.35)
    stage.play(1.0)


def _cross_arms(stage: Blocking, actor: str, target: str | None) -> None:
    stage.pose(actor, left=(32.0, -150.0), right=(-32.0, -140.0))
    stage.play(0.35)
    stage.play(1.1)


def _hug(stage: Blocking, actor: str, target: str | None) -> None:
    if target is None:
        return _cross_arms(stage, actor, None)
    start = stage.poses[actor].x
    stage.approach(actor, target, 100)
    side = stage.poses[actor].side
    for name, way, height in ((actor, side, -166.0), (target, -side, -132.0)):
        near, far = (way * 118.0, height), (way * 62.0, height + 16)
        stage.pose(name, left=near if way < 0 else far, right=far if way < 0 else near, turn=(way * 0.7, 0.0))
    stage.play(0.35)
    stage.play(1.2)
    stage.relax(target)
    stage.relax(actor)
    stage.pose(actor, x=stage.poses[target].x - side * min(140.0, abs(stage.poses[target].x - start)))
    return None


def _pat(stage: Blocking, actor: str, target: str | None) -> None:
    if target:
        stage.approach(actor, target, 130)
    shoulder = -186 * stage.poses[target or actor].size / stage.poses[actor].size
    for lift in (0, 20, 0, 20, 0, 0):
        stage.hand(actor, 94 / stage.poses[actor].size, shoulder - lift)
        stage.play(0.25)


def _step_back(stage: Blocking, actor: str, target: str | None) -> None:
    pose = stage.poses[actor]
    stage.hands(actor, 44, -176)
    stage.pose(actor, x=pose.x - pose.side * 70, stride=pose.stride + 2, head=(pose.side * -10.0, 0.0))
    stage.play(0.9)
    stage.play(0.5)


def _clap(stage: Blocking, actor: str, target: str | None) -> None:
    for apart in (46, 9) * 4:
        stage.hands(actor, apart, -164)
        stage.play(0.2)


GESTURES: dict[str, Movement] = {
    "point": _point,
    "nod": _nod,
    "shake_head": _shake_head,
    "wave": _wave,
    "shrug": _shrug,
    "cross_arms": _cross_arms,
    "hug": _hug,
    "pat": _pat,
    "step_back": _step_back,
    "clap": _clap,
}
