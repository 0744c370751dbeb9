import json
import shutil

import pytest

import t2v_eval
from scripts.synthetic_runs import INVENTED, invented_votes, twin_stories, write_run
from tests.hostedjudge.fake_judge import FakeJudge, completion, images_of


def test_paired_difference_on_shared_stories(cli, sweep):
    result = cli("compare", sweep, "--format", "json")
    (pair,) = json.loads(result.stdout)["pairs"]
    strong, weak = (run["videos"] for run in t2v_eval.report(sweep).to_dict()["runs"])
    gaps = [a["completion"] - b["completion"] for a, b in zip(strong, weak, strict=True) if b["events"]]
    assert (pair["winner"], pair["n"], pair["value"]) == ("strong", 23, pytest.approx(sum(gaps) / 23))
    assert result.stderr == ""
    assert t2v_eval.compare(sweep, metric="twin_pairs").to_dict()["pairs"][0]["n"] == 11


def test_a_tie_is_called_and_other_methods_are_warned_of(cli, sweep, tmp_path, clips):
    other = INVENTED.model_copy(update={"judge": "another", "protocol": "none@2"})
    write_run(tmp_path, twin_stories(24), lambda item: clips[0], invented_votes(0.95), suite="copy", instrument=other)
    result = cli("compare", sweep / "strong", tmp_path)
    assert " tie\n" in result.stdout
    assert all(f"differ in {part} (" in result.stderr for part in ("suite", "judge", "protocol"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs two runs"),
        (["--pairwise"], "two runs, or a run and --reference"),
        (["--metric", "in-order"], "Did you mean 'in_order'"),
        (["--max-cost", "0"], "need --pairwise"),
    ],
)
def test_bad_usage_says_the_mend(cli, sweep, arguments, message):
    assert message in cli("compare", sweep / "weak", *arguments, status=2).stderr


def test_published_storyeval_results_tie_kling_and_hailuo_above_vchitect(shared_data, tmp_path):
    t2v_eval.import_results(*sorted((shared_data / "storyeval" / "results").glob("*llava*")), out=tmp_path)
    for unscored in ("skip", "zero"):
        (board,) = t2v_eval.report(tmp_path, unscored=unscored).to_dict()["leaderboards"]
        assert {one["name"]: one["rank"] for one in board["ranking"]} == {"kling1.5": 1, "hailuo": 1, "vchitect2": 3}


def picks_the_bluer(request):
    first, *_, last = (image.getpixel((300, 250))[2] for image in images_of(request))
    return completion("A" if first > last else "B")


@pytest.fixture
def runs(tmp_path, clips):
    """Three models of which no video has been scored, on six stories that are not twins."""
    stories = twin_stories(12)[::2]
    return [write_run(tmp_path / f"m{n}", stories, lambda item, n=n: clips[n], lambda item: []).path for n in range(3)]


@pytest.fixture
def pairwise(cli):
    def invoke(server, *arguments, status=0):
        judge = ["--judge", "openai:some-model", "--base-url", server.url]
        settings = [part for one in ("frames=1", "concurrency=1") for part in ("--judge-set", one)]
        result = cli("compare", "--pairwise", *arguments, *judge, *settings, "--format", "json", status=status)
        return json.loads(result.stdout)

    return invoke


def test_pairwise_ranks_models_and_asks_nothing_twice(pairwise, runs):
    with FakeJudge(answer=picks_the_bluer) as server:
        assert "18 pairs to judge" in pairwise(server, *runs, "--dry-run")["warnings"][0]
        assert server.requests == []
        found = pairwise(server, *runs)
        again = pairwise(server, *reversed(runs))
    assert len(server.requests) == 3 * 6 * 2
    assert (
        [one["model"] for one in found["ranking"]] == [one["model"] for one in again["ranking"]] == ["m2", "m1", "m0"]
    )
    assert [pair["win_rate"] for pair in found["pairs"]] == [0, 0, 0]
    assert (found["order_bias"]["value"], found["consistency"]["value"]) == (0.5, 1)


def test_pairwise_against_a_reference_exposes_order_bias(pairwise, runs, clips, tmp_path):
    (tmp_path / "real").mkdir()
    for number in (0, 2, 4):
        shutil.copy(clips[2], tmp_path / "real" / f"story-{number}.mp4")
    with FakeJudge(answer=lambda request: completion("A")) as server:
        found = pairwise(server, runs[0], "--reference", tmp_path / "real")
    (pair,) = found["pairs"]
    assert (pair["second"], pair["n"], pair["win_rate"], pair["tie"]) == ("reference", 3, 0.5, True)
    assert (found["order_bias"]["value"], found["consistency"]["value"]) == (1, 0)


def test_an_unreadable_clip_is_counted_and_costs_nothing(pairwise, runs, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real" / "story-0.mp4").write_bytes(b"not a video")
    with FakeJudge() as server:
        found = pairwise(server, runs[0], "--reference", tmp_path / "real")
    assert (found["counts"]["unreadable"], found["pairs"], server.requests) == (1, [], [])


def test_a_refused_or_failed_pair_is_no_loss_and_only_the_failed_is_retried(pairwise, runs):
    script = [completion(None, finish="content_filter"), *[completion("Who can say")] * 3]
    with FakeJudge(*script, answer=picks_the_bluer) as server:
        first = pairwise(server, runs[1], runs[0], "--limit", 3, status=1)
        second = pairwise(server, runs[1], runs[0], "--limit", 3)
    assert first["counts"] == {"judged": 1, "refused": 1, "unreadable": 0, "failed": 1}
    assert second["counts"] == {"judged": 2, "refused": 1, "unreadable": 0, "failed": 0}
    assert first["pairs"][0]["win_rate"] == second["pairs"][0]["win_rate"] == 1
