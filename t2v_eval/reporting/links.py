"""The page's numbers that lead into the gallery, and their addresses."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from t2v_eval.core import EMOTIONS, Emotion
from t2v_eval.metrics.breakdowns import TRAITS
from t2v_eval.metrics.expressions import confusion
from t2v_eval.reporting import words
from t2v_eval.reporting.leaderboards import Leaderboard, RankedRun, numbered
from t2v_eval.reporting.outcomes import FAILURES, cause_of, failures

MOST_REASONS = 12
NO_REASON = "-"  # in an address, where an empty value is no filter


class Count(NamedTuple):
    n: int | None  # None if nothing was judged that could be counted
    address: str


class Confused(NamedTuple):
    events: int
    videos: int  # fewer, where a video has two such events
    share: float  # of the row
    address: str


class Links:
    def __init__(self, boards: Sequence[Leaderboard]) -> None:
        entries = [entry for board in boards for entry in board.entries]
        self._keys = dict(zip(map(id, entries), numbered(words.one_line(one.name) for one in entries), strict=True))

    def key(self, entry: RankedRun) -> str:
        """A run's name in addresses, which holds when the report is written again with other scores."""
        return self._keys[id(entry)]

    def to(self, entry: RankedRun, **filters: str) -> str:
        chosen = {name: value for name, value in filters.items() if value}
        return "#gallery?" + urlencode({"run": self.key(entry)} | chosen, errors="replace")

    def to_metric(self, entry: RankedRun, metric: str) -> str:
        return self.to(entry, metric=metric, order="highest" if metric in words.LOWER_IS_BETTER else "lowest")

    def to_part(self, entry: RankedRun, aspect: str, part: str) -> str:
        if aspect in TRAITS:
            kind, _, value = part.partition("s: ")
            return self.to(entry, kind=kind, **{aspect: value})
        return self.to(entry, **{aspect: part}, metric="completion" * (aspect in ("source", "tag")))

    def to_story(self, first: RankedRun, second: RankedRun, story: str) -> str:
        return self.to(first, versus=self.key(second), story=story)

    def failures(self, board: Leaderboard) -> list[tuple[str, list[Count]]]:
        """Each kind of failed event that occurs, with each run's count."""
        counts = [(entry, failures(entry.run.videos)) for entry in board.entries]
        rows = []
        for title, outcome, kind in FAILURES:
            cells = []
            for entry, own in counts:
                is_judged = any(video.events for video in entry.run.videos)
                cells.append(
                    Count(own[outcome, kind] if is_judged else None, self.to(entry, outcome=outcome, kind=kind))
                )
            if any(cell.n for cell in cells):
                rows.append((title, cells))
        return rows

    def unscored(self, board: Leaderboard) -> list[tuple[str, list[Count]]]:
        """The videos that are not scored, by cause. If the causes are too many for a table, by status."""
        videos = [[video for video in entry.run.videos if not video.scored] for entry in board.entries]
        counts = [Counter((video.status, cause_of(video) or NO_REASON) for video in own) for own in videos]
        if len(set().union(*counts)) > MOST_REASONS:
            counts = [Counter((video.status, "") for video in own) for own in videos]
        rows = []
        for (status, cause), _ in sum(counts, Counter()).most_common():
            title = status.replace("_", " ").capitalize()
            cells = [
                Count(own[status, cause], self.to(entry, status=status, reason=cause))
                for entry, own in zip(board.entries, counts, strict=True)
            ]
            rows.append((title if cause in ("", NO_REASON) else f"{title}: {cause}", cells))
        return rows

    def confusion(self, entry: RankedRun) -> dict[Emotion, list[Confused]]:
        """For each wanted emotion, a cell for each emotion seen and then one for no face."""
        events = confusion(entry.run.videos)
        videos = Counter(pair for video in entry.run.videos for pair in confusion([video]))
        totals = {wanted: sum(n for (row, _), n in events.items() if row == wanted) for wanted in EMOTIONS}
        return {
            wanted: [
                Confused(n, videos[wanted, seen], n / total, self.to(entry, emotion=wanted, seen=seen or "none"))
                for seen in (*EMOTIONS, None)
                for n in [events[wanted, seen]]
            ]
            for wanted, total in totals.items()
            if total
        }
