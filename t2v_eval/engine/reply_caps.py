"""A finished reply does not depend on the cap on its length, so a changed cap goes on with a run's verdicts."""

from typing import Any

from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.runs.instruments import Instruments


def keep_key_across_caps(scorer: VideoScorer, held: Instruments) -> None:
    """Key the scorer's work by the cap that the run began with. The new cap is still the one that is sent."""
    judge, own = scorer.judge, scorer.instrument

    def uncapped(settings: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if name != judge.reply_cap}

    used = [
        entry.instrument.settings.get("judge", {})
        for entry in held.entries()
        if judge.identity().items() <= dict(entry.instrument).items()
    ]
    alike = [settings for settings in used if uncapped(settings) == uncapped(own.settings["judge"])]
    if alike and own.settings["judge"] not in alike:
        scorer.instrument = own.with_settings({"judge": alike[0]})
        if judge.profile.paid:  # it serves this run alone, and keys its replies by these
            judge.settings = alike[0]
