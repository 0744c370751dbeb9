"""A judge's picks between two clips: asked once in each order, and kept in the run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from t2v_eval.checks.preference import PreferenceCheck
from t2v_eval.core import Exchange, Instrument, Record, Usage, digest
from t2v_eval.engine.worker import Stage
from t2v_eval.errors import Deferred, ItemError, Refused, Unreadable
from t2v_eval.judges.base import Transcript
from t2v_eval.runs.records import Item, instrument_key
from t2v_eval.runs.store import Store
from t2v_eval.runs.video_files import VideoFile
from t2v_eval.utils import log
from t2v_eval.video.reader import Video

Pair = tuple[VideoFile, VideoFile]
Outcome = Literal["judged", "refused", "unreadable", "failed"]
FINAL: dict[type, Outcome] = {Refused: "refused", Unreadable: "unreadable"}  # asking again would change nothing


class Pick(Record):
    """One showing of two clips, named by their hashes in the order shown."""

    id: str
    clips: tuple[str, str]
    instrument: Instrument
    first_wins: float | None = None  # None if there is no answer
    status: Outcome = "judged"
    reason: str = ""
    exchanges: tuple[Exchange, ...] = ()
    usage: Usage = Usage()
    doubt: str = ""  # what the judge's proof left in doubt


class PairwiseStage(Stage):
    """Has a judge pick between clips. A pick is kept with the clip shown first, whatever the order of the runs."""

    def __init__(self, pairs: Sequence[Pair], check: PreferenceCheck, locks: Path) -> None:
        self.label, self.locks = f"Comparing with {check.judge.name}", locks
        self.concurrency, self.paid = check.judge.concurrency, check.judge.profile.paid
        self.model = check.judge
        self._check, self._name = check, instrument_key(check.instrument)
        self._pairs = {digest(self._name, number, _key(pair)): pair for number, pair in enumerate(pairs)}

    def pending(self) -> list[Item]:
        items = [Item(pair[0].prompt, pair[0].seed, key, "") for key, pair in self._pairs.items()]
        return [item for item in items if not self.is_done(item)]

    def picks(self, pair: Pair) -> list[Pick | None]:
        """The picks for the pair as given, and then reversed."""
        return [self._store(order).get(_key(order)) for order in _orders(pair)]

    def estimate(self, items: Sequence[Item]) -> Usage:
        return Usage.total(self._check.estimate(item.prompt) for item in items for _ in self._owed(item))

    def is_done(self, item: Item) -> bool:
        return not self._owed(item)

    def do(self, item: Item, upcoming: Sequence[Item], progress: Callable[[float], None]) -> bool:
        videos = {take.file: Video(take.file) for take in self._pairs[item.key]}
        deferred = None
        for order in self._owed(item):
            transcript = Transcript()
            try:
                p = self._check.first_wins(videos[order[0].file], videos[order[1].file], item.prompt, transcript)
            except Deferred as later:
                deferred = later  # the other order goes into the same batch
                continue
            except ItemError as error:
                log.warning("%s: %s", item.prompt.id, error)
                self._keep(order, transcript, None, FINAL.get(type(error), "failed"), str(error))
                break
            self._keep(order, transcript, p, "judged")
        if deferred:
            raise deferred
        return self.is_done(item)

    def record_failure(self, item: Item, reason: str) -> None:
        for order in self._owed(item):
            self._keep(order, Transcript(), None, "failed", reason)

    def _owed(self, item: Item) -> list[Pair]:
        """The orders still to ask. One alone is of no use, so a final fault in either settles the pair."""
        pair = self._pairs[item.key]
        picks = self.picks(pair)
        if any(pick and pick.status in FINAL.values() for pick in picks):
            return []
        return [order for order, pick in zip(_orders(pair), picks, strict=True) if not pick or pick.first_wins is None]

    def _keep(self, order: Pair, told: Transcript, p: float | None, status: Outcome, reason: str = "") -> None:
        pick = Pick(
            id=order[0].prompt.id,
            clips=(order[0].sha256, order[1].sha256),
            instrument=self._check.instrument,
            first_wins=p,
            status=status,
            reason=reason,
            exchanges=tuple(told.exchanges),
            usage=told.usage,
            doubt=self._check.judge.doubt,
        )
        self._store(order).put(_key(order), pick)

    def _store(self, order: Pair) -> Store[Pick]:
        run = order[0].run or order[1].run
        assert run
        return Store(run.data / "preferences" / self._name, Pick)


def _orders(pair: Pair) -> tuple[Pair, Pair]:
    return pair, (pair[1], pair[0])


def _key(order: Pair) -> str:
    return digest(order[0].prompt.event_texts, [take.sha256 for take in order])
