"""How each action is played: `play_enter` for "enter", and so on."""

from t2v_eval.core import Beat
from t2v_eval.generators.animatic.gestures import GESTURES
from t2v_eval.generators.animatic.scene import DOOR_X, HEAD_Y, WALL_Y, Framing
from t2v_eval.generators.animatic.stage import CARRYING, DOORWAY_SIZE, WITHIN_REACH, Blocking
from t2v_eval.generators.animatic.stock_movements import act_out, busy_hands

ELSEWHERE = "hallway"  # where someone who is in no room takes a call


class Actions(Blocking):
    def play_enter(self, beat: Beat, actor: str) -> None:
        self.room = beat.room or self.room
        if beat.thing:
            self.hold(actor, beat.thing)
        self.stand_outside(actor)
        self.play(0)
        self.door = 1.0
        self.play(0.4)
        self.play(0.2)
        self.pose(actor, outside=False)
        self.relax(actor)
        self.walk(actor, self.free_spot(actor), y=0.0, size=self.sizes[actor])
        self.door = 0.0

    def play_leave(self, beat: Beat, actor: str) -> None:
        if beat.thing:
            self._fetch(actor, beat.thing)
        self.door = 1.0
        self.walk(actor, DOOR_X + 50)
        self.pose(actor, back=True)
        self.walk(actor, DOOR_X + 4, y=WALL_Y, size=self.sizes[actor] * DOORWAY_SIZE)
        self.pose(actor, outside=True)
        self.hands(actor, 40, -110)
        self.play(0.2)
        self.door = 0.0
        self.play(0.4)
        del self.rooms[actor]

    def play_move(self, beat: Beat, actor: str) -> None:
        if not beat.thing:
            return busy_hands(self, actor)
        self._fetch(actor, beat.thing)
        if beat.place:
            self.go_to(actor, beat.place)
            self.open(beat.place)
            self.hand(actor, 100, -190)
            self.play(0.3)
            self.reach(actor, beat.place)
            self.play(0.4)
            self.lay(beat.thing, beat.place)
            self.play(0.5)
            self.opened = None
        return None

    def play_search(self, beat: Beat, actor: str) -> None:
        if beat.place is None:
            for x in (-1.0, 1.0, -1.0, 1.0):
                self.pose(actor, turn=(x, 0.5), head=(x * 12, 4.0))
                self.play(0.4)
            return
        there = self.things.get(beat.thing or "") == (self.room, beat.place)
        found = beat.thing if (there if beat.found is None else beat.found) else None
        if found:
            self.lay(found, beat.place)
        elif there and beat.thing:
            self.remove(beat.thing)
        self.go_to(actor, beat.place)
        self.close_in(self.poses[actor].x, self.plan.place_x(beat.place.name))
        self.reach(actor, beat.place)
        self.play(0.3)
        self.open(beat.place)
        self.hand(actor, 72, -150)
        self.pose(actor, head=(30.0, 16.0))
        self.play(0.3)
        self.play(0.3 if self.hurries else 0.6)
        if found:
            if not self.hurries:
                self.reach(actor, beat.place)
                self.play(0.2)
            self.hold(actor, found)
            self.hand(actor, 100, -215)
            self.pose(actor, head=(0.0, 0.0), turn=(1.0, 0.0))
        else:
            self.hands(actor, 88, -160)
            self.pose(actor, head=(8.0, 6.0))
        self.play(0.3)
        self.play(0.5)
        if found and not self.hurries:
            self.reach(actor, beat.place)
            self.play(0.25)
            self.lay(found, beat.place)
        self.opened = None

    def play_give(self, beat: Beat, actor: str) -> None:
        thing, target = beat.thing or "parcel", beat.target
        self._fetch(actor, thing)
        if target:
            self.approach(actor, target, 175)
            self.close_in(self.poses[actor].x, self.poses[target].x)
            self.pose(target, back=False)
            self.face(target, self.poses[actor].x)
            self.hand(target, 92, -150)
        self.hand(actor, 82, -150)
        self.play(0.4)
        self.play(0.5)
        if target:
            self.hold(target, thing)
            self.play(0.3)

    def play_handle(self, beat: Beat, actor: str) -> None:
        before = self.things.get(beat.thing or "")
        if self.hurries and before:
            self.go_to(actor, before[1])
            self.reach(actor, before[1])
            self.play(0.4)
            self.play(0.5)
            return
        if beat.thing:
            self._fetch(actor, beat.thing)
        elif beat.place:
            self.go_to(actor, beat.place)
        if beat.target:
            self.face(actor, self.poses[beat.target].x)
            self.face(beat.target, self.poses[actor].x)
        self.close_in(self.poses[actor].x, self.poses[beat.target or actor].x)
        act_out(self, actor, beat.text or "")
        if beat.thing in self.poses[actor].holding and before and before[0] == self.room and not beat.target:
            self.open(before[1])
            self.reach(actor, before[1])
            self.play(0.3)
            self.lay(beat.thing or "", before[1])
            self.opened = None

    play_act = play_handle

    def play_turn_away(self, beat: Beat, actor: str) -> None:
        self.pose(actor, turn=(-1.0, 0.0))
        self.play(0.3)
        self.pose(actor, back=True)
        self.play(0.8)

    def play_turn_back(self, beat: Beat, actor: str) -> None:
        self.pose(actor, back=True, turn=(-1.0, 0.0))
        self.play(0.4)
        self.pose(actor, back=False, turn=(0.0, 0.0))
        self.play(0.6)

    def play_talk(self, beat: Beat, actor: str) -> None:
        manner, target = beat.manner or "aloud", beat.target
        others = [
            name for name in self.here if name != actor and not self.poses[name].back and not self.poses[name].outside
        ]
        if manner == "phone":
            self._phone(actor, speaking=True)
            if target:
                self.relax(actor)
                self.room = self.rooms.get(target, ELSEWHERE)
                self.put(target)
                self._phone(target, speaking=False)
            return
        listeners = [target] if target else others
        if target and manner == "whisper":
            self.approach(actor, target, 128)
        elif target and abs(self.poses[target].x - self.poses[actor].x) > 330:
            self.approach(actor, target, 170)
        if listeners:
            self.face(actor, self.poses[listeners[0]].x)
        for name in listeners:
            self.face(name, self.poses[actor].x)
        if manner == "whisper":
            self.pose(actor, head=(self.poses[actor].side * 20.0, 4.0))
            self.hand(actor, 58, -222)
        else:
            self.close_in(*(self.poses[name].x for name in [actor, *others, *listeners]))
            self.hand(actor, *((100, -196) if self.poses[actor].holding else (80, -150)))
        self._speak(actor, manner)

    def _phone(self, name: str, speaking: bool) -> None:
        self.pose(name, phone=True)
        self.hand(name, 62, -222)
        self.play(0)
        if speaking:
            self._speak(name, "phone")
        else:
            self.play(0.9)

    def _speak(self, actor: str, manner: str) -> None:
        for mouth in (1.0, 0.1, 0.8, 0.2, 1.0, 0.3, 0.9, 0.0):
            self.pose(actor, speech=manner, mouth=mouth * (0.5 if manner == "whisper" else 1))
            self.play(0.19)

    def play_gesture(self, beat: Beat, actor: str) -> None:
        if beat.place:
            self.go_to(actor, beat.place)
        xs = [self.poses[actor].x]
        if beat.target:
            xs.append(self.poses[beat.target].x)
            self.face(beat.target, xs[0])
        if beat.place:
            xs.append(self.plan.place_x(beat.place.name))
        if len(xs) > 1:
            self.face(actor, xs[-1])
        self.close_in(*xs)
        if beat.manner in GESTURES:
            GESTURES[beat.manner](self, actor, beat.target if beat.target != actor else None)
        else:
            busy_hands(self, actor)

    def play_express(self, beat: Beat, actor: str) -> None:
        pose = self.poses[actor]
        self.alone, self.framing = actor, Framing(pose.x, 215 * pose.size, (HEAD_Y + 16) * pose.size)
        self.relax(actor)
        self.hands(actor, 58, -90)
        self.pose(actor, emotion=beat.emotion or "neutral")
        self.play(0)
        gaze = {"down": (0.0, 1.0), "away": (-1.0, 0.1)}.get(beat.manner or "", (0.0, 0.0))
        self.pose(actor, turn=gaze, head=(0.0, 6.0 if beat.emotion == "sad" else -3.0))
        self.play(0.4)
        self.play(1.6)
        self.relax(actor)

    def _fetch(self, actor: str, thing: str) -> None:
        room, place = self.things.get(thing, (None, None))
        if place and room == self.room:
            x = self.plan.place_x(place.name)
            if self.hurries and abs(self.poses[actor].x - x) < WITHIN_REACH:
                self.face(actor, x)
            else:
                self.go_to(actor, place)
            self.open(place)
            self.reach(actor, place)
            self.play(0.3 if self.hurries else 0.4)
            self.play(0.2)
        elif thing in self.poses[actor].holding:
            return
        self.hold(actor, thing)
        self.hand(actor, 96, -195)
        self.play(0.4)
        self.opened = None
        self.relax(actor)
        self.hand(actor, *CARRYING)
