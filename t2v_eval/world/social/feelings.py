"""Stories about a feeling: eased, provoked or hidden. Each situation is played to three different ends."""

from t2v_eval.core import EMOTIONS, Emotion, Question
from t2v_eval.world.director import Director
from t2v_eval.world.social.material import Situation

ENDINGS = 3
_CALMS_DOWN = "{A} [calms down, {A:their} face relaxed and neutral|keeps a neutral face]"
_FORCED_SMILES = (
    "{A} forces a polite smile[ and nods]",
    "{A} puts on a bright smile[ and gives a thumbs-up]",
    "{A} manages a stiff smile",
)


def comfort(situation: Situation, ending: int, take: int) -> Director:
    """Build a scene in which A is upset and B comforts them. `ending` picks how, and `take` varies the gesture."""
    scene = _start_with_upset(situation, "A")
    if ending == 0:
        scene.express("A", situation.feeling, also=situation.also, inferred=False)
        scene.add("give", "B", target="A", thing=situation.gift, text=situation.help)
        scene.express("A", "happy")
    elif ending == 1:
        calms_down = situation.feeling == "fear"
        scene.express("A", situation.feeling, also=situation.also, inferred=not calms_down)
        scene.add("gesture", "B", target="A", manner=("hug", "pat")[take % 2])
        if calms_down:
            scene.express("A", "neutral", text=_CALMS_DOWN)
    else:
        scene = _start_with_upset(situation, "A", alone=True)
        scene.express(
            "A", situation.feeling, also=situation.also, manner="down" if situation.feeling == "sad" else None
        )
        scene.enter("B")
        scene.add("give", "B", target="A", thing=situation.gift, text=situation.help)
        scene.add("gesture", "A", target="B", manner="hug")
    _ask_who(scene, "Who is upset?", "A")
    return scene


def conflict(situation: Situation, ending: int, take: int) -> Director:
    """Build a scene in which B upsets A. By `ending`, A hits back, B offers a gift, or nobody makes amends."""
    scene = _start_with_upset(situation, "B")
    scene.express("A", situation.feeling, also=situation.also, inferred=not (ending == 1 and take % 2))
    if ending == 0:
        scene.add("handle", "A", target="B", text=situation.reply)
        if take % 4 < 2:
            scene.express("B", ("angry", "surprise")[take % 4], inferred=False)
    elif ending == 1:
        scene.add(
            "give", "B", target="A", thing=situation.gift, text=f"{{B}} sheepishly offers {{A}} the {situation.gift}"
        )
        if take % 2:
            scene.add("gesture", "A", manner=("shake_head", "cross_arms")[take // 2 % 2])
            scene.express("B", "sad")
        else:
            scene.express("A", "neutral", inferred=False, text=_CALMS_DOWN)
    elif take % 2:
        scene.add("gesture", "B", manner="shrug")
        scene.leave("A", text="{A} storms off" if situation.feeling == "angry" else "{A} hurries away")
    _ask_who(scene, "Who starts the trouble?", "B")
    return scene


def masked_emotion(situation: Situation, ending: int, take: int) -> Director:
    """Build a scene in which A smiles for B but feels otherwise.

    The true feeling shows when B cannot see it, or slips out and B responds.
    """
    scene = _start_with_upset(situation, "B")
    scene.express("A", "happy", inferred=False, text=_FORCED_SMILES[(take + ending) % len(_FORCED_SMILES)])
    if ending == 0:
        scene.leave("B")
        scene.express("A", situation.feeling, also=situation.also, cause=0)
    elif ending == 1:
        scene.turn_away("B")
        scene.express("A", situation.feeling, also=situation.also, cause=0)
    else:
        scene.express("A", situation.feeling, also=situation.also, cause=0, manner=("down", "away")[take % 2])
        scene.add("gesture", "B", target="A", manner="hug" if situation.feeling == "sad" else "pat")
    feelings: tuple[Emotion, ...] = ("happy", "sad", "angry", "fear", "disgust")
    scene.questions.append(
        Question(
            text="Behind the smile, how does {A} really feel?",
            answer=EMOTIONS[situation.feeling].adjective,
            options=tuple(EMOTIONS[feeling].adjective for feeling in feelings),
            kind="feeling",
        )
    )
    scene.ask("Is {B} looking when {A} stops smiling?", ending == 2)
    return scene


def _start_with_upset(situation: Situation, actor: str, alone: bool = False) -> Director:
    """Start a scene with the act that upsets A, done by `actor`."""
    scene = Director(situation.setting, ("A",) if alone else ("A", "B"))
    target = "A" if actor == "B" else None
    if situation.thing:
        scene.add("handle", actor, target=target, thing=situation.thing, text=situation.upset)
    else:
        scene.add("give", actor, target=target, thing=situation.gift, text=situation.upset)
    return scene


def _ask_who(scene: Director, text: str, name: str) -> None:
    """Add a question whose options are A and B, and whose answer is `name`."""
    scene.questions.append(Question(text=text, answer=f"{{{name}}}", options=("{A}", "{B}"), kind="role"))
