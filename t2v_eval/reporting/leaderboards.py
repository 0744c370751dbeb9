"""Leaderboards: runs that can be compared, best first, with what every format says about them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from t2v_eval.core import Calibration, Estimate, RunResult, digest
from t2v_eval.metrics.breakdowns import Breakdowns, breakdowns, ordered
from t2v_eval.metrics.catalog import describe, in_report_order
from t2v_eval.metrics.correction import corrected_differences
from t2v_eval.metrics.floors import chances, floors
from t2v_eval.metrics.paired import Difference, StoryDifference, differences, largest_changes, rank
from t2v_eval.metrics.ranking import ranked_metric_of
from t2v_eval.metrics.sequential import repeated_intervals
from t2v_eval.metrics.summary import counted
from t2v_eval.reporting import trust, words

REWRITING = "prompts"
NEARLY_ALL = 0.9  # of a run's stories: a few unscored ones are counted beside its score, and need no warning


@dataclass(frozen=True)
class RankedRun:
    run: RunResult
    name: str
    rank: int | None  # None if it could be compared with no other run, or its judge names no winner
    look: int  # picks its colour and marker, which a model keeps on every board
    corrected_rank: int | None = None

    @cached_property
    def breakdowns(self) -> Breakdowns:
        found = breakdowns(self.run.videos, self.run.unscored)
        return {aspect: repeated_intervals(parts, self.run.looks) for aspect, parts in found.items()}

    @cached_property
    def chances(self) -> dict[str, float]:
        return chances(self.run.videos, self.run.unscored)

    def part(self, aspect: str, part: str) -> Estimate | None:
        return self.breakdowns.get(aspect, {}).get(part)

    @property
    def scored(self) -> int:
        return self.run.counts.get("scored", 0)


@dataclass(frozen=True)
class Leaderboard:
    """The runs of one suite under one instrument. `differences` index `entries`."""

    title: str
    entries: list[RankedRun]
    differences: list[Difference]
    corrected: list[Difference]  # the same, corrected by labels; empty unless every run has them
    metric: str  # that ranks the entries

    @cached_property
    def floors(self) -> dict[str, dict[str, float]]:
        """By floor and metric, on the stories that count in any run."""
        return floors(video.prompt for one in self.entries for video in counted(one.run.videos, one.run.unscored))

    @property
    def caption(self) -> str:
        """What its ranking means, where that needs saying."""
        if self.metric == "completion":
            return words.what_is_measured(entry.run for entry in self.entries)
        ranked = f"Implied runs rank on {self.metric}: {describe(self.metric).about.lower()}."
        return f"{ranked} {words.FLOORS}" if self.floors else ranked

    @property
    def metrics(self) -> list[str]:
        """Those to list. Chance is not among them, since it stands beside its score."""
        return in_report_order({name for one in self.entries for name in one.run.metrics} - {"right_emotion_chance"})

    def chance(self, metric: str) -> str:
        return words.chance([entry.chances.get(metric) for entry in self.entries])

    @property
    def calibrations(self) -> list[tuple[str, Calibration]]:
        return trust.calibrations([entry.run for entry in self.entries], [entry.name for entry in self.entries])

    @cached_property
    def warnings(self) -> list[str]:
        runs = [entry.run for entry in self.entries]
        found = unshared(runs)
        return found + trust.warnings(runs, [entry.name for entry in self.entries], self.metric)

    @property
    def labelled(self) -> list[RankedRun]:
        """The entries with labels enough to correct a score or to measure an error, the best by them first."""
        found = [entry for entry in self.entries if entry.run.corrected]
        return sorted(found, key=lambda entry: -(getattr(entry.run.corrected.get(self.metric), "value", None) or 0))

    def parts(self, aspect: str) -> list[str]:
        return ordered(aspect, [part for entry in self.entries for part in entry.breakdowns.get(aspect, ())])

    @property
    def ties(self) -> list[tuple[str, str]]:
        tied = [one for one in self.differences if one.is_tie]
        return [(self.entries[one.first].name, self.entries[one.second].name) for one in tied]

    @property
    def wins(self) -> list[tuple[str, str]]:
        """Each model that beats some others, with their names."""
        beaten = defaultdict(list)
        for test in self.differences:
            if test.winner is not None:
                beaten[test.winner].append(self.entries[test.first + test.second - test.winner].name)
        return [(self.entries[winner].name, words.series(losers)) for winner, losers in beaten.items()]

    def changes(self, test: Difference) -> list[StoryDifference]:
        return largest_changes(self.entries[test.first].run, self.entries[test.second].run, self.metric)

    @property
    def notes(self) -> list[str]:
        """The videos' format and each caveat once, with the names of its runs unless it holds for them all."""
        runs = [entry.run for entry in self.entries]
        held = held_notes(runs, [entry.name for entry in self.entries])
        return [f"{whose}: {note}" if whose else note for whose, note in held] + changed_stories(runs)


def boards(runs: Sequence[RunResult]) -> list[Leaderboard]:
    looks: dict[str, int] = {}
    return [_board(title, group, looks) for title, group in comparable(runs).items()]


def comparable(
    runs: Sequence[RunResult], across: str = "", shown: Callable[[str], str] = str
) -> dict[str, list[RunResult]]:
    """The runs in groups that were measured alike, by title. Within a group they may differ in the part `across`."""
    groups, differing = defaultdict(list), mismatches(runs).keys() - {across}
    for run in runs:
        parts = {part: value for part, value in method(run).items() if part in differing}
        if across == "mode" and run.may_rewrite and REWRITING in differing:  # its told run stays beside its implied one
            parts[REWRITING] = "may be rewritten"
        groups[digest(parts)].append(run)
    leaders = [group[0] for group in groups.values()]
    titles = [_title(group, across, shown) for group in groups.values()]
    variants = [
        _variant(run, [other for other, its in zip(leaders, titles, strict=True) if its == title], across)
        for run, title in zip(leaders, titles, strict=True)
    ]
    return dict(zip(numbered(map(str.__add__, titles, variants)), groups.values(), strict=True))


def held_notes(runs: Sequence[RunResult], names: Sequence[str]) -> list[tuple[str, str]]:
    """Each note once, after the names of its runs. Those are empty if it holds for them all."""
    holders = defaultdict(list)
    for run, name in zip(runs, names, strict=True):
        found = [f"Videos of {words.video_format(run.format)}."] if run.format else []
        for note in dict.fromkeys([*found, *run.notes]):
            holders[note].append(name)
    return [(", ".join(who) * (len(who) < len(runs)), note) for note, who in holders.items()]


def unshared(runs: Sequence[RunResult], suite: str = "") -> list[str]:
    """A warning, if the runs hold different stories, or if the scores of some lack many."""
    runs = [run for run in runs if any(video.scored for video in run.videos)] if runs[1:] else ()
    if len(runs) < 2:
        return []
    asked = [frozenset(video.prompt.story_key for video in run.videos) for run in runs]
    held = [{video.prompt.story_key for video in counted(run.videos, run.unscored)} for run in runs]
    common, every = len(set.intersection(*held)), len(set.union(*held))
    whole = frozenset().union(*asked)
    is_by_design = all(own == whole or run.stopping for run, own in zip(runs, asked, strict=True))
    is_nearly_all = all(len(own) >= NEARLY_ALL * len(wanted) for own, wanted in zip(held, asked, strict=True))
    if common == every or (is_by_design and is_nearly_all and common):
        return []
    start = f"These runs' scores{f' on {suite}' if suite else ''} rest on different stories"
    if not common:
        return [f"{start}, so they do not compare: none of the {every:,} is in all of them."]
    return [
        f"{start}: only {common:,} of the {every:,} are in all of them. Ranks and differences use the stories that "
        f"each two runs share.{words.ADD_SHARED}"
    ]


def method(run: RunResult) -> dict[str, object]:
    """All that must be equal for two scores to be comparable."""
    found: dict[str, object] = {"suite": suite_of(run), "mode": mode_of(run), "judge": run.judge}
    if run.may_rewrite and mode_of(run) == "implied":  # a rewriter can draw the inference for the video model
        found[REWRITING] = "may be rewritten"
    if tool := run.instrument:
        found |= {
            "protocol": tool.protocol,
            "judge revision": tool.revision,
            "server": tool.server,
            "votes": tool.votes,
        }
        found["threshold"] = run.calibration and run.calibration.threshold
        found |= {f"{name} settings": value for name, value in tool.settings.items()}
    return found


def mismatches(runs: Sequence[RunResult]) -> dict[str, list[object]]:
    """The parts of the method in which these runs differ, with each run's value."""
    methods = [method(run) for run in runs]
    values = {part: [one.get(part) for one in methods] for own in methods for part in own}
    # A run that lacks an optional check has no scores from it, so it does not differ in how that was asked.
    optional = {f"{name} settings" for run in runs if run.instrument for name in run.instrument.optional}
    ways = {part: {digest(one) for one in found if one or part not in optional} for part, found in values.items()}
    return {part: found for part, found in values.items() if len(ways[part]) > 1}


def changed_stories(runs: Sequence[RunResult]) -> list[str]:
    """A caveat, if the runs hold stories of one id and suite to different events."""
    versions = defaultdict(set)
    for run in runs if runs[1:] else ():
        for video in run.videos:
            versions[suite_of(run), video.prompt.id].add(video.prompt.story_key)
    count = sum(len(keys) > 1 for keys in versions.values())
    caveat = "have other events in some runs, which hold different versions of the suite. Their scores do not compare."
    return [f"{count} of the stories {caveat}"] * bool(count)


def format_differences(runs: Sequence[RunResult]) -> list[str]:
    """Those of length, size and rate in which the runs' videos differ. Lengths within a tenth count as equal."""
    found = [run.format for run in runs if run.format]
    lengths = [one.seconds for one in found]
    differs = {
        "length": bool(found) and max(lengths) > 1.1 * min(lengths),
        "size": len({(one.width, one.height) for one in found}) > 1,
        "frame rate": len({round(one.fps) for one in found}) > 1,
    }
    return [name for name, yes in differs.items() if yes]


def names(runs: Sequence[RunResult]) -> list[str]:
    """Each run's model, with its judge or folder where that is needed to tell it from another."""
    found = []
    for run in runs:
        namesakes = [other for other in runs if other.model == run.model]
        details = [run.judge] if len({other.judge for other in namesakes}) > 1 else []
        if len({other.folder for other in namesakes if other.judge == run.judge}) > 1:
            details.append(run.folder.name)
        found.append(f"{run.model} ({', '.join(map(str, details))})" if details else run.model)
    return numbered(found)


def numbered(texts: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    found = []
    for text in texts:
        seen[text] += 1
        found.append(text if seen[text] == 1 else f"{text} #{seen[text]}")
    return found


def suite_of(run: RunResult) -> str:
    """The suite's name, without the mode that a run adds to it."""
    return run.suite.removesuffix(" (implied)")


def mode_of(run: RunResult) -> str:
    return "implied" if any(video.prompt.mode == "implied" for video in run.videos) else "told"


def _title(runs: Sequence[RunResult], across: str, shown: Callable[[str], str]) -> str:
    run, suites = runs[0], dict.fromkeys(shown(suite_of(one)) for one in runs)
    suite = words.series(suites)
    suite += f" ({'all ' * (len(suites) > 1)}implied)" * (
        across != "mode" and mode_of(run) == "implied" and "implied" not in suite
    )
    if run.instrument is None:
        return f"{suite}, not judged yet"
    return f"{suite}, judged by {shown(run.instrument.judge)} ({run.instrument.protocol})"


def _variant(run: RunResult, namesakes: Sequence[RunResult], across: str) -> str:
    """What sets a group apart from others of the same title."""
    own = method(run)
    parts = [part for part in mismatches(namesakes) if own.get(part) and part != across]
    return "".join(f", own {part}" if isinstance(own[part], dict | list) else f", {part} {own[part]}" for part in parts)


def _board(title: str, runs: list[RunResult], looks: dict[str, int]) -> Leaderboard:
    metric = ranked_metric_of(runs)
    runs = sorted(runs, key=lambda run: (run.score(metric).n > 0, run.score(metric).value or 0), reverse=True)
    found = differences(runs, metric)
    corrected = corrected_differences([run for run in runs if run.score(metric).n], metric)  # those come first
    entries = [
        RankedRun(run, name, rank(index, found), looks.setdefault(name, len(looks)), rank(index, corrected))
        for index, (run, name) in enumerate(zip(runs, names(runs), strict=True))
    ]
    return Leaderboard(title, entries, found, corrected, metric)
