import json
import shutil

import pytest

import t2v_eval
from scripts.synthetic_runs import INVENTED, invented_votes, twin_stories, write_run
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.story import Source
from t2v_eval.core.verdict import Calibration, CheckResult, Exchange, Finding
from tests.reports import studies
from tests.reports.samples import AWKWARD


@pytest.fixture(scope="session")
def sweep(tmp_path_factory, clips):
    """Two models on 24 twin stories. The weak one has no video of story 3. Tests must not change it."""
    folder = tmp_path_factory.mktemp("sweep")
    stories = twin_stories(24)
    strong = write_run(folder / "strong", stories, lambda item: clips[0], invented_votes(0.95))
    write_run(folder / "weak", stories, lambda item: item.prompt.id != "story-3" and clips[1], invented_votes(0.3))
    strong.instruments.set_calibration(
        INVENTED, "labels", Calibration(figures={"auc": (0.81, 0.7, 0.9)}, basis="168 labelled events")
    )
    return folder


@pytest.fixture(scope="session")
def social_study(tmp_path_factory, clips):
    """Two models on two suites, told and implied. On social-mini, told, they have two seeds, gaps and labels."""
    folder = tmp_path_factory.mktemp("study")
    for suite in ("social-mini", "social-short"):
        for mode in ("told", "implied"):
            prompts, name = studies.stories(suite, 24, mode), suite + " (implied)" * (mode == "implied")
            first = suite == "social-mini" and mode == "told"
            gaps = (
                {"missing": {(prompts[0].id, 1)}, "refused": {(prompts[1].id, 0), (prompts[1].id, 1)}} if first else {}
            )
            for model, skill in (("good", 0.95), ("poor", 0.4)):
                options = {"model": model, "suite": name, "seeds": (0, 1)[: 1 + first]} | (gaps if skill < 0.5 else {})
                studies.write(folder / f"{model}-{suite}-{mode}", prompts, clips[0], skill, **options)
    labels = folder / "labels.jsonl"
    rows = [
        {"id": one.id, "seed": 0, "model": model, "labels": [at % 3 != 1 for at in range(len(one.events))]}
        for one in studies.stories("social-mini", 24)[2:18]
        for model in ("good", "poor")
    ]
    labels.write_text("".join(json.dumps(row) + "\n" for row in rows))
    t2v_eval.audit(*folder.glob("*-social-mini-told"), labels=labels, at_random=True)
    return folder


@pytest.fixture(scope="session")
def awkward_runs(tmp_path_factory, clips):
    """Two runs in which every piece of text is markup, a formula or TeX."""
    folder = tmp_path_factory.mktemp("awkward")
    file = shutil.copy(clips[0], folder / "=1+1 <img src=x> #%&{x}?.mp4")
    prompts = [
        Prompt(id=text, text=text, events=[Event(text=text)], tags=[text], source=Source(name=text, id="0"))
        for text in AWKWARD
    ]

    def votes(item):
        text = item.prompt.text
        return [CheckResult(findings={0: Finding(p=1, reason=text)}, exchanges=[Exchange(sent=text, received=text)])]

    judge = INVENTED.model_copy(update={"judge": AWKWARD[0], "votes": 1, "note": " ".join(AWKWARD)})
    for number, model in enumerate(AWKWARD[1:3]):
        write_run(folder / str(number), prompts, lambda item: file, votes, model=model, suite=model, instrument=judge)
    return folder


PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox", "firefox-esr")}


@pytest.fixture(scope="module")
def browser(request):
    """The system's own, since Playwright's builds cannot play H.264. It is Chromium, unless a test asks for both."""
    playwright, name = pytest.importorskip("playwright.sync_api"), getattr(request, "param", "chromium")
    program = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if program is None:
        pytest.skip(f"{name} is not installed")
    channel = "moz-firefox" if name == "firefox" else None  # driven through WebDriver BiDi
    with playwright.sync_playwright() as started:
        yield getattr(started, name).launch(executable_path=program, channel=channel)


@pytest.fixture
def page(browser):
    """A page on which a script error fails the test."""
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []
