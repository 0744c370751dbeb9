import pytest

import t2v_eval
from tests.localjudge.conftest import tiny_folder, tiny_judge  # noqa: F401
from tests.scorer.samples import TINY


@pytest.fixture(scope="session")
def tiny(tiny_folder):  # noqa: F811
    """The options of a judge with random weights."""
    return {"judge": f"hf:{tiny_folder('smolvlm')}", "judge_settings": TINY}


@pytest.fixture(scope="session")
def scorer(tiny):
    return t2v_eval.Scorer(**tiny)


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    """The folder of a Wan pipeline with random weights."""
    from tests.openmodels.tiny import write_checkpoint

    return write_checkpoint("wan-2.1-1.3b", tmp_path_factory.mktemp("weights") / "tiny-wan")


@pytest.fixture(scope="session")
def pipeline(weights):
    from diffusers import DiffusionPipeline

    return DiffusionPipeline.from_pretrained(weights)
