"""Vision-language models that run on this machine, through transformers."""

from t2v_eval.errors import require_extra
from t2v_eval.judges.base import Judge, JudgeOptions
from t2v_eval.judges.local.settings import LocalSettings
from t2v_eval.utils.arguments import read_settings


def create(spec: str, options: JudgeOptions) -> Judge:
    """The judge for `auto` or `hf:ID_OR_DIR`. Reads the model's configuration, but no weights."""
    settings = read_settings(LocalSettings, options.settings, "--judge-set")
    require_extra("local", "A local judge", "torch", "torchvision", "transformers", "accelerate", "num2words")

    from t2v_eval.judges.local.judge import LocalJudge
    from t2v_eval.judges.local.machine import JudgeDevice

    machine = JudgeDevice.find(settings.device, settings.dtype)
    return LocalJudge(machine.best_model() if spec == "auto" else spec.removeprefix("hf:"), machine, settings)
