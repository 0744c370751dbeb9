"""Notices when a judge that has scored a run is about to judge it afresh, as a second row of its report."""

from typing import Any, NamedTuple

from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import EXPRESSIONS, Instrument
from t2v_eval.runs.instruments import InstrumentEntry, Instruments


class SecondRow(NamedTuple):
    notice: str  # a sentence that starts after the run's name
    is_unasked: bool  # no option accounts for it: a release, a plug-in or the server has changed


def second_row(held: Instruments, scorer: VideoScorer) -> SecondRow | None:
    ours = scorer.instrument
    earlier = [entry for entry in held.entries() if entry.instrument.judge == ours.judge]
    if not earlier or held.entries(ours):
        return None
    alike = [entry for entry in earlier if _protocol_name(entry.instrument) == _protocol_name(ours)]
    closest = min((_unasked_changes(entry, scorer) for entry in alike), key=len, default=[])
    notice = f"has verdicts by {ours.judge} under {'; '.join(closest) or 'other settings'}. They stay, and this judges "
    notice += "its videos afresh, as a second row."
    servers = {entry.instrument.server for entry in earlier} - {""}
    if ours.server and servers and ours.server not in servers:
        notice += f" If this is the same server, moved, stop and add: --judge-set same_server={min(servers)}"
    return SecondRow(notice, bool(closest))


def _unasked_changes(entry: InstrumentEntry, scorer: VideoScorer) -> list[str]:
    """How an earlier instrument differs from the scorer's in what neither command chose."""
    then, now = _described(entry.instrument), _described(scorer.instrument)
    chosen = scorer.config.settings.keys() | (entry.config.settings.keys() if entry.config else set())
    return [
        f"{name} {then.get(name) or 'unset'}, not {now.get(name) or 'unset'}"
        for name in then | now
        if then.get(name) != now.get(name) and name not in chosen
    ]


def _described(instrument: Instrument) -> dict[str, object]:
    return instrument.settings.get("judge", {}) | {  # type: ignore[no-any-return]
        "the protocol": instrument.protocol,
        "the revision": instrument.revision,
        "the server": instrument.server,
        "the expression check's version": instrument.settings.get(EXPRESSIONS, {}).get("version"),
    }


def _protocol_name(instrument: Instrument) -> str:
    return instrument.protocol.partition("@")[0]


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
