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
from t2v_eval.reporting.outcomes import FAILURES, cause_of, count_outcomes

MOST_REASONS = 12
NO_REASON = "-"  # in an address, where an empty value is no filter


class LinkedCount(NamedTuple):
    """A count, and the address of the gallery's view of what it counts."""

    n: int | None  # None if nothing was judged that could be counted
    address: str


class ConfusionCell(NamedTuple):
    """How often one emotion was seen where another was wanted, and the address of those events."""

    events: int
    videos: int  # fewer, where a video has two such events
    share: float  # of the row
    address: str


class Links:
    """Makes the addresses of filtered views of the gallery, and the tables whose numbers link to them."""

    def __init__(self, boards: Sequence[Leaderboard]) -> None:
        entries = [entry for board in boards for entry in board.entries]
        names = numbered(words.one_line(entry.name) for entry in entries)
        self._keys = dict(zip(map(id, entries), names, strict=True))

    def key(self, entry: RankedRun) -> str:
        """Return a run's name in addresses. It stays the same when the report is written again with other scores."""
        return self._keys[id(entry)]

    def to(self, entry: RankedRun, **filters: str) -> str:
        """Return the address of a run's videos under these filters. Empty ones are left out."""
        chosen = {name: value for name, value in filters.items() if value}
        return "#gallery?" + urlencode({"run": self.key(entry)} | chosen, errors="replace")

    def to_metric(self, entry: RankedRun, metric: str) -> str:
        """Return the address of a run's videos that count in a metric, the worst first."""
        return self.to(entry, metric=metric, order="highest" if metric in words.LOWER_IS_BETTER else "lowest")

    def to_part(self, entry: RankedRun, aspect: str, part: str) -> str:
        """Return the address of a run's videos in one part of a breakdown."""
        if aspect in TRAITS:
            kind, _, value = part.partition("s: ")  # the key of such a part is, for example, "actions: child"
            return self.to(entry, kind=kind, **{aspect: value})
        return self.to(entry, **{aspect: part}, metric="completion" if aspect in ("source", "tag") else "")

    def to_story(self, first: RankedRun, second: RankedRun, story: str) -> str:
        """Return the address of two runs' videos of one story."""
        return self.to(first, versus=self.key(second), story=story)

    def failures(self, board: Leaderboard) -> list[tuple[str, list[LinkedCount]]]:
        """Return a row for each kind of failed event that occurs: its title, and each run's count."""
        counts = [(entry, count_outcomes(entry.run.videos)) for entry in board.entries]
        rows = []
        for title, outcome, kind in FAILURES:
            cells = []
            for entry, outcome_counts in counts:
                is_judged = any(video.events for video in entry.run.videos)
                count = outcome_counts[outcome, kind] if is_judged else None
                cells.append(LinkedCount(count, self.to(entry, outcome=outcome, kind=kind)))
            if any(cell.n for cell in cells):
                rows.append((title, cells))
        return rows

    def unscored(self, board: Leaderboard) -> list[tuple[str, list[LinkedCount]]]:
        """Return each run's count of unscored videos, in a row per cause, or per status if the causes are too many."""
        videos_by_run = [[video for video in entry.run.videos if not video.scored] for entry in board.entries]
        counts = [Counter((video.status, cause_of(video) or NO_REASON) for video in videos) for videos in videos_by_run]
        if len(set().union(*counts)) > MOST_REASONS:
            counts = [Counter((video.status, "") for video in videos) for videos in videos_by_run]
        rows = []
        for (status, cause), _ in sum(counts, Counter()).most_common():
            title = status.replace("_", " ").capitalize()
            cells = [
                LinkedCount(run_counts[status, cause], self.to(entry, status=status, reason=cause))
                for entry, run_counts in zip(board.entries, counts, strict=True)
            ]
            rows.append((title if cause in ("", NO_REASON) else f"{title}: {cause}", cells))
        return rows

    def confusion(self, entry: RankedRun) -> dict[Emotion, list[ConfusionCell]]:
        """Return a run's confusion matrix: for each wanted emotion, a cell for each one seen and one for no face."""
        event_counts = confusion(entry.run.videos)
        video_counts = Counter(pair for video in entry.run.videos for pair in confusion([video]))
        matrix: dict[Emotion, list[ConfusionCell]] = {}
        for wanted in EMOTIONS:
            total = sum(count for (row, _), count in event_counts.items() if row == wanted)
            if not total:
                continue
            matrix[wanted] = []
            for seen in (*EMOTIONS, None):
                count = event_counts[wanted, seen]
                address = self.to(entry, emotion=wanted, seen=seen or "none")
                matrix[wanted].append(ConfusionCell(count, video_counts[wanted, seen], count / total, address))
        return matrix
