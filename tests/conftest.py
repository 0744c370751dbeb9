import logging
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from scripts.synthetic_runs import FPS, clip_frames
from t2v_eval.cli.main import app
from t2v_eval.video.writer import write_video

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The benchmarks' real files, which their licences keep out of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real benchmark files are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def no_real_accounts(monkeypatch):
    """Whoever runs the tests must not pay for them."""
    services = (
        "OPENAI_",
        "AZURE_OPENAI_",
        "GEMINI_",
        "GOOGLE_",
        "ANTHROPIC_",
        "KLING",
        "MINIMAX_",
        "RUNWAYML_",
        "FAL_",
        "ARK_",
        "VOLCENGINE_",
        "DASHSCOPE_",
    )
    for name in [name for name in os.environ if name.startswith((*services, "RAY_ADDRESS"))]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Judges' proofs and selftest's timings stay out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("T2V_EVAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("t2v_eval"), "handlers", [])

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), env={"COLUMNS": "80"}, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def bench(tmp_path, monkeypatch):
    from tests.hostedjudge.fake_judge import FakeJudge
    from tests.runs.bench import Bench

    with FakeJudge() as judge:
        made = Bench(tmp_path, judge)
        monkeypatch.setenv("TOY_LOG", str(made.log))
        monkeypatch.chdir(tmp_path)
        yield made


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A shell starts a background job with Ctrl-C ignored, and the commands that tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Three clips, each bluer than the last."""
    files = [tmp_path_factory.mktemp("clips") / f"secret-file-{shade}.mp4" for shade in (0, 100, 200)]
    for shade, file in zip((0, 100, 200), files, strict=True):
        write_video(file, clip_frames(shade), FPS)
    return files
