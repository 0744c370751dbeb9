"""A model whose prompts are rewritten may get credit for a language model's inference."""

import numpy as np

import t2v_eval
from t2v_eval.runs.folder import Run


def plain(prompt, seed):
    return [np.full((32, 32, 3), 30 * step, np.uint8) for step in range(8)]


def rewriting(prompt, seed):
    return {"video": plain(prompt, seed), "rewritten_prompt": f"{prompt} She opens the basket."}


def scored(bench, mode):
    for model in (plain, rewriting):
        t2v_eval.generate(model, mode=mode, limit=2, out=model.__name__)
        bench.score(model.__name__)
    return "plain", "rewriting"


def test_a_rewritten_prompt_is_recorded_and_ranked_apart_in_implied_tables(bench):
    runs = scored(bench, "implied")
    run = Run.open(bench.folder / "rewriting")
    assert run.videos.get(run.items[0].key).clips[0].rewritten.endswith("She opens the basket.")
    table = t2v_eval.report(*runs).render()
    assert table.count("judged by") == 2 and "may be rewritten" in " ".join(table.split())
    comparison = t2v_eval.compare(*runs)
    assert not comparison.differences[0].may_decide
    assert any("rewriter may have drawn" in warning for warning in comparison.warnings)


def test_told_runs_share_a_table(bench):
    assert t2v_eval.report(*scored(bench, "told")).render().count("judged by") == 1
