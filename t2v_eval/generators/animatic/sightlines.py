"""Poses someone as their sightline has them, with the mirror, screen or book that goes with it."""

from t2v_eval.core import Sightline
from t2v_eval.generators.animatic.scene import DOOR_X
from t2v_eval.generators.animatic.stage import AnimaticStage

ON_THE_WALL = ("window", "television", "mirror", "painting", "clock", "flock of birds")
BOOK = "open book"


def set_up_sightline(stage: AnimaticStage, person: str, sightline: Sightline) -> None:
    """Pose a person to face the act or look away from it, and add the sightline's decoy, screen and other people."""
    if sightline.outside:
        stage.stand_outside(person)
        stage.pose(person, x=DOOR_X + 20)
        stage.door = 0.9
    else:
        stage.place_in_room(person)
    x = stage.poses[person].x
    if sightline.decoy in ON_THE_WALL:
        stage.fixtures[stage.room][str(sightline.decoy)] = x - 40
    if sightline.screen:
        side = 1 if sightline.screen == "ahead" else -1
        stage.fixtures[stage.room] |= {"screen": x + 112 * side, "stool": x - 112 * side}
    if sightline.other_watcher:
        if sightline.faces_act:
            watcher, reader = person, sightline.other_watcher
        else:
            watcher, reader = sightline.other_watcher, person
        _pose_watching(stage, watcher)
        _pose_reading(stage, reader)
    elif sightline.faces_act:
        _pose_watching(stage, person)
    else:
        stage.onlookers.append(person)
        stage.looking_away.append(person)
        stage.pose(person, back=True)
    if sightline.pointer:
        _pose_pointing(stage, sightline.pointer, at_the_act=sightline.faces_act)


def _pose_watching(stage: AnimaticStage, name: str) -> None:
    """Make a person an onlooker who faces the act."""
    stage.onlookers.append(name)
    stage.pose(name, back=False, turn=(1.0, 0.0))


def _pose_reading(stage: AnimaticStage, name: str) -> None:
    """Make a person an onlooker who looks down at a book, and so misses the act."""
    stage.onlookers.append(name)
    stage.looking_away.append(name)
    stage.hold(name, BOOK)
    stage.pose(name, side=-1, turn=(-0.6, 1.0), head=(-8.0, 12.0))
    stage.move_hand(name, 34, -140)


def _pose_pointing(stage: AnimaticStage, name: str, at_the_act: bool) -> None:
    """Make a person an onlooker who points at the act, or up and away from it."""
    stage.onlookers.append(name)
    stage.looking_away.append(name)
    stage.pose(name, pointing=True, side=1, turn=(1.0, 0.0 if at_the_act else -1.0))
    stage.move_hand(name, *((96, -206) if at_the_act else (66, -268)))
