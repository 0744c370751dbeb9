import json
import shutil
from pathlib import Path

import pytest

from t2v_eval.errors import InputError
from t2v_eval.suites.load import load_suite


def test_a_prompt_is_unchanged_and_its_outcome_is_withheld(tmp_path):
    entry = {
        "prompt": "A boy drops a cup.  A man turns. ",
        "difficulty": "easy",
        "ground_truth": "The man will wave or nod.",
    }
    experiment = {"experiment_id": "EXP_900", "dimension": "D1_Made Up", "prompts": [entry]}
    (tmp_path / "bench_for_short.json").write_text(json.dumps([experiment]))
    (prompt,) = load_suite(f"svbench:{tmp_path}").prompts
    assert (prompt.id, prompt.text, prompt.mode) == ("EXP_900-1-easy", entry["prompt"], "implied")
    assert prompt.tags == ("EXP_900", "D1_Made_Up", "easy", "short")
    assert [(event.text, event.withheld) for event in prompt.events] == [
        ("A boy drops a cup", False),
        ("A man turns", False),
        ("The man waves or nods", True),
    ]


def test_another_file_is_refused(tmp_path):
    (tmp_path / "other.json").write_text('[{"prompt": "A boy waves."}]')
    with pytest.raises(InputError, match=r"other\.json, at item 1, experiment_id"):
        load_suite(f"svbench:{tmp_path / 'other.json'}")


@pytest.mark.parametrize("mode", ["told", "implied"])
def test_the_real_files(shared_data, mode):
    prompts = load_suite(f"svbench:{shared_data / 'svbench'}", mode).prompts
    assert (len(prompts), len({prompt.cluster for prompt in prompts})) == (180, 60)
    assert all([event.withheld for event in prompt.events].count(True) == 1 for prompt in prompts)


def test_its_example_videos_are_found_by_their_names_and_scored(shared_data, bench):
    people, videos = shared_data / "clips/people", bench.folder / "videos"
    videos.mkdir()
    rows = [json.loads(line) for line in (people / "labels.jsonl").read_text().splitlines()]
    for row in [row for row in rows if "EXP_" in row["source"]["path"]][1:3]:
        shutil.copy(people / row["file"], videos / Path(row["source"]["path"]).name)
    (run,) = bench.score(videos, suite=f"svbench:{shared_data / 'svbench'}", out=bench.out).report.runs
    assert (run.counts["scored"], run.metrics["right_inference"].n) == (2, 2)
    assert "not its published ones" in run.terms
