"""A user's own judge, with its identity filled in and its answers checked."""

import math
from collections.abc import Sequence
from typing import Any, cast

from t2v_eval.core.record import digest
from t2v_eval.errors import InputError, ItemError
from t2v_eval.judges.base import Choice, Judge, JudgeOptions, Transcript
from t2v_eval.utils import identity, plugins
from t2v_eval.video.frame import Frame


def create(found: Any, name: str, options: JudgeOptions) -> Judge:
    """`found` is a judge, or a class or function that makes one. It is called `name` unless it has its own."""
    judge = plugins.build(found, Judge, "judge", options.settings)
    if judge.profile.paid and options.budget.cap is not None:
        raise InputError(f"--max-cost cannot cap what the plug-in {name} spends. Leave it out.")
    return cast(Judge, _PluggedJudge(judge, name, is_ours=judge is not found))


class _PluggedJudge:
    """Passes all else on to the judge, which is never changed."""

    def __init__(self, judge: Judge, name: str, is_ours: bool) -> None:
        self._judge, self._is_ours = judge, is_ours
        self.name = judge.name or name
        # An edit must not make a paid judge's answers be bought again, if it has another way to tell a change.
        if judge.profile.paid and judge.revision:
            given = identity.objects_given_to(judge)
            code = digest(given)[:12] if any(one is not None for one in given) else ""
        else:
            code = identity.fingerprint(judge)
        self.revision = "+".join(filter(None, (str(judge.revision), code)))
        if not (isinstance(judge.settings, dict) and identity.is_json(judge.settings)):
            raise InputError(f"The settings of the judge {self.name} must be a dict of plain JSON values.")
        self.settings = identity.plain_arguments(judge) | judge.settings

    def __getattr__(self, name: str) -> Any:
        return getattr(self._judge, name)

    def identity(self) -> dict[str, Any]:
        return self._judge.identity() | {"judge": self.name, "revision": self.revision}

    def choose(
        self, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        given = self._judge.choose(frames, choices, transcript)
        try:
            answers = [tuple(map(float, answer)) for answer in given]
        except (TypeError, ValueError):
            answers = []
        if [len(answer) for answer in answers] != [len(choice.options) for choice in choices]:
            raise InputError(
                f"The judge {self.name} must return, for each of the {len(choices)} questions, a probability for each "
                f"of its options. It returned {repr(given)[:80]}."
            )
        for answer in answers:
            check_probabilities(answer, f"The judge {self.name}")
        return answers

    def close(self) -> None:
        if self._is_ours:
            self._judge.close()


def check_probabilities(shares: Sequence[float], who: str) -> None:
    if not all(map(math.isfinite, shares)):
        raise ItemError(f"{who} answered with NaN or infinity.")
    if min(shares) < 0 or abs(sum(shares) - 1) > 0.02:  # bfloat16 rounds this far
        shown = ", ".join(f"{share:.3g}" for share in shares)
        raise InputError(f"{who} answered {shown}, but must give probabilities that add up to 1.")
