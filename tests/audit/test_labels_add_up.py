"""Labels from several files, people and copies of a run."""

import csv
import json
import random
import shutil
from pathlib import Path

import pytest

import t2v_eval
from scripts.synthetic_runs import invented_votes, twin_stories, write_run
from t2v_eval.runs.folder import Run
from t2v_eval.runs.labels import blank_label
from t2v_eval.runs.video_files import video_files_of
from tests.audit.study import STORIES, truth, write_study
from tests.audit.test_correction import add_judge, label_sample

TWELVE = twin_stories(12)


def small_run(folder, stories=TWELVE):
    def video(item):
        file = folder.parent / f"{item.prompt.id}.mp4"
        if not file.exists():
            file.write_text(file.name)
        return file

    folder.parent.mkdir(exist_ok=True)
    return write_run(folder, stories, video, invented_votes(0.6), model="model").path


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return small_run(tmp_path / "run")


def give(run, name, rows, **options):
    """`rows` maps a story's number, or that and a labeller, to its labels."""
    (file := Path(name)).parent.mkdir(exist_ok=True)
    keys = [key if isinstance(key, tuple) else (key, "") for key in rows]
    lines = [f"story-{number},{who},{labels}\n" for (number, who), labels in zip(keys, rows.values(), strict=True)]
    file.write_text("id,labeller,labels\n" + "".join(lines))
    return t2v_eval.audit(run, labels=file, **options)


def answer(run, name, story, *marks):
    with t2v_eval.label(run, port=0) as server:
        (task,) = (same[0] for same in server.tasks.values() if same[0].takes[0].prompt.id == f"story-{story}")
    for event, mark in enumerate(marks):
        task.save(name, event, mark)
    return task


def result(run, **options):
    return t2v_eval.report(run, **options).runs[0]


def corrected(run, **options):
    score = result(run, **options).corrected.get("completion")
    return score and (round(score.value, 3), score.n)


def test_files_of_one_name_add_up_and_one_can_be_withdrawn(run, cli):
    give(run, "ana/labels.csv", dict.fromkeys(range(6), "1 1 1"))
    assert corrected(run) is None  # they might have been picked
    give(run, "ben/labels.csv", dict.fromkeys(range(6, 12), "1 0 0"))
    assert corrected(run) == (0.667, 12)
    assert "ana/labels.csv, ben/labels.csv" in cli("audit", run, "--withdraw", "labels.csv", status=2).stderr
    cli("audit", run, "--withdraw", "ben/labels.csv")
    assert (corrected(run), result(run, judge="people").metrics["completion"].value) == (None, 1)


def test_a_mended_copy_replaces_the_same_rows(run, caplog):
    give(run, "labels.csv", dict.fromkeys(range(12), "1 1 1"))
    give(run, "labels_fixed.csv", dict.fromkeys(range(8), "1 0 0"))
    assert corrected(run) == (0.556, 12) and "replaces another file's labels on 8 videos" in caplog.text
    t2v_eval.audit(run, withdraw="labels_fixed.csv")
    assert corrected(run) == (1, 12)


def test_a_draw_corrects_only_the_stories_that_it_was_made_from(tmp_path):
    easy = [story for story in twin_stories(24) if story.tags == ("easy",)]
    run = small_run(tmp_path / "run", easy)
    for story in easy[:6]:
        answer(run, "Ana", story.id[6:], "yes", "yes", story.events[2].emotion)
    assert corrected(run) == (1, 6)
    small_run(run, twin_stories(24))
    assert (corrected(run), corrected(run, tags="easy")) == (None, (1, 6))
    assert "drawn from only 8 of these 24 stories" in " ".join(result(run).notes)
    t2v_eval.label(run, port=0).server_close()  # a new draw does not make the easy ones a random part of it
    assert corrected(run) is None


def test_labels_with_no_recorded_draw_keep_the_stories_that_their_run_had(tmp_path):
    run = small_run(tmp_path / "run", TWELVE[:8])
    (run / "labels" / "events").mkdir(parents=True)
    for number, take in enumerate(video_files_of(Run.open(run))[:6]):
        label = blank_label("Ana", take.prompt, 0, take.sha256).as_dict() | {"shown": [True] * 3}
        (run / "labels" / "events" / f"{number}.json").write_text(json.dumps(label))
    t2v_eval.audit(run)
    assert corrected(run) == (1, 6)
    assert corrected(small_run(run)) is None


def test_a_stand_in_corrects_only_from_a_draw_and_follows_its_verdicts(tmp_path):
    run = write_study(tmp_path)[0]
    add_judge([run], "strong", lambda model, story: [1, 1, 1], [story for story in STORIES if story.tags == ("easy",)])
    t2v_eval.audit(run, stand_in="strong")
    assert corrected(run, judge="fooled") is None
    add_judge([run], "strong", lambda model, story: [0, 0, 0])
    assert corrected(run, judge="fooled") == (0, 60)
    t2v_eval.audit(run, withdraw="strong")
    assert corrected(run, judge="fooled") is None


def test_a_judge_that_scored_a_sample_stands_in_with_no_statement(bench, clips):
    run = write_run(bench.out, TWELVE, lambda item: clips[0], invented_votes(0.5)).path
    bench.score(run, sample=8)
    t2v_eval.audit(run, stand_in="openai")
    assert corrected(run, judge="invented")[1] == 8


def test_right_or_wrong_follows_the_emotion_that_is_wanted_now(run, tmp_path):
    answer(run, "Ana", 0, "yes", "yes", "sad")
    give(run, "yes.csv", {1: "1 1 1"})
    assert [video.events[-1].done for video in result(run, judge="people").videos[:2]] == [False, True]
    happy = shutil.copytree(run, tmp_path / "happy")
    edited = [
        story.model_copy(update={"events": (*story.events[:2], story.events[2].model_copy(update={"emotion": "sad"}))})
        if story.events[2].emotion == "happy"
        else story
        for story in TWELVE
    ]
    first, second, *_ = result(small_run(run, edited), judge="people").videos
    assert first.events[2].done and len(second.events) == 2  # a yes was about the other emotion
    assert "2 of the stories have other events" in " ".join(t2v_eval.compare(run, happy).warnings)


def test_a_sheet_of_the_draw_corrects_once_it_is_filled_in(tmp_path, clips, cli):
    for number, model in enumerate(("secret-a", "secret-b")):
        write_run(tmp_path / "runs" / model, STORIES[:24], lambda item, n=number: clips[n], invented_votes(0.5))
    cli("label", tmp_path / "runs", "--budget", 16, "-o", sheet := tmp_path / "sheet.csv")
    assert "secret" not in sheet.read_text() and "looks" not in sheet.read_text()
    assert "may hold someone's answers" in cli("label", tmp_path / "runs", "-o", sheet, status=2).stderr
    rows = list(csv.DictReader(sheet.open(encoding="utf-8-sig")))

    def fill(count):
        for row in rows[:count]:
            is_first = (tmp_path / row["video"]).read_bytes() == clips[0].read_bytes()
            row["answer"] = "No face" if "happy" in row["choices"] else "Yes" if is_first else "no"
        with sheet.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=";")
            writer.writeheader()
            writer.writerows(rows)
        t2v_eval.audit(tmp_path / "runs", labels=sheet)
        return [corrected(tmp_path / "runs" / model) for model in ("secret-a", "secret-b")]

    assert None in fill(45)
    assert fill(48) == [(0.667, 8), (0, 8)]


def test_the_notes_count_what_the_figures_rest_on(tmp_path):
    good, fair, _ = write_study(tmp_path)
    t2v_eval.label(good, fair, budget=100, port=0).server_close()  # and left at that
    label_sample([good, fair], 20)
    with t2v_eval.label(good, budget=30, port=0) as server:
        tasks = [same[0] for same in server.tasks.values()]
    next(task for task in tasks if not any(task.answers("Ana"))).save("Ana", 0, "yes")
    done = next(task for task in tasks if all(task.answers("Ana")))
    done.save("Bo", 0, "no" if truth("good", done.takes[0].prompt.id)[0] else "yes")
    said = " ".join(t2v_eval.compare(good, fair).warnings)
    assert "good: Corrected scores use labels on 11 of 60" in said and "fair: Corrected scores use labels on 10" in said
    assert "1 of the labelled videos have an unanswered" in said and "1 of the labelled videos have an unsure" in said
    assert "skipped" not in said
    assert "1 of the events are left out, since their labellers are evenly divided" in t2v_eval.audit(good).render()


def figures(run):
    audit = t2v_eval.audit(run)
    measured = [(one.subject.casefold(), one.basis.casefold(), one.figures) for one in audit.measurements]
    return measured, result(run).corrected, result(run, judge="people").metrics


@pytest.mark.parametrize("seed", range(5))
def test_any_order_of_imports_mends_merges_and_withdrawals_gives_the_figures_of_the_final_labels(seed, run, tmp_path):
    draw = random.Random(seed)
    copies = [run, small_run(tmp_path / "copy")]
    history = []  # the file or None for the page, the story, the person, and their answers

    def merge():
        for source, target in (copies, copies[::-1]):
            if (source / "labels").exists():
                shutil.copytree(source / "labels", target / "labels", dirs_exist_ok=True)

    def someone():
        return draw.choice(["ana", "Ana", "ANA", "Bo", "Cy"])

    def answers():
        return [draw.choice(["yes", "yes", "no", "unsure"]), draw.choice(["yes", "no"]), draw.choice(["happy", "sad"])]

    first = {(story, "Di"): " ".join(answers()) for story in range(12)}  # so that the whole run has labels
    give(run, "first.csv", first)
    history += [("first.csv", story, "di", labels.split()) for (story, _), labels in first.items()]
    merge()
    for _ in range(12):
        copy, step = draw.choice(copies), draw.choice(["import", "import", "page", "merge", "withdraw"])
        files = sorted({origin for origin, *_ in history} - {None, "first.csv"})
        if step == "import":
            name, who = draw.choice(["a/labels.csv", "b/labels.csv", "fixed.csv"]), someone()
            rows = {(story, who): " ".join(answers()) for story in draw.sample(range(6), 3)}
            give(copy, name, rows)
            history += [(name, story, who.lower(), labels.split()) for (story, _), labels in rows.items()]
        elif step == "page":
            history.append((None, story := draw.randrange(6), (who := someone()).lower(), marks := answers()))
            answer(copy, who, story, *marks)
        else:
            merge()
        if step == "withdraw" and files:
            t2v_eval.audit(copy, withdraw=(name := draw.choice(files)))
            history = [row for row in history if row[0] != name]
            merge()
    merge()
    once = small_run(tmp_path / "once")
    give(once, "final.csv", {(story, who): " ".join(marks) for _, story, who, marks in history})
    assert figures(run) == figures(once) and corrected(run)


def test_a_blank_cell_or_a_repeated_command_undoes_nothing(run):
    give(run, "actions.csv", {(story, "Ana"): '"1,1,"' for story in range(12)})
    give(run, "faces.csv", {(story, "Ana"): '",,0"' for story in range(12)})
    assert corrected(run) == (0.667, 12)
    give(run, "fix.csv", {(story, "Ana"): "0 1 0" for story in range(12)})
    t2v_eval.audit(run, labels="actions.csv")
    assert corrected(run) == (0.333, 12)


def test_a_file_is_still_the_same_file_after_an_edit_or_a_move_of_the_run(run, tmp_path):
    give(run, "labels.csv", dict.fromkeys(range(6), "1 1 1"), at_random=True)
    assert corrected(run) == (1, 6)
    (tmp_path / "old").mkdir()
    moved = run.rename(tmp_path / "old" / "run")
    give(moved, "labels.csv", dict.fromkeys(range(6), "1 1 0"), at_random=False)
    assert corrected(moved) is None
    t2v_eval.audit(moved, withdraw="labels.csv")
    assert not list(moved.glob("labels/imported/*"))


@pytest.mark.parametrize("row", ["story-{n}.mp4,{model},{labels}", "{model}/story-{n}.mp4,,{labels}"])
def test_another_models_labels_on_files_of_the_same_name_are_not_used(tmp_path, row):
    run, file = small_run(tmp_path / "model" / "run"), tmp_path / "labels.csv"
    both = (("model", "1 1 1"), ("other", "0 0 0"))
    rows = [row.format(n=n, model=model, labels=labels) for model, labels in both for n in range(12)]
    file.write_text("\n".join(["file,model,labels", *rows]))
    t2v_eval.audit(run, labels=file)
    assert corrected(run) == (1, 12)
    file.write_text("file,model,labels\nstory-0.mp4,a,1 1 1\nstory-0.mp4,b,0 0 0")
    with pytest.raises(t2v_eval.InputError, match="both fit one video"):
        t2v_eval.audit(run, labels=file)


def test_neither_a_few_labels_nor_missing_videos_let_a_worse_run_pass(tmp_path, clips):
    old = write_run(tmp_path / "old", STORIES, lambda item: clips[0], invented_votes(0.95)).path
    new = write_run(tmp_path / "new", STORIES, lambda item: clips[1], invented_votes(0.2)).path
    for run, labels in ((old, "1 1 1"), (new, "1 0 0")):
        give(run, tmp_path / f"{run.name}.csv", dict.fromkeys(range(0, 8, 2), labels), at_random=True)
    assert t2v_eval.compare(old, new, fail_if_worse=True).worse == ["new"]
    for count, skill in ((2, 0.2), (20, 0.95)):
        made = {story.id for story in STORIES[:count]}
        part = write_run(
            tmp_path / str(count),
            STORIES,
            lambda item, made=made: item.prompt.id in made and clips[2],
            invented_votes(skill),
        )
        with pytest.raises(t2v_eval.InputError, match="too few"):
            t2v_eval.compare(old, part.path, fail_if_worse=True)
