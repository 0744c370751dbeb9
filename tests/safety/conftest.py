import pytest
import yaml

from tests.hostedgen.conftest import shop_of, video_bytes  # noqa: F401
from tests.runs.bench import OFFLINE, TOY


@pytest.fixture
def write_sweep(bench):
    def write(judge_settings=OFFLINE, **fields):
        judge = {"name": "openai:fake", "base_url": bench.judge.url, "set": judge_settings}
        sweep = {"models": TOY, "suites": str(bench.suite), "judges": [judge], "out": "swept"}
        file = bench.folder / "sweep.yaml"
        file.write_text(yaml.safe_dump(sweep | {"generate": {"gpus": 0}} | fields))
        return file

    return write
