"""Animates each action of a story: `play_enter` for "enter", and so on."""

from t2v_eval.core import Beat
from t2v_eval.generators.animatic.gestures import GESTURES
from t2v_eval.generators.animatic.scene import DOOR_X, HEAD_Y, WALL_Y, Framing
from t2v_eval.generators.animatic.stage import CARRYING, DOORWAY_SIZE, WITHIN_REACH, AnimaticStage
from t2v_eval.generators.animatic.stock_movements import fidget_hands, play_stock_movement

ELSEWHERE = "hallway"  # where someone who is in no room takes a call


class Actions(AnimaticStage):
    """A stage with a `play_ACTION` method for each action. Each records the keyframes of one beat."""

    def play_enter(self, beat: Beat, actor: str) -> None:
        """Animate the door opening, and the actor walking in to a free spot with the beat's thing, if any."""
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
        self.walk(actor, self.free_x(actor), y=0.0, size=self.sizes[actor])
        self.door = 0.0

    def play_leave(self, beat: Beat, actor: str) -> None:
        """Animate the actor picking up the beat's thing, if any, and walking out through the door."""
        if beat.thing:
            self._fetch(actor, beat.thing)
        self.door = 1.0
        self.walk(actor, DOOR_X + 50)
        self.pose(actor, back=True)
        self.walk(actor, DOOR_X + 4, y=WALL_Y, size=self.sizes[actor] * DOORWAY_SIZE)
        self.pose(actor, outside=True)
        self.move_both_hands(actor, 40, -110)
        self.play(0.2)
        self.door = 0.0
        self.play(0.4)
        del self.rooms[actor]

    def play_move(self, beat: Beat, actor: str) -> None:
        """Animate the actor picking up a thing and putting it in the beat's place.

        Without a thing, only the hands move.
        """
        if not beat.thing:
            fidget_hands(self, actor)
            return
        self._fetch(actor, beat.thing)
        if beat.place:
            self.go_to(actor, beat.place)
            self.open(beat.place)
            self.move_hand(actor, 100, -190)
            self.play(0.3)
            self.reach(actor, beat.place)
            self.play(0.4)
            self.lay_down(beat.thing, beat.place)
            self.play(0.5)
            self.opened = None

    def play_search(self, beat: Beat, actor: str) -> None:
        """Animate the actor opening a place and lifting out the thing, or spreading empty hands if it is not there.

        Without a place, the actor only looks around.
        """
        if beat.place is None:
            for x in (-1.0, 1.0, -1.0, 1.0):
                self.pose(actor, turn=(x, 0.5), head=(x * 12, 4.0))
                self.play(0.4)
            return
        is_there = self.things.get(beat.thing or "") == (self.room, beat.place)
        succeeds = is_there if beat.found is None else beat.found  # the story's word overrides the stage's state
        discovered_thing = beat.thing if succeeds else None
        if discovered_thing:
            self.lay_down(discovered_thing, beat.place)
        elif is_there and beat.thing:
            self.remove(beat.thing)
        self.go_to(actor, beat.place)
        self.zoom_in(self.poses[actor].x, self.plan.place_x(beat.place.name))
        self.reach(actor, beat.place)
        self.play(0.3)
        self.open(beat.place)
        self.move_hand(actor, 72, -150)
        self.pose(actor, head=(30.0, 16.0))
        self.play(0.3)
        self.play(0.3 if self.is_hurried else 0.6)
        if discovered_thing:
            if not self.is_hurried:
                self.reach(actor, beat.place)
                self.play(0.2)
            self.hold(actor, discovered_thing)
            self.move_hand(actor, 100, -215)
            self.pose(actor, head=(0.0, 0.0), turn=(1.0, 0.0))
        else:
            self.move_both_hands(actor, 88, -160)
            self.pose(actor, head=(8.0, 6.0))
        self.play(0.3)
        self.play(0.5)
        if discovered_thing and not self.is_hurried:
            self.reach(actor, beat.place)
            self.play(0.25)
            self.lay_down(discovered_thing, beat.place)
        self.opened = None

    def play_give(self, beat: Beat, actor: str) -> None:
        """Animate the actor picking up a thing, walking to the target and handing it over."""
        thing, target = beat.thing or "parcel", beat.target
        self._fetch(actor, thing)
        if target:
            self.approach(actor, target, 175)
            self.zoom_in(self.poses[actor].x, self.poses[target].x)
            self.pose(target, back=False)
            self.face(target, self.poses[actor].x)
            self.move_hand(target, 92, -150)
        self.move_hand(actor, 82, -150)
        self.play(0.4)
        self.play(0.5)
        if target:
            self.hold(target, thing)
            self.play(0.3)

    def play_handle(self, beat: Beat, actor: str) -> None:
        """Animate a free-text act with a stock movement. A thing taken from this room is put back afterwards.

        In a hurried story, the actor only reaches for the thing where it lies.
        """
        thing_room, thing_place = self.things.get(beat.thing or "", (None, None))
        if self.is_hurried and thing_place:
            self.go_to(actor, thing_place)
            self.reach(actor, thing_place)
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
        self.zoom_in(self.poses[actor].x, self.poses[beat.target or actor].x)
        play_stock_movement(self, actor, beat.text or "")
        if beat.thing in self.poses[actor].holding and thing_place and thing_room == self.room and not beat.target:
            self.open(thing_place)
            self.reach(actor, thing_place)
            self.play(0.3)
            self.lay_down(beat.thing or "", thing_place)
            self.opened = None

    play_act = play_handle

    def play_turn_away(self, beat: Beat, actor: str) -> None:
        """Animate the actor turning their back to the camera."""
        self.pose(actor, turn=(-1.0, 0.0))
        self.play(0.3)
        self.pose(actor, back=True)
        self.play(0.8)

    def play_turn_back(self, beat: Beat, actor: str) -> None:
        """Animate the actor turning to face the camera again."""
        self.pose(actor, back=True, turn=(-1.0, 0.0))
        self.play(0.4)
        self.pose(actor, back=False, turn=(0.0, 0.0))
        self.play(0.6)

    def play_talk(self, beat: Beat, actor: str) -> None:
        """Animate the actor speaking aloud, whispering or phoning, to the target or to everyone who can hear."""
        manner, target = beat.manner or "aloud", beat.target
        others = [
            name
            for name in self.people_in_room
            if name != actor and not self.poses[name].back and not self.poses[name].outside
        ]
        if manner == "phone":
            self._phone(actor, speaking=True)
            if target:
                self.relax(actor)
                self.room = self.rooms.get(target, ELSEWHERE)
                self.place_in_room(target)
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
            self.move_hand(actor, 58, -222)
        else:
            self.zoom_in(*(self.poses[name].x for name in [actor, *others, *listeners]))
            self.move_hand(actor, *((100, -196) if self.poses[actor].holding else (80, -150)))
        self._speak(actor, manner)

    def _phone(self, name: str, speaking: bool) -> None:
        """Animate a person holding a phone to their ear, speaking or listening."""
        self.pose(name, phone=True)
        self.move_hand(name, 62, -222)
        self.play(0)
        if speaking:
            self._speak(name, "phone")
        else:
            self.play(0.9)

    def _speak(self, actor: str, manner: str) -> None:
        """Animate the actor's mouth opening and closing, with a speech bubble."""
        for mouth in (1.0, 0.1, 0.8, 0.2, 1.0, 0.3, 0.9, 0.0):
            self.pose(actor, speech=manner, mouth=mouth * (0.5 if manner == "whisper" else 1))
            self.play(0.19)

    def play_gesture(self, beat: Beat, actor: str) -> None:
        """Animate the gesture that the beat's manner names, towards its target or place."""
        if beat.place:
            self.go_to(actor, beat.place)
        x_positions = [self.poses[actor].x]
        if beat.target:
            x_positions.append(self.poses[beat.target].x)
            self.face(beat.target, x_positions[0])
        if beat.place:
            x_positions.append(self.plan.place_x(beat.place.name))
        if len(x_positions) > 1:
            self.face(actor, x_positions[-1])
        self.zoom_in(*x_positions)
        if beat.manner in GESTURES:
            GESTURES[beat.manner](self, actor, beat.target if beat.target != actor else None)
        else:
            fidget_hands(self, actor)

    def play_express(self, beat: Beat, actor: str) -> None:
        """Cut to a close-up of the actor's face, and hold the beat's emotion for two seconds."""
        pose = self.poses[actor]
        self.alone, self.framing = actor, Framing(pose.x, 215 * pose.size, (HEAD_Y + 16) * pose.size)
        self.relax(actor)
        self.move_both_hands(actor, 58, -90)
        self.pose(actor, emotion=beat.emotion or "neutral")
        self.play(0)
        gaze = {"down": (0.0, 1.0), "away": (-1.0, 0.1)}.get(beat.manner or "", (0.0, 0.0))
        self.pose(actor, turn=gaze, head=(0.0, 6.0 if beat.emotion == "sad" else -3.0))
        self.play(0.4)
        self.play(1.6)
        self.relax(actor)

    def _fetch(self, actor: str, thing: str) -> None:
        """Animate the actor taking a thing in hand, walking to it first if it lies in this room."""
        room, place = self.things.get(thing, (None, None))
        if place and room == self.room:
            x = self.plan.place_x(place.name)
            if self.is_hurried and abs(self.poses[actor].x - x) < WITHIN_REACH:
                self.face(actor, x)
            else:
                self.go_to(actor, place)
            self.open(place)
            self.reach(actor, place)
            self.play(0.3 if self.is_hurried else 0.4)
            self.play(0.2)
        elif thing in self.poses[actor].holding:
            return
        self.hold(actor, thing)
        self.move_hand(actor, 96, -195)
        self.play(0.4)
        self.opened = None
        self.relax(actor)
        self.move_hand(actor, *CARRYING)
