"""Wraps a user's own judge, to fill in its identity and validate its answers."""

import math
from collections.abc import Sequence
from typing import Any, cast

from t2v_eval.core.record import digest
from t2v_eval.errors import InputError, ItemError
from t2v_eval.judges.base import Choice, Judge, JudgeOptions, Transcript
from t2v_eval.utils import identity, plugins
from t2v_eval.video.frame import Frame


def create(plugin: Any, name: str, options: JudgeOptions) -> Judge:
    """Build a judge from a plug-in: a judge, or a class or function that makes one. `name` is its default name."""
    judge = plugins.build(plugin, Judge, "judge", options.settings)
    if judge.profile.paid and options.budget.cap is not None:
        raise InputError(f"--max-cost cannot cap what the plug-in {name} spends. Leave it out.")
    return cast(Judge, _PluggedJudge(judge, name, built_here=judge is not plugin))


class _PluggedJudge:
    """A proxy that adds a name, revision and settings, and forwards all else. The user's judge is never changed."""

    def __init__(self, judge: Judge, name: str, built_here: bool) -> None:
        self._judge, self._built_here = judge, built_here
        self.name = judge.name or name
        # A paid judge with a revision is not keyed by its code, or any edit would buy its answers again.
        if judge.profile.paid and judge.revision:
            given = identity.objects_given_to(judge)
            code = digest(given)[:12] if any(argument is not None for argument in given) else ""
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
        """Ask the user's judge, and check that it gave a probability for every option of every question."""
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
        """Close the judge, unless it is an object that the user built and may go on using."""
        if self._built_here:
            self._judge.close()


def check_probabilities(shares: Sequence[float], who: str) -> None:
    """Raise `ItemError` for NaN or infinity, and `InputError` for values that are no probability distribution."""
    if not all(map(math.isfinite, shares)):
        raise ItemError(f"{who} answered with NaN or infinity.")
    if min(shares) < 0 or abs(sum(shares) - 1) > 0.02:  # bfloat16 rounds this far
        shown = ", ".join(f"{share:.3g}" for share in shares)
        raise InputError(f"{who} answered {shown}, but must give probabilities that add up to 1.")
