"""Numbers and rules put into words, alike in every format."""

import re
from collections.abc import Iterable, Mapping, Sequence

from t2v_eval.core import Calibration, Estimate, RunResult, Usage, VideoFormat, VideoResult

NONE = "\N{EN DASH}"  # stands for a missing value, and joins the ends of a range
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
UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    """Return the text on one line, without characters that move a terminal's cursor or turn its direction."""
    return " ".join(UNPRINTABLE.sub("\ufffd", text).split())


def plural(count: int, noun: str, nouns: str = "") -> str:
    """Return a count with its noun, as in "1 video" or "1,200 videos". `nouns` is an irregular plural."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def series(items: Iterable[str]) -> str:
    """Join the items as in "a, b and c"."""
    *first, last = list(items) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def names_unless_all(names: Sequence[str], total: int) -> str:
    """Join the names with commas, or return an empty string if they are all `total` of them."""
    return ", ".join(names) if len(names) < total else ""


def settings(values: Mapping[str, object]) -> str:
    """Return "key=value" for each setting that is not empty, joined by commas."""
    return ", ".join(f"{key}={value}" for key, value in values.items() if value not in (None, "", {}, []))


def percent(value: float | None) -> str:
    """Format a share as per cent without the sign, as in "42.1". None becomes a dash."""
    return NONE if value is None else f"{100 * value:.1f}"


def points(value: float) -> str:
    """Format a difference of shares as signed percentage points, as in "+3.5"."""
    return f"{100 * value:+z.1f}"


def interval(estimate: Estimate) -> str:
    """Format an estimate's 95% interval in per cent, or return a dash if it has no value."""
    return NONE if estimate.value is None else f"{percent(estimate.low)}{NONE}{percent(estimate.high)}"


def with_interval(estimate: Estimate | None) -> str:
    """Format an estimate in per cent with its interval in brackets, or return a dash if it has no value."""
    return NONE if estimate is None or estimate.value is None else f"{percent(estimate.value)} ({interval(estimate)})"


def chance(levels: Iterable[float | None]) -> str:
    """Format a chance level, or its range where runs were scored on different faces or questions. Empty if none."""
    known = sorted(level for level in levels if level is not None)
    if not known:
        return ""
    return NONE.join(dict.fromkeys(percent(level) for level in (known[0], known[-1])))


def p_value(p: float) -> str:
    """Format a p value to three decimals."""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def rules(run: RunResult) -> str:
    """Return the sentences that state the run's vote rule, and its rule for unscored videos."""
    return f"{VOTE_RULES[run.vote]} {UNSCORED_RULES[run.unscored]}"


def what_is_measured(runs: Iterable[RunResult]) -> str:
    """Return a caveat if the runs hold told prompts of stories that could also be implied, and otherwise ""."""
    prompts = (video.prompt for run in runs for video in run.videos)
    return TOLD if any(prompt.mode == "told" and (prompt.story or prompt.twin) for prompt in prompts) else ""


def video_name(video: VideoResult, with_seed: bool) -> str:
    """Return the id of a video's story, followed by its seed if that is asked for."""
    return f"{video.prompt.id} (seed {video.seed})" if with_seed else video.prompt.id


def has_seeds(run: RunResult) -> bool:
    """Return whether the run has more than one seed."""
    return len({video.seed for video in run.videos}) > 1


def video_format(format: VideoFormat) -> str:
    """Describe a run's videos, as in "5 s, 1280x720 at 24 fps", with the range of their lengths if that is wide."""
    spread = f" ({format.shortest:.3g} to {format.longest:.3g})" if format.longest > 1.1 * format.shortest else ""
    mostly = "mostly " if format.mixed else ""
    return f"{format.seconds:.3g} s{spread}, {mostly}{format.width}x{format.height} at {format.fps:g} fps"


def spending(run: RunResult) -> str:
    """Return a sentence on what the run cost, or an empty string if it was free."""
    parts = []
    if run.generation_cost != 0:
        parts.append(f"generation {_dollars(run.generation_cost)}")
    if run.judging.cost != 0:
        parts.append(f"judging {usage(run.judging)}")
    return f"Spent: {'; '.join(parts)}." if parts else ""


def usage(used: Usage) -> str:
    """Describe a cost, with its numbers of requests and tokens."""
    tokens = f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out"
    return f"{_dollars(used.cost)} ({plural(used.requests, 'request')}, {tokens})"


def judge_error(run_names: str, calibration: Calibration) -> str:
    """Return a sentence with the judge's measured figures. `run_names` is empty if they hold for every run."""
    figures = ", ".join(
        f"{figure_name(name)} {value:.2f} ({low:.2f} to {high:.2f})"
        for name, (value, low, high) in calibration.figures.items()
    )
    basis = f" on {calibration.basis.rstrip('.')}" if calibration.basis else ""
    for_runs = f" for {run_names}," if run_names else ""
    return f"The judge's measured error{for_runs}{basis}: {figures}."


def figure_name(name: str) -> str:
    """Return the display name of one of an audit's figures, such as "false yes rate"."""
    return "AUC" if name == "auc" else name.replace("_", " ")


def _dollars(cost: float | None) -> str:
    if cost is None:
        return "an unknown sum"
    return f"${cost:,.2f}" if cost >= 0.1 else f"${cost:.4f}"
