"""The people benchmark, and what its result changes in reports."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import t2v_eval
from t2v_eval.audits.people import clips
from t2v_eval.errors import InputError
from t2v_eval.utils.files import sha256
from t2v_eval.video.writer import write_video
from tests.hostedjudge.fake_judge import FakeJudge, completion, images_of, make_videos, question
from tests.localjudge.conftest import tiny_folder  # noqa: F401
from tests.loopback import Loopback, Response

SETTINGS = {"face_detector": "cascade", "face_blur_test": False}
CLIPS = 6


class Publishers(Loopback):
    def __init__(self, files):
        self.files = files

    def respond(self, request):
        return Response(self.files[request.path]) if request.path in self.files else Response(b"", 404)


def looking(request):
    """Says yes if the ball ends far to the right of where it starts."""
    first, last = (np.asarray(image.convert("L")).mean(axis=0).argmax() for image in images_of(request)[::15])
    return completion(json.dumps({"event_1": {"shown": bool(last > first + 55)}}))


def agreeing(request):
    count = question(request).count('"event_')
    return completion(json.dumps({f"event_{number + 1}": {"shown": True} for number in range(count)}))


@pytest.fixture
def people(tmp_path, monkeypatch):
    """A benchmark of rolling balls, whose publisher has withdrawn one clip and changed another."""
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "people").mkdir()
    labels, pairs, files = [], [], {}
    for number in range(CLIPS):
        frames = [Image.new("RGB", (128, 72), (10 * number, 0, 60)) for _ in range(40)]
        for step, frame in enumerate(frames):
            frame.paste("white", (10 + 2 * step, 30, 22 + 2 * step, 42))
        write_video(path := folder / f"p{number}.mp4", frames, 8)
        source = {"repo": "lab/page", "commit": "abc", "path": f"our clips/{number}.mp4", "sha256": sha256(path)}
        files[f"/lab/page/abc/our%20clips/{number}.mp4"] = path.read_bytes()
        labels.append({"file": path.name, "group": path.stem, "source": source})
        copy = {"copy": "reversed"} if number % 2 else {"copy": "cut", "keep": [0, 2.0]}
        pairs.append({"file": path.name, "group": path.stem, "event": "A ball rolls far to the right"} | copy)
    for name, rows in (("labels", labels), ("pairs", pairs)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    del files["/lab/page/abc/our%20clips/0.mp4"]
    files["/lab/page/abc/our%20clips/1.mp4"] = files["/lab/page/abc/our%20clips/2.mp4"]
    with Publishers(files) as publishers:
        monkeypatch.setattr(clips, "SHIPPED", folder)
        monkeypatch.setattr(clips, "PUBLISHERS", publishers.url.removesuffix("/v1"))
        yield folder, publishers


def options(server):
    return {"judge": "openai:m", "base_url": server.url, "judge_settings": SETTINGS, "yes": True}


def test_it_runs_on_downloads_counts_what_is_gone_and_pays_once(people):
    with FakeJudge(answer=looking) as server:
        (plan,) = t2v_eval.audit(benchmark="people", dry_run=True, **options(server)).plans
        assert (plan.videos, server.requests) == (8, [])
        audit = t2v_eval.audit(benchmark="people", **options(server))
        assert t2v_eval.audit(benchmark="people", **options(server)) == audit
    assert len(server.requests) == 8
    assert sum("/3.mp4" in request.path for request in people[1].requests) == 1
    figures = audit.measurements[0].figures
    assert (figures["balanced_accuracy"].value, figures["never_looking"].value) == (1, 0.5)
    assert figures["balanced_accuracy"].low < 0.8
    assert all(words in audit.render() for words in ("model-labelled", "passes", "2 of the 6 clips could not be had"))


def two_runs(folder, score):
    """Two models' runs, of which the first lacks all motion."""
    suite = make_videos(folder / "moving", 12)
    make_videos(folder / "frozen", 12, frames=1)
    for name in ("frozen", "moving"):
        score(folder / name, suite=suite, out=folder / "runs" / name, model=name)
    return folder / "runs"


def test_a_judge_that_fails_is_quoted_and_names_no_winner_wherever_the_run_goes(people, tmp_path, cli):
    with FakeJudge(answer=agreeing) as server:
        runs = two_runs(tmp_path, lambda *given, **more: t2v_eval.score(*given, **more, **options(server)))
        assert t2v_eval.compare(runs).to_dict()["pairs"][0]["winner"] == "moving"
        assert "\\textbf" in t2v_eval.report(runs).render("latex")
        judge = ["--judge", "openai:m", "--base-url", server.url, "-y"]
        judge += ["--judge-set", "face_detector=cascade", "--judge-set", "face_blur_test=false"]
        assert "fails" in cli("audit", "--benchmark", f"people:{people[0]}", *judge).stdout
        cli("score", runs, *judge)
    shutil.rmtree(tmp_path / "cache")
    report = t2v_eval.report(runs)
    (pair,) = t2v_eval.compare(runs).to_dict()["pairs"]
    assert (pair["winner"], pair["tie"], pair["value"]) == (None, False, 1)
    assert [row["rank"] for row in report.to_dict()["leaderboards"][0]["ranking"]] == [None, None]
    assert report.to_dict()["runs"][0]["benchmark"]["pairs"]["value"] == 0.5
    for format in ("table", "latex", "html", "methods"):
        text = " ".join(report.render(format).split())
        assert "on 6 pairs of clips" in text and "has failed the people benchmark" in text
        assert not any(words in text for words in ("\\textbf{100", "moving is better", "Tie: "))


def test_a_small_judge_names_no_winner_until_labels_correct_it(tmp_path, tiny_folder):  # noqa: F811
    judge = {"judge": f"hf:{tiny_folder('smolvlm')}", "judge_settings": {"face_detector": "cascade", "frames": 2}}
    runs = two_runs(tmp_path, lambda *given, **more: t2v_eval.score(*given, **more, **judge))
    (board,) = t2v_eval.report(runs).to_dict()["leaderboards"]
    assert [row["rank"] for row in board["ranking"]] == [None, None]
    assert "is small" in board["warnings"][0]
    assert "is small" in " ".join(t2v_eval.compare(runs, pairwise=True, limit=1, judge=judge["judge"]).warnings)

    rows = [
        f"{name},s{story},{event + 1},{int(name == 'moving')}"
        for name in ("frozen", "moving")
        for story in range(12)
        for event in range(2 + story % 3)
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["model,id,event,done", *rows]))
    t2v_eval.audit(runs, labels=tmp_path / "labels.csv")
    (board,) = t2v_eval.report(runs).to_dict()["leaderboards"]
    assert {row["name"]: (row["rank"], row["corrected_rank"]) for row in board["ranking"]} == {
        "moving": (None, 1),
        "frozen": (None, 2),
    }


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"benchmark": "persons"}, "people"),
        ({"benchmark": "people:nowhere"}, "not a folder"),
        ({"benchmark": "people", "probes": ["all"]}, "Leave out"),
        ({}, "Name the runs"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(InputError, match=message):
        t2v_eval.audit(**given)


def test_the_shipped_labels_are_whole_and_pinned():
    labelled, pairs = clips.read_labels(None)
    assert (len(labelled), len(pairs), sum(len(clip.faces) for clip in labelled)) == (148, 112, 122)
    assert {(len(clip.source.commit), len(clip.source.sha256)) for clip in labelled} == {(40, 64)}
    assert {pair.file for pair in pairs} <= {clip.file for clip in labelled}


@pytest.mark.weights
@pytest.mark.slow
def test_the_real_small_judge_on_the_shared_folder(shared_data):
    audit = t2v_eval.audit(benchmark=f"people:{shared_data}/clips/people", limit=3)
    assert (audit.failed, len(audit.measurements)) == (0, 2)
    assert all(one.figures for one in audit.measurements)
