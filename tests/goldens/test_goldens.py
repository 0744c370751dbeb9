"""A changed wording or default must not keep its key."""

import json
import shutil

import pytest

from t2v_eval.checks import beliefs
from tests.goldens import pin, scenarios, versions
from tests.localjudge.conftest import tiny_folder  # noqa: F401


def pinned(name):
    return json.loads((pin.HERE / f"{name}.json").read_text())


@pytest.mark.parametrize("name", scenarios.SCENARIOS)
def test_requests_verdicts_and_reports_are_as_pinned(name, tmp_path, tiny_folder):  # noqa: F811
    assert scenarios.run(name, tmp_path, tiny_folder("smolvlm")) == pinned(name), pin.ADVICE


def test_no_wording_or_default_has_changed_unseen():
    assert versions.current() == pinned("versions"), pin.ADVICE


@pytest.mark.parametrize(
    ("file", "old", "new", "noticed"),
    [
        ("checks/faces/tracker.py", "8, 96", "8, 64", True),
        ("checks/written/default.toml", "Go by what you see", "Go by the frames", True),
        ("checks/faces/tracker.py", '"""The people', '"""Those people', False),
        ("checks/faces/tracker.py", "_MOST_FRAMES", "_FRAME_LIMIT", False),
    ],
)
def test_a_changed_value_needs_a_new_version_and_a_new_name_does_not(tmp_path, file, old, new, noticed):
    copy = shutil.copytree(versions.PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    text = (copy / file).read_text()
    assert old in text
    (copy / file).write_text(text.replace(old, new))
    assert bool(versions.changed_under_one_version(versions.current(), versions.current(copy))) == noticed


@pytest.mark.parametrize("raised", [False, True])
def test_a_new_wording_cannot_be_pinned_under_the_old_version(tmp_path, monkeypatch, raised):
    monkeypatch.setattr(beliefs, "_DESCRIBE", "Say what happens.")
    monkeypatch.setattr(beliefs.BeliefCheck, "version", beliefs.BeliefCheck.version + raised)
    reworded = scenarios.run("hosted-written", tmp_path, None)
    assert pin.changed_under_one_key(pinned("hosted-written"), reworded) != raised
