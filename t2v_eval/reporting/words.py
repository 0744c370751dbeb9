"""Numbers and rules put into words, alike in every format."""

import re
from collections.abc import Iterable, Mapping

from t2v_eval.core import Calibration, Estimate, RunResult, Usage, VideoFormat, VideoResult

NONE = "\N{EN DASH}"
VOTE_RULES = {
    "unanimous": "An event counts if every successful vote says yes.",
    "majority": "An event counts if more than half of the successful votes say yes.",
    "mean": "An event counts by its share of yes votes.",
}
UNSCORED_RULES = {"skip": "Unscored videos are left out.", "zero": "Unscored videos count as 0."}
RANKS = "A rank is one more than the number of models that do better on shared stories (Holm-corrected p < 0.05)."
TOLD = "Told prompts state every event, so their scores measure prompt following, and not inference."
FLOORS = "The floors are models that draw all that they are told and reason about no belief, with a faultless judge."
CORRECTED = "Corrected by labels, with prediction-powered inference (PPI++) clustered by story."
LOWER_IS_BETTER = ("no_face", "wrong_inference", "setup_not_shown")
ADD_SHARED = " Add --shared to keep only those."
UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    """The text on one line, without characters that move a terminal's cursor, turn its direction or break a row."""
    return " ".join(UNPRINTABLE.sub("\ufffd", text).split())


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def series(items: Iterable[str]) -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def settings(values: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items() if value not in (None, "", {}, []))


def percent(value: float | None) -> str:
    return NONE if value is None else f"{100 * value:.1f}"


def points(value: float) -> str:
    return f"{100 * value:+z.1f}"


def interval(estimate: Estimate) -> str:
    return NONE if estimate.value is None else f"{percent(estimate.low)}{NONE}{percent(estimate.high)}"


def with_interval(estimate: Estimate | None) -> str:
    return NONE if estimate is None or estimate.value is None else f"{percent(estimate.value)} ({interval(estimate)})"


def chance(levels: Iterable[float | None]) -> str:
    """A chance level, or its range where runs were scored on different faces or questions. Empty if there is none."""
    if not (known := sorted(level for level in levels if level is not None)):
        return ""
    return NONE.join(dict.fromkeys(percent(level) for level in (known[0], known[-1])))


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def rules(run: RunResult) -> str:
    return f"{VOTE_RULES[run.vote]} {UNSCORED_RULES[run.unscored]}"


def what_is_measured(runs: Iterable[RunResult]) -> str:
    """A caption for told runs of stories that could also be implied, and otherwise nothing."""
    prompts = (video.prompt for run in runs for video in run.videos)
    return TOLD if any(prompt.mode == "told" and (prompt.story or prompt.twin) for prompt in prompts) else ""


def video_name(video: VideoResult, seeds: bool) -> str:
    return f"{video.prompt.id} (seed {video.seed})" if seeds else video.prompt.id


def has_seeds(run: RunResult) -> bool:
    return len({video.seed for video in run.videos}) > 1


def video_format(found: VideoFormat) -> str:
    spread = f" ({found.shortest:.3g} to {found.longest:.3g})" if found.longest > 1.1 * found.shortest else ""
    shape = f"{'mostly ' * found.mixed}{found.width}x{found.height} at {found.fps:g} fps"
    return f"{found.seconds:.3g} s{spread}, {shape}"


def spending(run: RunResult) -> str:
    """What the run cost, or nothing if it was free."""
    parts = []
    if run.generation_cost != 0:
        parts.append(f"generation {_dollars(run.generation_cost)}")
    if run.judging.cost != 0:
        parts.append(f"judging {usage(run.judging)}")
    return f"Spent: {'; '.join(parts)}." if parts else ""


def usage(used: Usage) -> str:
    tokens = f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out"
    return f"{_dollars(used.cost)} ({plural(used.requests, 'request')}, {tokens})"


def judge_error(whose: str, calibration: Calibration) -> str:
    figures = ", ".join(
        f"{figure_name(name)} {value:.2f} ({low:.2f} to {high:.2f})"
        for name, (value, low, high) in calibration.figures.items()
    )
    basis = f" on {calibration.basis.rstrip('.')}" if calibration.basis else ""
    return f"The judge's measured error{f' for {whose},' * bool(whose)}{basis}: {figures}."


def figure_name(name: str) -> str:
    return "AUC" if name == "auc" else name.replace("_", " ")


def _dollars(cost: float | None) -> str:
    if cost is None:
        return "an unknown sum"
    return f"${cost:,.2f}" if cost >= 0.1 else f"${cost:.4f}"
