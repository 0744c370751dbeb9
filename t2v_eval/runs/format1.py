"""Reads what format 1 stored: one record a vote, for all checks together. Its files are never changed."""

from t2v_eval.core import EVENTS, EXPRESSIONS, CheckResult, Finding, Instrument, Usage

BLIND_VERSION = 3  # before this version, the expression check looked for the wanted emotion


class StoredVote(CheckResult):
    findings: tuple[Finding, ...] = ()  # type: ignore[assignment]
    identity: float | None = None

    def result_of(self, check: str, instrument: Instrument) -> CheckResult:
        """That check's part. All that was sent and spent goes with the events."""
        is_events = check == EVENTS
        return CheckResult(
            status=self.status,
            reason=self.reason,
            findings=dict(enumerate(self.findings)) if is_events or check == EXPRESSIONS else {},
            answers=self.answers if check == ("beliefs" if "beliefs" in instrument.settings else EVENTS) else (),
            score=self.identity if check == "identity" else None,
            frames=self.frames if is_events else (),
            exchanges=self.exchanges if is_events else (),
            usage=self.usage if is_events else Usage(),
            environment=self.environment if is_events else {},
            # A later check's refusal erased the events' findings. A paid judge's replies still hold them.
            recoverable=self.status == "judge_refused" and bool(self.frames),
        )


def completed(instrument: Instrument) -> Instrument:
    """With what format 1 left unsaid: that the belief check was shown the frames of the events."""
    beliefs = instrument.settings.get("beliefs")
    if not beliefs or beliefs.get("frames"):
        return instrument
    return instrument.with_settings({"beliefs": {"frames_of": instrument.settings.get(EVENTS)} | beliefs})


def peeks(instrument: Instrument) -> bool:
    return bool(instrument.settings.get(EXPRESSIONS, {}).get("version", BLIND_VERSION) < BLIND_VERSION)
