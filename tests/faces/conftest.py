import pytest

from t2v_eval.judges.base import JudgeOptions
from t2v_eval.judges.catalog import create_judge
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import join_videos
from tests.faces.footage import WAVE, draw, feels, look, story


@pytest.fixture(scope="session")
def woman_smiles(tmp_path_factory):
    """A man waves; then the woman beside him smiles, in close-up. Gives the story, the video and the beats' times."""
    told = story(WAVE, feels("W", "happy"))
    return told, *draw(tmp_path_factory.mktemp("drawn") / "smile.mp4", told)


@pytest.fixture
def hosted(tmp_path):
    made = []

    def build(server):
        made.append(
            create_judge("openai:viewer", JudgeOptions(server.url, replies=lambda server: tmp_path / "replies"))
        )
        return made[-1]

    yield build
    for judge in made:
        judge.close()


@pytest.fixture(scope="session")
def recast(tmp_path_factory, woman_smiles):
    """The same story, followed by a shot in which the woman looks quite different."""
    folder = tmp_path_factory.mktemp("recast")
    second, _ = draw(folder / "second.mp4", story(WAVE, woman=look("woman", "green", "brown", "blond")))
    join_videos([woman_smiles[1].path, second.path], folder / "joined.mp4")
    return Video(folder / "joined.mp4")
