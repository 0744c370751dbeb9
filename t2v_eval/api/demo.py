"""A first run that needs no GPU and no key."""

from pathlib import Path

from t2v_eval.api.generate import do_generation
from t2v_eval.api.outcome import Outcome
from t2v_eval.api.score import do_scoring
from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import Beat, Character, Look, Prompt, Source, Story, Suite
from t2v_eval.engine.jobs import GenerateJob, ScorerPool
from t2v_eval.engine.shards import Shard
from t2v_eval.generators.base import GeneratorOptions
from t2v_eval.generators.catalog import create_generator
from t2v_eval.staging.stage import stage
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget

_FRAMES = 3
_DRAWING = {"width": 512, "height": 288, "fps": 6}
_LOOKS = {
    "Woman": {"gender": "woman", "skin": "light", "hair_colour": "blond", "hair_style": "long", "colour": "red"},
    "Man": {"gender": "man", "skin": "dark", "hair_colour": "black", "hair_style": "short", "colour": "blue"},
}


@checks_arguments
def demo(out: str | Path = "runs/demo") -> Outcome:
    """Draw one scene, and have the local judge hold it to the right story and to the opposite one."""
    right, wrong = (
        _doorway_prompt("right-story", leaves="Man", enters="Woman"),
        _doorway_prompt("wrong-story", "Woman", "Man"),
    )
    suite = Suite(name="demo", prompts=(right, wrong.model_copy(update={"story": right.story})))
    log.info("One drawing is held to two stories with the same people and place. Only the first is what happens in it.")
    job = GenerateJob(Path(out), create_generator("animatic", GeneratorOptions(settings=_DRAWING)), suite, (0,), None)
    scorers = ScorerPool(JudgeConfig(settings={"frames": _FRAMES}), Budget())
    scorers.of(job.run.path).judge.check()
    do_generation(job, Budget())
    return do_scoring(job.run.path, [job.run], scorers, Shard())


def _doorway_prompt(name: str, leaves: str, enters: str) -> Prompt:
    """Return the prompt of a story in which one person leaves a kitchen and the other enters it."""
    looks = {who: Look.model_validate(look | {"age": "young", "garment": "sweater"}) for who, look in _LOOKS.items()}
    story = Story(
        id=name,
        source=Source(name="demo", id=name),
        setting="kitchen",
        cast=tuple(Character(name=who, gender=look.gender, age=look.age, look=look) for who, look in looks.items()),
        beats=(Beat(action="leave", actor=leaves), Beat(action="enter", actor=enters, room="kitchen")),
        present=(leaves,),
    )
    prompt = stage(story)
    assert isinstance(prompt, Prompt)
    return prompt
