from t2v_eval.core.story import Dropped
from t2v_eval.staging.lint import lint
from t2v_eval.staging.stage import stage


def staged(items, mode="told"):
    """The prompts by id, and the reasons by id. Every story must stage, and pass the lint."""
    prompts, reasons = {}, {}
    for item in items:
        assert item.id not in prompts.keys() | reasons.keys()
        if isinstance(item, Dropped):
            reasons[item.id] = item.reason
        else:
            prompts[item.id] = prompt = stage(item, mode)
            assert not isinstance(prompt, Dropped), prompt
            assert lint(prompt) == [], prompt.text
    return prompts, reasons


def outline(story):
    return [beat.text or f"{beat.actor} {beat.emotion or beat.action}" for beat in story.beats]
