"""The movements of each gesture. The actor already faces whoever or whatever it is meant for."""

from collections.abc import Callable

from t2v_eval.generators.animatic.stage import AnimaticStage

Movement = Callable[[AnimaticStage, str, str | None], None]


def _point(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor pointing straight ahead."""
    stage.pose(actor, pointing=True)
    stage.move_hand(actor, 100, -176)
    stage.play(0.3)
    stage.play(1.1)


def _nod(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor nodding three times."""
    for tilt in (1.0, -0.5) * 3:
        stage.pose(actor, head=(0.0, 12 * tilt), turn=(stage.poses[actor].side * 0.4, tilt))
        stage.play(0.26)


def _shake_head(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor shaking their head three times."""
    for turn in (1.0, -1.0) * 3:
        stage.pose(actor, head=(9 * turn, 0.0), turn=(turn, 0.0))
        stage.play(0.26)


def _wave(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor waving a raised hand."""
    for x in (78, 112) * 3:
        stage.move_hand(actor, x, -262)
        stage.play(0.26)


def _shrug(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor shrugging, with both hands spread."""
    stage.move_both_hands(actor, 98, -190)
    stage.pose(actor, head=(6.0, 14.0), turn=(0.0, -0.4))
    stage.play(0.35)
    stage.play(1.0)


def _cross_arms(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor crossing their arms."""
    stage.pose(actor, left=(32.0, -150.0), right=(-32.0, -140.0))
    stage.play(0.35)
    stage.play(1.1)


def _hug(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor hugging the target and stepping back, or crossing their arms if there is no target."""
    if target is None:
        _cross_arms(stage, actor, None)
        return
    start_x = stage.poses[actor].x
    stage.approach(actor, target, 100)
    side = stage.poses[actor].side
    for name, direction, height in ((actor, side, -166.0), (target, -side, -132.0)):
        near, far = (direction * 118.0, height), (direction * 62.0, height + 16)
        left, right = (near, far) if direction < 0 else (far, near)
        stage.pose(name, left=left, right=right, turn=(direction * 0.7, 0.0))
    stage.play(0.35)
    stage.play(1.2)
    stage.relax(target)
    stage.relax(actor)
    stage.pose(actor, x=stage.poses[target].x - side * min(140.0, abs(stage.poses[target].x - start_x)))


def _pat(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor walking up to the target and patting their shoulder."""
    if target:
        stage.approach(actor, target, 130)
    shoulder = -186 * stage.poses[target or actor].size / stage.poses[actor].size
    for lift in (0, 20, 0, 20, 0, 0):
        stage.move_hand(actor, 94 / stage.poses[actor].size, shoulder - lift)
        stage.play(0.25)


def _step_back(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor recoiling, with raised hands."""
    pose = stage.poses[actor]
    stage.move_both_hands(actor, 44, -176)
    stage.pose(actor, x=pose.x - pose.side * 70, stride=pose.stride + 2, head=(pose.side * -10.0, 0.0))
    stage.play(0.9)
    stage.play(0.5)


def _clap(stage: AnimaticStage, actor: str, target: str | None) -> None:
    """Animate the actor clapping four times."""
    for apart in (46, 9) * 4:
        stage.move_both_hands(actor, apart, -164)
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
