from t2v_eval.core.prompt import Event, Prompt, Shot

SMALL = {"width": 64, "height": 32, "frames": 9, "steps": 2}
EVENTS = (Event(text="A woman opens a box"), Event(text="The man leaves"))
BOX = Prompt(id="box", text="A woman opens a box", events=EVENTS[:1])
LEAVING = Prompt(id="leaving", text="The man leaves", events=EVENTS[1:])
TWO_SHOTS = Prompt(
    id="both",
    text="A woman opens a box and then the man leaves",
    short="woman opens box, man leaves",
    events=EVENTS,
    shots=(Shot(text=BOX.text, short="woman opens box", events=(0,)), Shot(text=LEAVING.text, events=(1,))),
)


def long_prompt(words):
    return BOX.model_copy(update={"id": "long", "text": " ".join(["box"] * words)})
