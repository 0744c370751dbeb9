import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from t2v_eval.core.prompt import Event, Prompt, Suite
from t2v_eval.errors import Stopped
from t2v_eval.judges.base import JudgeOptions
from t2v_eval.judges.catalog import create_judge
from t2v_eval.staging.llm import refine, says_the_same
from t2v_eval.staging.writer import Writer
from t2v_eval.suites.given import story_of_text
from t2v_eval.suites.load import load_suite
from tests.hostedjudge.fake_judge import FakeJudge, completion, question

PROSE = "Hoping for a treat, a girl opens a tin. It is empty, and she looks sad."
OPENS = {"quote": "a girl opens a tin", "text": "A girl opens a tin", "actor": "the girl"}
LOOKS = {"quote": "she looks sad", "text": "The girl looks sad", "actor": "the girl", "emotion": "sad"}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A chat-completions server on loopback, whose `reply` is given the JSON that it was sent."""
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-secret")
    state = SimpleNamespace(asked=[], status=200, reply=None)

    def answer(request):
        state.asked.append(json.loads(question(request).rpartition("\n")[2]))
        return replace(completion(f"```json\n{json.dumps(state.reply(state.asked[-1]))}\n```"), status=state.status)

    with FakeJudge(answer=answer) as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
        client = Writer(create_judge("openai:writer", JudgeOptions()))
        state.refine = lambda *prompts: refine(Suite(name="s", prompts=prompts), client).prompts
        yield state


@pytest.fixture(scope="module")
def twins():
    prompts = load_suite("social-mini").prompts
    pair = next(prompt.twin.pair for prompt in prompts if prompt.twin)
    return [prompt for prompt in prompts if prompt.twin and prompt.twin.pair == pair]


def test_rewording_is_cached_and_twins_keep_their_common_sentences(server, twins):
    server.reply = lambda sent: {"sentences": [f"Take {len(server.asked)}: {text}" for text in sent["sentences"]]}
    first, second = server.refine(*twins)
    assert first.text.startswith("Take 1: ")
    assert second.text.startswith("Take 1: ")
    assert "Take 2: " in second.text
    assert (first.events, first.tags[-1]) == (twins[0].events, "llm_wording")
    assert server.refine(*twins) == (first, second)
    assert len(server.asked) == 2


@pytest.mark.parametrize("spoil", [lambda texts: texts[1:], lambda texts: ["A dog barks."] * len(texts), lambda _: 7])
def test_a_reply_that_fails_the_check_changes_nothing(server, twins, spoil):
    server.reply = lambda sent: {"sentences": spoil(sent["sentences"])}
    assert server.refine(twins[0]) == (twins[0],)


@pytest.mark.parametrize(
    ("rewrite", "passes"),
    [
        ("Quickly, the man in red lifts the key from the drawer and slips it into the tin while she looks on.", True),
        ("The man in red takes the key out of the tin and puts it in the drawer while she watches.", False),
        ("The man in blue takes the key out of the drawer and puts it in the tin while she watches.", False),
        ("The woman in red takes the key out of the drawer and puts it in the tin while he watches.", False),
        ("The man in red takes the key out of the drawer and puts it in the tin.", False),
        ("The man in red takes the key out of the drawer and puts it in the tin while she watches sadly.", False),
        ("The man in red takes the key out of the drawer and puts it in the tin while she never watches.", False),
        ("The man in red takes the key out of the drawer and puts it in the tin while she watches, knowing.", False),
    ],
)
def test_the_check_tells_a_paraphrase_from_another_event(twins, rewrite, passes):
    original = "The man in red takes the key out of the drawer and puts it in the tin while she watches."
    story = twins[0].story.model_copy(update={"props": dict.fromkeys(("key", "drawer", "tin"))})
    prompt = Prompt(id="p", text=original, events=(Event(text=original),), story=story)
    assert says_the_same(original, rewrite, prompt) is passes


@pytest.mark.parametrize(
    ("events", "passes"),
    [
        ([OPENS, LOOKS], True),
        ([LOOKS, OPENS], False),
        ([OPENS, LOOKS | {"emotion": "angry"}], False),
        ([OPENS | {"quote": "a girl eats a cake"}], False),
        ([OPENS | {"text": "A girl opens a red door with a key"}], False),
        ([OPENS, OPENS, LOOKS], False),
        ([OPENS | {"text": "A girl"}], False),
        ([OPENS | {"text": "The camera opens a tin"}], False),
        ([], False),
    ],
)
def test_extracted_events_must_be_in_the_prose(server, events, passes):
    server.reply = lambda sent: {"events": events}
    prompt = story_of_text(PROSE, "p", "story")
    (refined,) = server.refine(prompt)
    if passes:
        assert [(event.text, event.emotion) for event in refined.events] == [
            (OPENS["text"], None),
            (LOOKS["text"], "sad"),
        ]
    else:
        assert refined == prompt
    assert refined.text == PROSE


def test_a_prompt_with_listed_events_is_not_sent(server):
    prompt = Prompt(id="p", text=PROSE, events=(Event(text="A girl opens a tin"),))
    assert (server.refine(prompt), server.asked) == ((prompt,), [])


@pytest.mark.parametrize("status", [401, 404])
def test_a_failing_server_stops_the_pass_without_showing_the_key(server, twins, status):
    server.status, server.reply = status, lambda sent: "sk-test-secret"
    with pytest.raises(Stopped, match=f"HTTP {status}") as stop:
        server.refine(*twins)
    assert "secret" not in str(stop.value)
