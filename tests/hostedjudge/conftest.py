import pytest
from PIL import Image

from t2v_eval.judges import hosted
from t2v_eval.judges.base import JudgeOptions
from t2v_eval.utils.budget import Budget
from t2v_eval.video.frame import Frame


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("t2v_eval.judges.hosted.settings.FIRST_RETRY_SECONDS", 0)
    monkeypatch.setattr("t2v_eval.judges.hosted.batch.POLL_SECONDS", 0.01)


@pytest.fixture
def frames():
    return [Frame(Image.new("RGB", (64, 48), (60 * index, 0, 0)), index / 2, index) for index in range(3)]


@pytest.fixture
def replies(tmp_path):
    return tmp_path / "replies"


@pytest.fixture
def judge_at(replies):
    """Builds judges that wait for nothing and skip their proof, and closes them."""
    made = []

    def build(url, spec="openai:some-model", cap=None, **settings):
        made.append(
            hosted.create(spec, JudgeOptions(url, {"proof": False} | settings, Budget(cap), lambda server: replies))
        )
        return made[-1]

    yield build
    for judge in made:
        judge.close()
