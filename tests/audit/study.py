"""Three models whose true scores are known, and a judge that is fooled by the worst one's polish."""

import random

from scripts.synthetic_runs import twin_stories, write_run
from t2v_eval.core import CheckResult, Finding, Instrument

SHOWN = {"good": 0.59, "fair": 0.48, "polished": 0.38}
FALSE_YES = {"good": 0.03, "fair": 0.05, "polished": 0.5}
FALSE_NO = 0.03
STORIES = twin_stories(60)
FOOLED = Instrument(judge="fooled", protocol="none@1")


def truth(model, story):
    """Every model finds the same events hard, and shows just its share of them."""
    events = [(one.id, index) for one in STORIES for index in range(3)]
    random.Random(0).shuffle(events)
    return [events.index((story, index)) < SHOWN[model] * len(events) for index in range(3)]


def said(model, story, seed=0):
    rng = random.Random(f"{model} {story} {seed}")
    return [rng.random() > FALSE_NO if shown else rng.random() < FALSE_YES[model] for shown in truth(model, story)]


def write_study(folder, verdicts=said):
    """The videos are only bytes: nothing here decodes them."""
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    for model in SHOWN:

        def video(item, model=model):
            file = folder / "videos" / f"{model}-{item.prompt.id}.mp4"
            file.write_text(file.name)
            return file

        def votes(item, model=model):
            return [CheckResult(findings=dict(enumerate(Finding(p=p) for p in verdicts(model, item.prompt.id))))]

        write_run(folder / "runs" / model, STORIES, video, votes, instrument=FOOLED)
    return [folder / "runs" / model for model in SHOWN]


def label_file(file, videos):
    """True labels of these models' videos of these stories."""
    rows = (
        f"{model},{story},{number},{'yes' if shown else 'no'}\n"
        for model, story in videos
        for number, shown in enumerate(truth(model, story), 1)
    )
    file.write_text("model,id,event,done\n" + "".join(rows))
    return file
