"""Poses someone as their sightline has them, with the mirror, screen or book that goes with it."""

from t2v_eval.core import Sightline
from t2v_eval.generators.animatic.scene import DOOR_X
from t2v_eval.generators.animatic.stage import Blocking

ON_THE_WALL = ("window", "television", "mirror", "painting", "clock", "flock of birds")
BOOK = "open book"


def take_up(stage: Blocking, person: str, sightline: Sightline) -> None:
    if sightline.outside:
        stage.stand_outside(person)
        stage.pose(person, x=DOOR_X + 20)
        stage.door = 0.9
    else:
        stage.put(person)
    x = stage.poses[person].x
    if sightline.decoy in ON_THE_WALL:
        stage.fixtures[stage.room][str(sightline.decoy)] = x - 40
    if sightline.screen:
        side = 1 if sightline.screen == "ahead" else -1
        stage.fixtures[stage.room] |= {"screen": x + 112 * side, "stool": x - 112 * side}
    if sightline.other_watcher:
        watcher, reader = (
            (person, sightline.other_watcher) if sightline.faces_act else (sightline.other_watcher, person)
        )
        _watch(stage, watcher)
        _read(stage, reader)
    elif sightline.faces_act:
        _watch(stage, person)
    else:
        stage.onlookers.append(person)
        stage.averted.append(person)
        stage.pose(person, back=True)
    if sightline.pointer:
        _point(stage, sightline.pointer, at_the_act=sightline.faces_act)


def _watch(stage: Blocking, name: str) -> None:
    stage.onlookers.append(name)
    stage.pose(name, back=False, turn=(1.0, 0.0))


def _read(stage: Blocking, name: str) -> None:
    stage.onlookers.append(name)
    stage.averted.append(name)
    stage.hold(name, BOOK)
    stage.pose(name, side=-1, turn=(-0.6, 1.0), head=(-8.0, 12.0))
    stage.hand(name, 34, -140)


def _point(stage: Blocking, name: str, at_the_act: bool) -> None:
    stage.onlookers.append(name)
    stage.averted.append(name)
    stage.pose(name, pointing=True, side=1, turn=(1.0, 0.0 if at_the_act else -1.0))
    stage.hand(name, *((96, -206) if at_the_act else (66, -268)))
