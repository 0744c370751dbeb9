"""Notices when a judge that has scored a run is about to judge it afresh, as a second row of its report."""

from typing import NamedTuple

from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import EXPRESSIONS, Instrument
from t2v_eval.runs.instruments import InstrumentEntry, Instruments


class SecondRow(NamedTuple):
    """A warning that a run's videos will be judged again by the same judge under other settings."""

    notice: str  # a sentence that starts after the run's name
    is_unasked: bool  # no option accounts for it: a release, a plug-in or the server has changed


def second_row(instruments: Instruments, scorer: VideoScorer) -> SecondRow | None:
    """Return a warning if the scorer's judge has scored the run before, but only as another instrument."""
    instrument = scorer.instrument
    earlier = [entry for entry in instruments.entries() if entry.instrument.judge == instrument.judge]
    if not earlier or instruments.entries(instrument):
        return None
    same_protocol = [entry for entry in earlier if _protocol_name(entry.instrument) == _protocol_name(instrument)]
    closest = min((_unasked_changes(entry, scorer) for entry in same_protocol), key=len, default=[])
    notice = f"has verdicts by {instrument.judge} under {'; '.join(closest) or 'other settings'}. They stay, and "
    notice += "this judges its videos afresh, as a second row."
    servers = {entry.instrument.server for entry in earlier} - {""}
    if instrument.server and servers and instrument.server not in servers:
        notice += f" If this is the same server, moved, stop and add: --judge-set same_server={min(servers)}"
    return SecondRow(notice, bool(closest))


def _unasked_changes(entry: InstrumentEntry, scorer: VideoScorer) -> list[str]:
    """Describe how an earlier instrument differs from the scorer's, leaving out settings that the user chose."""
    then, now = _comparable_properties(entry.instrument), _comparable_properties(scorer.instrument)
    chosen = scorer.config.settings.keys() | (entry.config.settings.keys() if entry.config else set())
    return [
        f"{name} {then.get(name) or 'unset'}, not {now.get(name) or 'unset'}"
        for name in then | now
        if then.get(name) != now.get(name) and name not in chosen
    ]


def _comparable_properties(instrument: Instrument) -> dict[str, object]:
    """Return the properties of an instrument that can change unasked, under the names that a notice uses."""
    return instrument.settings.get("judge", {}) | {  # type: ignore[no-any-return]
        "the protocol": instrument.protocol,
        "the revision": instrument.revision,
        "the server": instrument.server,
        "the expression check's version": instrument.settings.get(EXPRESSIONS, {}).get("version"),
    }


def _protocol_name(instrument: Instrument) -> str:
    return instrument.protocol.partition("@")[0]
