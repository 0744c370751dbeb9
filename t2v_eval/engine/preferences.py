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
        self._check, self._instrument_key = check, instrument_key(check.instrument)
        self._pairs = {digest(self._instrument_key, number, _pick_key(pair)): pair for number, pair in enumerate(pairs)}

    def pending(self) -> list[Item]:
        """Return an item for each pair that still has to be asked in some order."""
        items = [Item(pair[0].prompt, pair[0].seed, key, "") for key, pair in self._pairs.items()]
        return [item for item in items if not self.is_done(item)]

    def picks(self, pair: Pair) -> list[Pick | None]:
        """Return the stored picks for the pair as given, and then reversed."""
        return [self._store(order).get(_pick_key(order)) for order in _both_orders(pair)]

    def estimate(self, items: Sequence[Item]) -> Usage:
        """Estimate the usage of the items' pending requests."""
        return Usage.total(self._check.estimate(item.prompt) for item in items for _ in self._pending_orders(item))

    def is_done(self, item: Item) -> bool:
        return not self._pending_orders(item)

    def do(self, item: Item, upcoming: Sequence[Item], progress: Callable[[float], None]) -> bool:
        """Ask the judge about a pair in each pending order, and store its picks. Return whether the pair is done."""
        videos = {video.file: Video(video.file) for video in self._pairs[item.key]}
        deferred = None
        for order in self._pending_orders(item):
            transcript = Transcript()
            try:
                first_wins = self._check.first_wins(
                    videos[order[0].file], videos[order[1].file], item.prompt, transcript
                )
            except Deferred as deferral:
                deferred = deferral  # the other order goes into the same batch
                continue
            except ItemError as error:
                log.warning("%s: %s", item.prompt.id, error)
                self._store_pick(order, transcript, None, FINAL.get(type(error), "failed"), str(error))
                break
            self._store_pick(order, transcript, first_wins, "judged")
        if deferred:
            raise deferred
        return self.is_done(item)

    def record_failure(self, item: Item, reason: str) -> None:
        for order in self._pending_orders(item):
            self._store_pick(order, Transcript(), None, "failed", reason)

    def _pending_orders(self, item: Item) -> list[Pair]:
        """Return the orders of a pair that are still to ask.

        One alone is of no use, so a refusal or an unreadable clip in either settles the pair.
        """
        pair = self._pairs[item.key]
        picks = self.picks(pair)
        if any(pick and pick.status in FINAL.values() for pick in picks):
            return []
        return [
            order for order, pick in zip(_both_orders(pair), picks, strict=True) if not pick or pick.first_wins is None
        ]

    def _store_pick(
        self, order: Pair, transcript: Transcript, first_wins: float | None, status: Outcome, reason: str = ""
    ) -> None:
        """Store the judge's answer, or its failure, for two clips in the order shown."""
        pick = Pick(
            id=order[0].prompt.id,
            clips=(order[0].sha256, order[1].sha256),
            instrument=self._check.instrument,
            first_wins=first_wins,
            status=status,
            reason=reason,
            exchanges=tuple(transcript.exchanges),
            usage=transcript.usage,
            doubt=self._check.judge.doubt,
        )
        self._store(order).put(_pick_key(order), pick)

    def _store(self, order: Pair) -> Store[Pick]:
        """Return the store of picks in the first clip's run, or in the second's if the first belongs to none."""
        run = order[0].run or order[1].run
        assert run
        return Store(run.data / "preferences" / self._instrument_key, Pick)


def _both_orders(pair: Pair) -> tuple[Pair, Pair]:
    return pair, (pair[1], pair[0])


def _pick_key(order: Pair) -> str:
    """Return the key of a pick: a hash of the story's events and of the two clips in the order shown."""
    return digest(order[0].prompt.event_texts, [video.sha256 for video in order])
