import json

import pytest

from t2v_eval.checks.written.complete_list import read_flags
from t2v_eval.checks.written.findings import read_findings
from t2v_eval.core.verdict import Finding


def test_every_published_transcript_gives_its_recorded_list(shared_data):
    agreed = failed = 0
    for file in sorted((shared_data / "storyeval" / "results").glob("*_final.json")):
        for entry in json.loads(file.read_text(encoding="utf-8")).values():
            for vote in (entry[name] for name in entry if name.startswith("output")):
                if vote["completion_list"]:
                    assert list(read_flags(vote["scoring_output"], len(entry["event_list"]))) == vote["completion_list"]
                    agreed += 1
                else:
                    with pytest.raises(ValueError, match="has no"):
                        read_flags(vote["scoring_output"], len(entry["event_list"]))
                    failed += 1
    assert (agreed, failed) == (4945, 131)


@pytest.mark.parametrize(
    "reply",
    [
        "[COMPLETE_LIST]: 1, 0",
        "So we have **[COMPLETE_LIST]:** 1,0.\n\n1. The first is done",
        "`[COMPLETE_LIST]: 1, 0`. Both were judged.",
        "**[COMPLETE_LIST]**: [1, 0]",
        "[COMPLETE\\_LIST]:\n**1**, **0**",
        "[COMPLETE_LIST]: 1 (seen in frame 10), 0 (no)",
        "[COMPLETE_LIST]: 0, 0\nOn second thought: [COMPLETE_LIST]: 1, 0",
    ],
)
def test_flags_are_read_through_decoration(reply):
    assert read_flags(reply, 2) == (1, 0)


@pytest.mark.parametrize(
    "tail",
    [
        "",
        "1",
        "1, 0, 1",
        "1, 0, 2",
        "1, 2",
        "1, 0.5",
        "1, 0, 0.5",
        "10",
        "1, 01",
        "1, 0/1",
        "1, 0 or 1",
        "1, 0 1",
        "1, 0, N/A",
    ],
)
def test_anything_but_a_flag_for_each_event_is_unparsable(tail):
    with pytest.raises(ValueError, match=r"COMPLETE_LIST|flags"):
        read_flags(f"[COMPLETE_LIST]: 1, 1 was a draft. [COMPLETE_LIST]: {tail}", 2)


def one(**fields):
    return json.dumps({"event_1": {"reason": "A {box}", "shown": True, "start": 1, "end": 2} | fields})


@pytest.mark.parametrize(
    ("reply", "p", "span"),
    [
        (one(), 1, (1, 2)),
        (f"Draft: {one(shown=False)}\n```json\n{one()}\n```\nDone.", 1, (1, 2)),
        (one(shown="no"), 0, (None, None)),
        (one(end=4.2), 1, (1, 4)),
        (one(end=16), 1, (1, 4)),
        (one(start="0:01.5", end=None), 1, (1.5, None)),
        (one(start=9, end=16), 1, (None, None)),
        (one(start=3), 1, (None, None)),
        (one(start=float("nan")), 1, (None, None)),
        (one(start="soon"), 1, (None, None)),
    ],
)
def test_findings_keep_only_a_span_that_the_video_has(reply, p, span):
    assert read_findings(reply, 1, 4.0) == (Finding(p=p, start=span[0], end=span[1], reason="A {box}"),)


@pytest.mark.parametrize(
    "reply",
    [
        "Yes.",
        one()[:-1],
        one() + one()[:-1],
        one(shown=None),
        one(shown="partly"),
        '{"event_1": true}',
        '{"event_2": {"shown": true}}',
        '{"event_1": {"shown": true}, "event_2": {"shown": true}}',
        '{"event_1": {"shown": true}, "event_1": {"shown": false}}',
    ],
)
def test_findings_need_a_clear_verdict_on_each_event(reply):
    with pytest.raises(ValueError, match=r"JSON|event_1"):
        read_findings(reply, 1, 4.0)
