import json
from pathlib import Path

import pytest

from tests.goldens import scenarios
from tests.localjudge.conftest import tiny_folder  # noqa: F401


@pytest.mark.parametrize("name", scenarios.SCENARIOS)
def test_requests_verdicts_and_reports_are_as_pinned(name, tmp_path, tiny_folder):  # noqa: F811
    pinned = json.loads(Path(__file__).with_name(f"{name}.json").read_text())
    assert scenarios.run(name, tmp_path, tiny_folder("smolvlm")) == pinned
