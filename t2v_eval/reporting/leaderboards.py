"""Leaderboards: runs that can be compared, best first, with what every format says about them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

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
from t2v_eval.reporting.grid import TableWarning

REWRITING = "prompts"  # the part of a run's method that says whether its prompts may be rewritten
NEARLY_ALL = 0.9  # of a run's stories: a few unscored ones are counted beside its score, and need no warning


@dataclass(frozen=True)
class RankedRun:
    """A run as an entry of a leaderboard."""

    run: RunResult
    name: str
    rank: int | None  # None if it could be compared with no other run, or its judge names no winner
    style_index: int  # picks its colour and marker, which a model keeps on every board
    corrected_rank: int | None = None

    @cached_property
    def breakdowns(self) -> Breakdowns:
        """Its scores by aspect, such as tag or emotion, and then by part."""
        by_aspect = breakdowns(self.run.videos, self.run.unscored)
        return {aspect: repeated_intervals(parts, self.run.looks) for aspect, parts in by_aspect.items()}

    @cached_property
    def chances(self) -> dict[str, float]:
        """The chance level of each metric that has one."""
        return chances(self.run.videos, self.run.unscored)

    def part(self, aspect: str, part: str) -> Estimate | None:
        """Return its score on one part of an aspect, such as the tag "easy", or None if it has none."""
        return self.breakdowns.get(aspect, {}).get(part)

    @property
    def scored(self) -> int:
        """The number of scored videos."""
        return self.run.counts.get("scored", 0)


@dataclass(frozen=True)
class Leaderboard:
    """The runs of one suite under one instrument, best first. `differences` refer to `entries` by index."""

    title: str
    entries: list[RankedRun]
    differences: list[Difference]
    corrected: list[Difference]  # the same, corrected by labels; empty unless every run has them
    metric: str  # that ranks the entries

    @property
    def _runs(self) -> list[RunResult]:
        return [entry.run for entry in self.entries]

    @property
    def _names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @cached_property
    def floors(self) -> dict[str, dict[str, float]]:
        """The floors' scores by floor and metric, on the stories that count in any run."""
        return floors(video.prompt for run in self._runs for video in counted(run.videos, run.unscored))

    @property
    def caption(self) -> str:
        """A sentence on what the ranking means. Empty where that needs no saying."""
        if self.metric == "completion":
            return words.what_is_measured(self._runs)
        ranked = f"Implied runs rank on {self.metric}: {describe(self.metric).about.lower()}."
        return f"{ranked} {words.FLOORS}" if self.floors else ranked

    @property
    def metrics(self) -> list[str]:
        """The metrics to list, in order. Chance is not among them, since it stands beside its score."""
        return in_report_order({name for run in self._runs for name in run.metrics} - {"right_emotion_chance"})

    def chance(self, metric: str) -> str:
        """Return a metric's chance level, or its range over the entries. Empty if it has none."""
        return words.chance([entry.chances.get(metric) for entry in self.entries])

    @property
    def calibrations(self) -> list[tuple[str, Calibration]]:
        """Each measurement of the judge's error once, after the names of its runs unless it holds for them all."""
        return trust.calibrations(self._runs, self._names)

    @cached_property
    def warnings(self) -> list[str]:
        """What a reader must know before the ranking."""
        return [*map(str, unshared_stories(self._runs)), *trust.warnings(self._runs, self._names, self.metric)]

    @property
    def labelled(self) -> list[RankedRun]:
        """The entries that have scores corrected by labels, the best by those first."""

        def corrected_score(entry: RankedRun) -> float:
            score = entry.run.corrected.get(self.metric)
            return (score.value or 0) if score else 0

        return sorted((entry for entry in self.entries if entry.run.corrected), key=corrected_score, reverse=True)

    def parts(self, aspect: str) -> list[str]:
        """Return the parts of an aspect on which any entry has a score, in display order."""
        return ordered(aspect, [part for entry in self.entries for part in entry.breakdowns.get(aspect, ())])

    @property
    def ties(self) -> list[tuple[str, str]]:
        """The names of each two models that are tied."""
        tied = [test for test in self.differences if test.is_tie]
        return [(self.entries[test.first].name, self.entries[test.second].name) for test in tied]

    @property
    def wins(self) -> list[tuple[str, str]]:
        """The name of each model that beats some others, with the names of those."""
        beaten = defaultdict(list)
        for test in self.differences:
            if test.winner is not None:
                loser = test.second if test.winner == test.first else test.first
                beaten[test.winner].append(self.entries[loser].name)
        return [(self.entries[winner].name, words.series(losers)) for winner, losers in beaten.items()]

    @cached_property
    def changes(self) -> list[list[StoryDifference]]:
        """For each of `differences`, the stories on which its two runs differ most."""
        return largest_changes(self._runs, self.differences, self.metric)

    @property
    def notes(self) -> list[str]:
        """The videos' format and each caveat once, with the names of its runs unless it holds for them all."""
        return [*map(str, merged_notes(self._runs, self._names)), *changed_stories(self._runs)]


class MergedNote(NamedTuple):
    """A note that one or more runs have."""

    text: str
    run_names: str  # empty if every run has it
    names_command: bool  # whether it mentions a command or an option

    def __str__(self) -> str:
        return f"{self.run_names}: {self.text}" if self.run_names else self.text


def boards(runs: Sequence[RunResult]) -> list[Leaderboard]:
    """Return a leaderboard for each group of runs that can be compared."""
    style_indices: dict[str, int] = {}
    return [_build_board(title, group, style_indices) for title, group in comparable(runs).items()]


def comparable(
    runs: Sequence[RunResult], across: str = "", display_name: Callable[[str], str] = str
) -> dict[str, list[RunResult]]:
    """Group the runs that were measured alike, and return the groups by title.

    Within a group, runs may differ in the part of their method that `across` names, such as "suite".
    """
    differing = mismatches(runs).keys() - {across}
    by_method = defaultdict(list)
    for run in runs:
        parts = {part: value for part, value in method(run).items() if part in differing}
        if across == "mode" and run.may_rewrite and REWRITING in differing:  # its told run stays beside its implied one
            parts[REWRITING] = "may be rewritten"
        by_method[digest(parts)].append(run)
    groups = list(by_method.values())
    titles = [_group_title(group, across, display_name) for group in groups]
    full_titles = []
    for group, title in zip(groups, titles, strict=True):
        same_title = [other[0] for other, other_title in zip(groups, titles, strict=True) if other_title == title]
        full_titles.append(title + _title_suffix(group[0], same_title, across))
    return dict(zip(numbered(full_titles), groups, strict=True))


def merged_notes(runs: Sequence[RunResult], names: Sequence[str], with_formats: bool = True) -> list[MergedNote]:
    """Return each of the runs' notes once. With `with_formats`, a run's video format comes first among its notes."""
    names_by_note = defaultdict(list)
    for run, name in zip(runs, names, strict=True):
        texts = list(run.notes)
        if with_formats and run.format:
            texts.insert(0, f"Videos of {words.video_format(run.format)}.")
        for text in dict.fromkeys(texts):
            names_by_note[text].append(name)
    command_notes = {text for run in runs for text in run.command_notes}
    return [
        MergedNote(text, words.names_unless_all(run_names, len(runs)), text in command_notes)
        for text, run_names in names_by_note.items()
    ]


def unshared_stories(runs: Sequence[RunResult], suite: str = "") -> list[TableWarning]:
    """Return a warning if the runs hold different stories or some lack scores on many, and otherwise none."""
    runs = [run for run in runs if any(video.scored for video in run.videos)]
    if len(runs) < 2:
        return []
    asked_by_run = [{video.prompt.story_key for video in run.videos} for run in runs]
    counted_by_run = [{video.prompt.story_key for video in counted(run.videos, run.unscored)} for run in runs]
    shared, total = len(set.intersection(*counted_by_run)), len(set.union(*counted_by_run))
    all_asked = set.union(*asked_by_run)
    is_by_design = all(asked == all_asked or run.stopping for run, asked in zip(runs, asked_by_run, strict=True))
    is_nearly_all = all(
        len(stories) >= NEARLY_ALL * len(asked) for stories, asked in zip(counted_by_run, asked_by_run, strict=True)
    )
    if shared == total or (is_by_design and is_nearly_all and shared):
        return []
    where = f" on {suite}" if suite else ""
    start = f"These runs' scores{where} rest on different stories"
    if not shared:
        return [TableWarning(f"{start}, so they do not compare: none of the {total:,} is in all of them.")]
    text = (
        f"{start}: only {shared:,} of the {total:,} are in all of them. Ranks and differences use the stories that "
        "each two runs share."
    )
    return [TableWarning(text, hint="Add --shared to keep only those.")]


def method(run: RunResult) -> dict[str, object]:
    """Return how a run was measured, by part: all that must be equal for two scores to be comparable."""
    parts: dict[str, object] = {"suite": suite_of(run), "mode": mode_of(run), "judge": run.judge}
    if run.may_rewrite and mode_of(run) == "implied":  # a rewriter can draw the inference for the video model
        parts[REWRITING] = "may be rewritten"
    if instrument := run.instrument:
        parts |= {
            "protocol": instrument.protocol,
            "judge revision": instrument.revision,
            "server": instrument.server,
            "votes": instrument.votes,
            "threshold": run.calibration.threshold if run.calibration else None,
        }
        parts |= {f"{name} settings": value for name, value in instrument.settings.items()}
    return parts


def mismatches(runs: Sequence[RunResult]) -> dict[str, list[object]]:
    """Return the parts of the method in which these runs differ, with each run's value."""
    methods = [method(run) for run in runs]
    optional = {f"{name} settings" for run in runs if run.instrument for name in run.instrument.optional}
    differing = {}
    for part in dict.fromkeys(part for parts in methods for part in parts):
        values = [parts.get(part) for parts in methods]
        # A run that lacks an optional check has no scores from it, so it does not differ in how that was asked.
        distinct = {digest(value) for value in values if value or part not in optional}
        if len(distinct) > 1:
            differing[part] = values
    return differing


def changed_stories(runs: Sequence[RunResult]) -> list[str]:
    """Return a caveat if a story of one id and suite has different events in different runs, and otherwise none."""
    if len(runs) < 2:
        return []
    versions = defaultdict(set)
    for run in runs:
        for video in run.videos:
            versions[suite_of(run), video.prompt.id].add(video.prompt.story_key)
    count = sum(len(keys) > 1 for keys in versions.values())
    if not count:
        return []
    return [
        f"{count} of the stories have other events in some runs, which hold different versions of the suite. "
        "Their scores do not compare."
    ]


def format_differences(runs: Sequence[RunResult]) -> list[str]:
    """Return which of "length", "size" and "frame rate" differ between runs. Lengths within a tenth count as equal."""
    formats = [run.format for run in runs if run.format]
    lengths = [format.seconds for format in formats]
    differing = []
    if lengths and max(lengths) > 1.1 * min(lengths):
        differing.append("length")
    if len({(format.width, format.height) for format in formats}) > 1:
        differing.append("size")
    if len({round(format.fps) for format in formats}) > 1:
        differing.append("frame rate")
    return differing


def names(runs: Sequence[RunResult]) -> list[str]:
    """Return a unique name for each run: its model, with its judge or folder where that is needed."""
    run_names = []
    for run in runs:
        same_model = [other for other in runs if other.model == run.model]
        details = []
        if len({other.judge for other in same_model}) > 1:
            details.append(str(run.judge))
        if len({other.folder for other in same_model if other.judge == run.judge}) > 1:
            details.append(run.folder.name)
        run_names.append(f"{run.model} ({', '.join(details)})" if details else run.model)
    return numbered(run_names)


def numbered(texts: Iterable[str]) -> list[str]:
    """Make the texts unique by adding " #2", " #3" and so on to repeats."""
    seen: Counter[str] = Counter()
    unique = []
    for text in texts:
        seen[text] += 1
        unique.append(text if seen[text] == 1 else f"{text} #{seen[text]}")
    return unique


def suite_of(run: RunResult) -> str:
    """Return the name of the run's suite, without the mode that an implied run adds to it."""
    return run.suite_name or run.suite


def mode_of(run: RunResult) -> str:
    """Return "implied" if any of the run's prompts is implied, and otherwise "told"."""
    return "implied" if any(video.prompt.mode == "implied" for video in run.videos) else "told"


def _group_title(runs: Sequence[RunResult], across: str, display_name: Callable[[str], str]) -> str:
    """Return the title of a group of comparable runs, which names its suites, mode, judge and protocol."""
    suites = dict.fromkeys(display_name(suite_of(run)) for run in runs)
    title = words.series(suites)
    if across != "mode" and mode_of(runs[0]) == "implied" and "implied" not in title:  # a suite's name may say it
        title += " (all implied)" if len(suites) > 1 else " (implied)"
    instrument = runs[0].instrument
    if instrument is None:
        return f"{title}, not judged yet"
    return f"{title}, judged by {display_name(instrument.judge)} ({instrument.protocol})"


def _title_suffix(run: RunResult, same_title: Sequence[RunResult], across: str) -> str:
    """Return the words that tell a run's group from others of the same title, such as ", votes 3"."""
    parts = method(run)
    suffix = ""
    for part in mismatches(same_title):
        value = parts.get(part)
        if value and part != across:
            suffix += f", own {part}" if isinstance(value, dict | list) else f", {part} {value}"
    return suffix


def _build_board(title: str, runs: list[RunResult], style_indices: dict[str, int]) -> Leaderboard:
    """Sort and rank comparable runs. A name that `style_indices` lacks is added to it."""
    metric = ranked_metric_of(runs)
    runs = sorted(runs, key=lambda run: (run.score(metric).n > 0, run.score(metric).value or 0), reverse=True)
    tests = differences(runs, metric)
    # The runs that have a score come first, so these tests' indices hold for `runs` too.
    corrected_tests = corrected_differences([run for run in runs if run.score(metric).n], metric)
    entries = []
    for index, (run, name) in enumerate(zip(runs, names(runs), strict=True)):
        style_index = style_indices.setdefault(name, len(style_indices))
        entries.append(RankedRun(run, name, rank(index, tests), style_index, rank(index, corrected_tests)))
    return Leaderboard(title, entries, tests, corrected_tests, metric)
