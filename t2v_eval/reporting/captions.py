"""Writes the text around a table of scores: its warnings, its caption, and remarks that are too long for one."""

from collections.abc import Mapping, Sequence

from t2v_eval.core import RunResult
from t2v_eval.metrics.correction import RATES
from t2v_eval.reporting import trust, words
from t2v_eval.reporting.grid import Column, TableWarning
from t2v_eval.reporting.layout import Layout
from t2v_eval.reporting.leaderboards import changed_stories, format_differences, merged_notes, unshared_stories
from t2v_eval.reporting.splits import PAIRED

RunsByRow = Mapping[str, Sequence[RunResult]]  # the runs behind each row of a table, by the row's name

STAR = "A star marks Holm-corrected p < 0.05"
SPLIT_EXPLANATIONS = {
    "mode": f"Gap: told less implied, paired on the stories scored in both modes, which alone count here. {STAR}.",
    "belief": f"Gap: true less false belief, paired on twins that are both scored, which alone count here. {STAR}.",
    "tag": "A story counts under each of its tags.",
    "emotion": "An event counts under the first emotion that its story names.",
    **dict.fromkeys(("skin", "age", "gender"), "The actor's looks are those that the prompt asks for."),
}


def warnings(rows: RunsByRow, metric: str) -> list[TableWarning]:
    """Return all warnings for a table: on stories that its runs do not share, and on trusting the judge."""
    all_warnings = unshared_warnings(rows)
    suites = _by_suite(rows)
    for suite, run_by_row in suites.items():
        prefix = f"On {suite}: " if len(suites) > 1 else ""
        for warning in trust.warnings(list(run_by_row.values()), list(run_by_row), metric):
            all_warnings.append(TableWarning(prefix + warning))
    return all_warnings


def unshared_warnings(rows: RunsByRow) -> list[TableWarning]:
    """Return a warning for each suite on which the rows' scores rest on different stories."""
    suites = _by_suite(rows)
    all_warnings = []
    for suite, run_by_row in suites.items():
        all_warnings += unshared_stories(list(run_by_row.values()), suite if len(suites) > 1 else "")
    return all_warnings


def of_scores(
    title: str,
    rows: RunsByRow,
    columns: Sequence[Column],
    layout: Layout,
    *,
    corrected: bool,
    has_ranks: bool,
    parts_left_out: int,
) -> tuple[str, list[str]]:
    """Return the caption and the remarks of a table of scores. What holds for every run goes into the caption."""
    runs = [run for row_runs in rows.values() for run in row_runs]
    caption = [
        f"{_subject(columns, layout)} (%, with 95% intervals clustered by story) on {title}.",
        words.what_is_measured(runs),
        *_column_explanations(columns, layout, corrected),
    ]
    if parts_left_out:
        caption.append(f"The {parts_left_out} smallest parts are left out.")
    if has_ranks:
        caption.append(words.RANKS)
    if any(column.chance for column in columns):
        caption.append("Chance: the best constant face, or a guess at each question.")
    caption.append(words.rules(runs[0]))
    if layout.by != "suite" and (differing := format_differences(runs)):
        caption.append(f"The videos differ in {words.series(differing)}.")
    caption += changed_stories(runs)
    caption_notes, remarks = _sort_notes(rows, corrected)
    return " ".join(filter(None, caption + caption_notes)), remarks


def of_differences(title: str, first_model: str, columns: Sequence[Column], layout: Layout, corrected: bool) -> str:
    """Return the caption of a table of each model's difference from the first."""
    caption = (
        f"{_subject(columns, layout)} on {title}: each model less {first_model}, in points, paired on shared stories, "
        f"with 95% intervals. {STAR}, over all pairs of models in a column."
    )
    return f"{caption} {words.CORRECTED}" if corrected else caption


def _column_explanations(columns: Sequence[Column], layout: Layout, corrected: bool) -> list[str]:
    """Return the sentences that explain a table's floors, its correction, its error rates and its split."""
    sentences = []
    if any(cell.floors for column in columns for cell in column.cells):
        sentences.append(words.FLOORS)
    if corrected:
        sentences.append(words.CORRECTED)
    if any(column.metric in RATES for column in columns):
        sentences.append("False yes and no are the judge's error rates on each model's labelled events.")
    has_gap = any(column.less for column in columns)
    if layout.by in SPLIT_EXPLANATIONS and (layout.by not in PAIRED or has_gap):
        sentences.append(SPLIT_EXPLANATIONS[layout.by])
    return sentences


def _sort_notes(rows: RunsByRow, corrected: bool) -> tuple[list[str], list[str]]:
    """Sort the runs' notes and the judge's measured errors into those for the caption and those for the remarks."""
    for_caption, remarks = [], []
    runs, run_names = [], []
    for row, row_runs in rows.items():
        for run in row_runs:
            runs.append(run)
            run_names.append(f"{row} on {run.suite}" if len(row_runs) > 1 else row)
        if any(run.generator_settings != row_runs[0].generator_settings for run in row_runs):
            remarks.append(f"{row}: the runs of this row were generated with different settings.")
    for note in merged_notes(runs, run_names):
        if note.run_names or note.names_command:  # a paper's readers have no use for a command's options
            remarks.append(str(note))
        else:
            for_caption.append(note.text)
    for measured_runs, calibration in trust.calibrations(runs, run_names):
        sentence = words.judge_error(measured_runs, calibration)
        if measured_runs or corrected:
            remarks.append(sentence)
        else:
            for_caption.append(sentence)
    return for_caption, remarks


def _by_suite(rows: RunsByRow) -> dict[str, dict[str, RunResult]]:
    """Return the runs by suite and then by row. A suite's implied mode counts as another suite."""
    suites: dict[str, dict[str, RunResult]] = {}
    for row, row_runs in rows.items():
        for run in row_runs:
            suites.setdefault(run.suite, {})[row] = run
    return suites


def _subject(columns: Sequence[Column], layout: Layout) -> str:
    """Return the opening words of a caption, such as "Completion by tag" or "Scores"."""
    groups = {column.group for column in columns if column.group}
    subject = groups.pop() if len(groups) == 1 else "Scores"
    return f"{subject} by {layout.by}" if layout.by else subject
