"""What is said above a table of scores: its warnings, its caption, and remarks that are too long for one."""

from collections.abc import Mapping, Sequence

from t2v_eval.core import RunResult
from t2v_eval.reporting import trust, words
from t2v_eval.reporting.grid import Column
from t2v_eval.reporting.layout import Layout
from t2v_eval.reporting.leaderboards import changed_stories, format_differences, held_notes, unshared

Rows = Mapping[str, Sequence[RunResult]]

STAR = "A star marks Holm-corrected p < 0.05."
SPLITS = {
    "mode": f"Gap: told less implied, paired on the stories scored in both modes, which alone count here. {STAR}",
    "belief": f"Gap: true less false belief, paired on twins that are both scored, which alone count here. {STAR}",
    "tag": "A story counts under each of its tags.",
    "emotion": "An event counts under the first emotion that its story names.",
    **dict.fromkeys(("skin", "age", "gender"), "The actor's looks are those that the prompt asks for."),
}


def warnings(rows: Rows, metric: str) -> list[str]:
    found, suites = unshared_warnings(rows), _by_suite(rows)
    for suite, runs in suites.items():
        where = f"On {suite}: " * (len(suites) > 1)
        found += [where + warning for warning in trust.warnings(list(runs.values()), list(runs), metric)]
    return found


def unshared_warnings(rows: Rows) -> list[str]:
    suites = _by_suite(rows)
    return [
        warning
        for suite, runs in suites.items()
        for own in [list(runs.values())]
        for warning in unshared(own, suite * (len(suites) > 1))
    ]


def of_scores(
    title: str, rows: Rows, columns: Sequence[Column], layout: Layout, corrected: bool, left_out: int
) -> tuple[str, list[str]]:
    """The caption, and the remarks. What holds for every run goes into the caption."""
    runs = [run for own in rows.values() for run in own]
    whose = [row + f" on {run.suite}" * (len(own) > 1) for row, own in rows.items() for run in own]
    titles, cells = [column.title for column in columns], [cell for column in columns for cell in column.cells]
    differing = format_differences(runs) if layout.by != "suite" else []
    caption = [
        f"{_subject(columns, layout)} (%, with 95% intervals clustered by story) on {title}.",
        words.what_is_measured(runs),
        words.FLOORS * any(cell.floors for cell in cells),
        words.CORRECTED * corrected,
        "False yes and no are the judge's error rates on each model's labelled events." * ("False yes" in titles),
        SPLITS.get(str(layout.by), "") if layout.by not in ("mode", "belief") or "Gap" in titles else "",
        f"The {left_out} smallest parts are left out." * bool(left_out),
        words.RANKS * (titles[0] == "Rank"),
        "Bold: no model does better in a paired test." * any(cell.best for cell in cells),
        "Chance: the best constant face, or a guess at each question." * any(column.chance for column in columns),
        words.rules(runs[0]),
        f"The videos differ in {words.series(differing)}." * bool(differing),
        *changed_stories(runs),
    ]
    remarks = [
        f"{row}: the runs of this row were generated with different settings."
        for row, own in rows.items()
        if any(run.generator_settings != own[0].generator_settings for run in own)
    ]
    for holders, note in held_notes(runs, whose):
        if holders or "`" in note or " --" in note:  # a paper's readers have no use for a command's options
            remarks.append(f"{holders}: {note}" if holders else note)
        else:
            caption.append(note)
    for holders, calibration in trust.calibrations(runs, whose):
        (remarks if holders or corrected else caption).append(words.judge_error(holders, calibration))
    return " ".join(filter(None, caption)), remarks


def of_differences(title: str, first: str, columns: Sequence[Column], layout: Layout, corrected: bool) -> str:
    return " ".join(
        [
            f"{_subject(columns, layout)} on {title}: each model less {first}, in points, paired on shared stories,",
            f"with 95% intervals. {STAR.removesuffix('.')}, over all pairs of models in a column.",
            *[words.CORRECTED] * corrected,
        ]
    )


def _by_suite(rows: Rows) -> dict[str, dict[str, RunResult]]:
    """Each row's run of each suite, where an implied suite is another one."""
    suites = dict.fromkeys(run.suite for own in rows.values() for run in own)
    return {name: {row: run for row, own in rows.items() for run in own if run.suite == name} for name in suites}


def _subject(columns: Sequence[Column], layout: Layout) -> str:
    groups = {column.group for column in columns if column.group}
    return f"{groups.pop() if len(groups) == 1 else 'Scores'}{f' by {layout.by}' * bool(layout.by)}"
