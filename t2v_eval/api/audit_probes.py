"""The probing side of `audit`: builds a run's judge again, and shows it altered videos."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from t2v_eval.api.consent import ask_to_spend
from t2v_eval.audits.between_judges import subject
from t2v_eval.audits.measurement import Measurement
from t2v_eval.audits.probing import ProbeRun, make_probes
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import Instrument, RunResult
from t2v_eval.engine.jobs import Plan, ScorerPool
from t2v_eval.errors import InputError
from t2v_eval.judges.catalog import is_built_in, profile_of
from t2v_eval.runs.calibration import audited, keep_audit
from t2v_eval.runs.folder import Run
from t2v_eval.runs.results import result_of
from t2v_eval.utils import log
from t2v_eval.utils.budget import Budget


class JudgedRuns(NamedTuple):
    """The runs that one judge has scored in one way, each with its instrument. Those differ only in optional checks."""

    runs: list[tuple[Run, Instrument]]

    @property
    def first_run(self) -> Run:
        return self.runs[0][0]

    @property
    def instrument(self) -> Instrument:
        return self.runs[0][1]

    def results(self) -> list[RunResult]:
        """Read each run's result under its instrument, and under the threshold that is stored now."""
        return [result_of(run, [instrument]) for run, instrument in self.runs]

    def may_be_paid(self) -> bool:
        """Return whether the judge may cost money, as a hosted one or any plug-in may."""
        entries = self.first_run.instruments.entries(self.instrument)
        specs = [entry.config.judge if entry.config else "" for entry in entries]
        return any(not is_built_in(spec) or profile_of(spec).paid for spec in specs)


class _PreparedProbes(NamedTuple):
    """One judge's probes, ready to be judged."""

    judged: JudgedRuns
    probes: ProbeRun
    stories: set[str]  # the ids of the probes' stories
    scorer: VideoScorer


class Probed(NamedTuple):
    """What probing measured or, in a dry run, would do."""

    measurements: tuple[Measurement, ...] = ()
    failed: int = 0
    plans: tuple[Plan, ...] = ()


@dataclass(frozen=True)
class Prober:
    """Shows judges altered videos whose right verdicts are known."""

    kinds: Sequence[str]
    limit: int  # how many of a judge's videos are altered
    base_url: str | None
    budget: Budget
    may_import: bool  # whether the plug-ins that a run names may be imported
    dry_run: bool

    def probe(self, judges: Sequence[JudgedRuns], instruments: Sequence[Instrument]) -> Probed:
        """Probe each judge, after asking once about the cost of all. A dry run returns only the plans."""
        with ExitStack() as stack:
            prepared = [self._prepare(judged, stack) for judged in judges]
            if self.dry_run:
                return Probed(plans=tuple(task.probes.plan() for task in prepared))
            if not self.budget.is_agreed:
                ask_to_spend([task.probes.plan() for task in prepared if not task.scorer.judge.is_free], self.budget)
            outcomes = [_judge_probes(task, instruments) for task in prepared]
        return Probed(tuple(measurement for measurement, _ in outcomes), sum(failed for _, failed in outcomes))

    def _prepare(self, judged: JudgedRuns, stack: ExitStack) -> _PreparedProbes:
        """Build one judge again and make its probe videos. `stack` closes the judge, and removes a dry run's videos."""
        run, instrument = judged.first_run, judged.instrument
        scorer = stack.enter_context(closing(self._rebuild_judge(run, instrument))).of(run.data)
        folder = Path(stack.enter_context(TemporaryDirectory())) if self.dry_run else run.path / "audit" / "videos"
        probes = make_probes(judged.results(), self.kinds, self.limit, folder)
        if not probes:
            raise InputError(f"{instrument.judge} accepted nothing that these probes could take away. Try others.")
        stories = {probe.prompt.id for probe in probes}
        return _PreparedProbes(judged, ProbeRun(probes, scorer, run.path / "audit"), stories, scorer)

    def _rebuild_judge(self, run: Run, instrument: Instrument) -> ScorerPool:
        """Return scorers for the judge that scored the run, with the options that it had then."""
        configs = [entry.config for entry in run.instruments.entries(instrument) if entry.config]
        if not configs:
            raise InputError(f"{instrument.judge}'s verdicts were imported, so it cannot be probed. Give --labels.")
        config = min(configs, key=lambda config: len(config.checks))
        if not self.may_import and (code := config.code_to_import()):  # the run may be someone else's
            raise InputError(
                f"{run.path} was scored with {code[0]!r}, and probing would run that code. To allow it: --yes"
            )
        changes = {
            "base_url": self.base_url if profile_of(config.judge).paid else None,
            "early_stop": False,
            "settings": config.current_settings(),
        }
        scorers = ScorerPool(config.model_copy(update=changes), self.budget)
        if not _is_same_judge(instrument, scorers.of(run.data).instrument):
            raise InputError(
                f"{instrument.judge} is not as it was when it scored {run.path}. Give the same --base-url, or score "
                "again."
            )
        return scorers


def _judge_probes(prepared: _PreparedProbes, instruments: Sequence[Instrument]) -> tuple[Measurement, int]:
    """Judge one judge's probes, and store the figures in its runs. Return the measurement, and how many failed."""
    judged, current = prepared.judged, prepared.scorer.instrument
    run, original = judged.first_run, judged.instrument
    with closing(prepared.scorer):  # so that one judge's weights are freed before the next loads
        measurement, failed = prepared.probes.measure(audited(run, current).threshold)
    if run.instruments.entries(current) != run.instruments.entries(original):
        note = (
            f"The run was scored under {original.protocol}, in a way that this release no longer has. The probes "
            f"were judged under {current.protocol}, so these figures are not kept with those scores. {measurement.note}"
        )
        return replace(measurement, subject=f"{current.judge} ({current.protocol})", note=note), failed
    figures = {run.path: measurement.calibration() for run, _ in judged.runs}
    keep_audit(judged.runs, "probes", figures, prepared.stories)
    return replace(measurement, subject=subject(original, instruments)), failed


def without_paid_judges(judges: Sequence[JudgedRuns]) -> list[JudgedRuns]:
    """Return the judges that are sure to be free, and log that the others are not probed."""
    free = []
    for judged in judges:
        if judged.may_be_paid():
            log.info("%s is not probed, since that is paid for. To do so give --probe all.", judged.instrument.judge)
        else:
            free.append(judged)
    return free


def _is_same_judge(then: Instrument, now: Instrument) -> bool:
    """Return whether two instruments have the same revision and server.

    Where the protocol has changed, the figures are not kept, so the server need only be of the same kind.
    """
    server_kinds = [instrument.settings.get("judge", {}).get("server") for instrument in (then, now)]
    if then.revision != now.revision or server_kinds[0] != server_kinds[1]:
        return False
    return then.server == now.server or then.protocol != now.protocol
