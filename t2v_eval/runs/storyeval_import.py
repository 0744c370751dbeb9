"""StoryEval's result files, read as the votes of a run that holds no videos."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from t2v_eval.checks.written.complete_list import MARKER
from t2v_eval.core import EVENTS, CheckResult, Exchange, Finding, Instrument, Prompt, Record, Status, group_repeats
from t2v_eval.errors import InputError
from t2v_eval.judges.hosted.errors import FILTERED
from t2v_eval.runs.folder import Run, editing
from t2v_eval.runs.migrate import upgrade
from t2v_eval.runs.records import Item, Manifest, VideoRecord
from t2v_eval.runs.verdicts import VerdictStore
from t2v_eval.sources import storyeval
from t2v_eval.sources.catalog import BENCHMARKS
from t2v_eval.sources.files import read_json
from t2v_eval.utils import log
from t2v_eval.utils.http import excerpt

SUITE = "storyeval"
PROTOCOL = "storyeval@imported"
NO_CONTENT = "imported"  # stands for the hash of a video that the run does not hold
NO_VIDEO = "no such video"
# The files keep the replies but not the requests.
DESCRIBE, SCORE = "(a request for a description)", f"(a request for the {MARKER})"
NAMED_STATUSES: tuple[Status, ...] = ("missing", "unreadable", "refused", "judge_refused", "failed")


class _Output(Record):
    """One vote as a StoryEval result file has it."""

    completion_list: list[float]
    description: str | None = None
    scoring_output: str | None = None


@dataclass(frozen=True)
class ResultFile:
    """A parsed StoryEval result file, which can be saved as a run."""

    model: str
    instrument: Instrument
    prompts: list[Prompt]
    votes: list[dict[int, CheckResult]]  # for each prompt, by vote

    @property
    def _manifest(self) -> Manifest:
        return Manifest(model=self.model, suite=SUITE, terms=BENCHMARKS[SUITE].terms)

    def check(self, out: Path) -> None:
        """Raise `InputError` if saving in `out` would replace videos, stories or votes."""
        existing = Run.existing(out, self._manifest)
        if existing is None:
            return
        if any(
            record and record.sha256 != NO_CONTENT
            for record in (existing.videos.get(item.key) for item in existing.items)
        ):
            raise InputError(f"{out} holds videos, and imported votes are not of those. Choose another --out.")
        if list(existing.prompts) != self.prompts:
            raise InputError(f"{out} holds other stories than this file. Choose another --out.")
        verdicts = VerdictStore(existing, self.instrument)
        for item, votes in zip(existing.items, self.votes, strict=True):
            if any(
                votes.get(number) != vote for number, vote in verdicts.read(item, NO_CONTENT).results[EVENTS].items()
            ):
                raise InputError(
                    f"{out} holds other votes by {self.instrument.judge}. Choose another --out or --judge name."
                )

    def save(self, out: Path) -> None:
        """Write the stories and votes as a run in `out`."""
        upgrade(out)
        with editing(out):
            run = Run(out, self._manifest, self.prompts)
            run.save()
            verdicts = VerdictStore(run, self.instrument)

            def store(item: Item, votes: dict[int, CheckResult]) -> None:
                run.videos.put(item.key, VideoRecord(id=item.prompt.id, seed=item.seed, sha256=NO_CONTENT))
                for number, vote in votes.items():
                    verdicts.add(item, NO_CONTENT, EVENTS, number, vote)

            with ThreadPoolExecutor(16) as pool:  # each record waits for the disk
                list(pool.map(store, run.items, self.votes))
            run.instruments.add(self.instrument)  # last, so that half an import is never reported


def read_results(path: Path, model: str | None = None, judge: str | None = None) -> ResultFile:
    """Read a result file. The model and the judge default to those in a name of the form `MODEL_JUDGE_final.json`."""
    entries = read_json(path)
    if not isinstance(entries, dict):
        raise InputError(f"{path} is not a StoryEval result file: one JSON object with an entry for each video's name.")
    prompts = list(storyeval.read(path))
    if len({prompt.id for prompt in prompts}) != len(entries):
        raise InputError(f"{path} has one video's name both with and without .mp4. Keep one.")
    votes = [
        _read_votes(entry, len(prompt.events), f"{path}, entry {name!r}")
        for prompt, (name, entry) in zip(prompts, entries.items(), strict=True)
    ]
    if not any(votes):
        raise InputError(f"{path} has no votes (output0, output1, ...). For prompts alone: --suite storyeval:{path}")

    named = re.fullmatch(r"(?P<model>.+)_(?P<judge>[^_]+)_final", path.stem)
    if not (judge or named):
        log.warning("%s does not name its judge, so it is compared with no other run. Pass --judge NAME.", path.name)
    instrument = Instrument(
        judge=judge or (named["judge"] if named else f"the judge of {path.name}"),
        protocol=PROTOCOL,
        votes=1 + max(number for by_vote in votes for number in by_vote),
        note="Imported votes: the videos were judged elsewhere, with the wording of whoever made the file.",
    )
    return ResultFile(
        model or (named["model"] if named else path.stem), instrument, list(group_repeats(prompts, {})), votes
    )


def _read_votes(entry: dict[str, Any], events: int, where: str) -> dict[int, CheckResult]:
    """Read one video's votes by number, from the entry's keys output0, output1 and so on."""
    votes = {}
    for name, fields in entry.items():
        if numbered := re.fullmatch(r"output(\d{1,3})", name):
            try:
                output = _Output.model_validate(fields)
            except ValidationError:
                raise InputError(
                    f"{where}: {name} must be an object with a completion_list of 0s and 1s (empty for a failed vote), "
                    "and text as its description and scoring_output."
                ) from None
            votes[int(numbered[1])] = _as_check_result(output, int(numbered[1]), events, where)
    return votes


def _as_check_result(output: _Output, number: int, events: int, where: str) -> CheckResult:
    """Convert one vote. It has failed unless it gives a 0 or 1 for each of the `events`."""
    flags, said = output.completion_list, output.scoring_output or ""
    exchanges = (Exchange(sent=DESCRIBE, received=output.description or ""), Exchange(sent=SCORE, received=said))
    if len(flags) == events and set(flags) <= {0, 1}:
        return CheckResult(findings={index: Finding(p=flag) for index, flag in enumerate(flags)}, exchanges=exchanges)
    if flags:
        log.warning(
            "%s: output%d is not a 0 or 1 for each of %d events, so it counts as failed.", where, number, events
        )
        said = f"The recorded list {flags} is not a 0 or 1 for each of {events} events."
    status, reason = _parse_failure(said.removeprefix("Error:").strip())
    return CheckResult(status=status, reason=excerpt(reason), exchanges=exchanges)


def _parse_failure(error: str) -> tuple[Status, str]:
    """Return the status and reason that the error text in a result file stands for."""
    label, _, rest = error.partition(": ")
    for status in NAMED_STATUSES:  # as `report --format storyeval` writes them
        if label == status:
            return status, rest
    if error.startswith(NO_VIDEO):
        return "missing", NO_VIDEO
    if FILTERED.search(error):
        return "judge_refused", "The judge's content filter refused the request."
    return "failed", error or "The vote has no list."
