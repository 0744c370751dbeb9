from t2v_eval.core.story import Dropped
from t2v_eval.staging.lint import lint
from t2v_eval.staging.stage import stage


def staged(items, mode="told"):
    """The prompts by id, and the reasons by id. Every story must stage, and pass the lint unless it is left out."""
    prompts, reasons = {}, {}
    for item in items:
        assert item.id not in prompts.keys() | reasons.keys()
        if isinstance(item, Dropped):
            reasons[item.id] = item.reason
        else:
            prompts[item.id] = prompt = stage(item, mode)
            assert not isinstance(prompt, Dropped), prompt
            assert prompt.left_out or lint(prompt) == [], prompt.text
    return prompts, reasons


def outline(story):
    return ["not " * beat.absent + (beat.text or f"{beat.actor} {beat.emotion or beat.action}") for beat in story.beats]


def assert_twins_exclude_each_other(prompts):
    """Every default twin has its other half, with the same cast, and the one who knows must not end as the other."""
    pairs = {}
    for prompt in prompts:
        if prompt.twin and not prompt.left_out:
            pairs.setdefault(prompt.twin.pair, {})[prompt.twin.belief] = prompt
    for pair in pairs.values():
        assert pair["true"].story.cast == pair["false"].story.cast
        assert pair["true"].events[-1].absent
    return len(pairs)
