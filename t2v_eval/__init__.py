"""Does a text-to-video model tell the story?

The names here are the public API: a typed function per command, and the types that they take and return.
Each is imported when first used, so that starting up stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from t2v_eval.api.audit import Audit, audit
    from t2v_eval.api.compare import compare
    from t2v_eval.api.doctor import doctor
    from t2v_eval.api.generate import generate
    from t2v_eval.api.import_results import import_results
    from t2v_eval.api.label import label
    from t2v_eval.api.outcome import Outcome
    from t2v_eval.api.prompts import prompts
    from t2v_eval.api.report import Report, report
    from t2v_eval.api.run import demo, run
    from t2v_eval.api.score import score
    from t2v_eval.api.search import Findings, search
    from t2v_eval.api.status import status
    from t2v_eval.api.sweep import sweep
    from t2v_eval.core.prompt import Event, Prompt
    from t2v_eval.errors import InputError, Stopped
    from t2v_eval.generators.catalog import list_models
    from t2v_eval.judges.catalog import list_judges
    from t2v_eval.reporting.comparison import Comparison
    from t2v_eval.suites.load import list_suites

_HOMES = {
    "Audit": "api.audit",
    "Comparison": "reporting.comparison",
    "Event": "core.prompt",
    "Findings": "api.search",
    "InputError": "errors",
    "Outcome": "api.outcome",
    "Prompt": "core.prompt",
    "Report": "api.report",
    "Stopped": "errors",
    "demo": "api.run",
    "list_judges": "judges.catalog",
    "list_models": "generators.catalog",
    "list_suites": "suites.load",
}

__all__ = [
    "Audit",
    "Comparison",
    "Event",
    "Findings",
    "InputError",
    "Outcome",
    "Prompt",
    "Report",
    "Stopped",
    "audit",
    "compare",
    "demo",
    "doctor",
    "generate",
    "import_results",
    "label",
    "list_judges",
    "list_models",
    "list_suites",
    "prompts",
    "report",
    "run",
    "score",
    "search",
    "status",
    "sweep",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, f'api.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
