"""Measures judges: against labels, against each other, on altered videos (probes), or on a benchmark."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, get_args

from t2v_eval.api.consent import ask_to_spend
from t2v_eval.api.report import judge_meant
from t2v_eval.audits.between_judges import between_judges, between_readers, preference_agreement, subject
from t2v_eval.audits.importing import from_file, from_judge
from t2v_eval.audits.labelled import Marks, against_labels, between_labellers, collect_marks
from t2v_eval.audits.measurement import Measurement
from t2v_eval.audits.people.benchmark import PeopleBenchmark, local_copy, run_folder
from t2v_eval.audits.probing import KINDS, ProbeRun, make_probes
from t2v_eval.checks.config import JudgeConfig, JudgeSpec
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import Instrument, RunResult, group_repeats
from t2v_eval.engine.jobs import Plan, ScorerPool, check_limit
from t2v_eval.errors import InputError, unknown
from t2v_eval.judges.catalog import is_built_in, profile_of
from t2v_eval.reporting import audit as tables
from t2v_eval.reporting import trust
from t2v_eval.reporting.comparison import Format
from t2v_eval.reporting.formats import format_of
from t2v_eval.reporting.leaderboards import names
from t2v_eval.reporting.privacy import shareable, without_paths
from t2v_eval.runs.calibration import audited, keep_audit
from t2v_eval.runs.folder import Run
from t2v_eval.runs.imported_labels import (
    Import,
    add_import,
    all_labels,
    imports_named,
    origins,
    stand_in_labels,
    withdraw_records,
)
from t2v_eval.runs.labels import Label
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.picks import PickBook
from t2v_eval.runs.records import instrument_key
from t2v_eval.runs.results import result_of
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import refuse_overwriting, write_text

PROBED_VIDEOS = 8


class _JudgedRuns(NamedTuple):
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

    judged: _JudgedRuns
    probes: ProbeRun
    stories: set[str]  # the ids of the probes' stories
    scorer: VideoScorer


@dataclass(frozen=True)
class Audit:
    """What `audit` measured."""

    measurements: tuple[Measurement, ...] = ()
    failed: int = 0  # probes that the same call will try again
    plans: tuple[Plan, ...] = ()  # from a dry run
    warnings: tuple[str, ...] = ()
    inputs: tuple[Path, ...] = field(default=(), repr=False)  # the user's files, which `save` spares

    @checks_arguments
    def render(self, format: Format = "table") -> str:
        """Return the measurements as text in this format."""
        match format:
            case "table":
                return "\n\n".join([*self.warnings, *map(tables.render, self.measurements), *map(str, self.plans)])
            case "json":
                measurements = [asdict(measurement) for measurement in self.measurements]
                return json.dumps({"measurements": measurements, "warnings": self.warnings}, indent=2)
            case "csv":
                return tables.as_csv(self.measurements)
            case "latex":
                return tables.as_latex(self.measurements, self.warnings)

    @checks_arguments
    def save(self, path: str | Path, format: Format | None = None) -> Path:
        """Write the measurements in the format that is given, or that the name's ending stands for. Return the path."""
        refuse_overwriting(path := Path(path), self.inputs)
        write_text(path, self.render(format_of(path, format, get_args(Format))))
        return path


@checks_arguments
def audit(
    *runs: str | Path,
    labels: str | Path | None = None,
    probes: Sequence[str] | None = None,
    judge: "JudgeSpec | None" = None,
    base_url: str | None = None,
    limit: int | None = None,
    dry_run: bool = False,
    max_cost: float | None = None,
    yes: bool = False,
    at_random: bool | None = None,
    withdraw: str | Path | None = None,
    stand_in: str | None = None,
    benchmark: str | None = None,
    protocol: str = "default",
    judge_settings: Mapping[str, Any] | None = None,
) -> Audit:
    """Measure the judges of scored runs, and store the figures and any fitted threshold in all of those runs.

    Labels come from the runs and from the file `labels`. With none, or with `probes` (names, or "all"), the judge is
    also shown altered copies of up to `limit` (8) of the videos, and drawings with one thing wrong.

    The file's labels are added to the runs, and so are the verdicts of the judge `stand_in`. They correct later reports
    if they cover a recorded draw or the whole run, or if `at_random` states that their videos were drawn at random.
    `withdraw` takes back the labels of a file or a judge.

    With `benchmark`, "people" or "people:PATH", no run is needed: `judge` is measured on labelled generated clips,
    under `protocol` and `judge_settings` as `score` takes them. Reports of that instrument then quote the result.
    """
    check_limit(limit)
    if benchmark is not None:
        if runs or labels or probes or stand_in or withdraw:
            raise InputError("--benchmark has clips and labels of its own. Leave out runs, labels and probes.")
        config = JudgeConfig.of(judge=judge, protocol=protocol, base_url=base_url, settings=judge_settings)
        return _audit_on_benchmark(benchmark, config, limit, dry_run, Budget.of_command(max_cost, yes))
    if protocol != "default" or judge_settings or not isinstance(judge, str | None):
        raise InputError("A run is audited with its own judge. --protocol and --judge-set are for --benchmark.")
    if not runs:
        raise InputError("Name the runs to audit, or give --benchmark people.")
    if at_random is not None and not (labels or stand_in):
        raise InputError("--random is a statement about labels. Give it with --labels or --stand-in.")
    if withdraw and dry_run:
        raise InputError("--withdraw costs nothing and has no dry run. Leave out --dry-run.")
    for name in probes or ():
        if name not in (*KINDS, "all"):
            raise unknown("probe", name, (*KINDS, "all"))

    opened, label_file = open_runs(runs, writing=not dry_run), Path(labels) if labels else None
    inputs = tuple(file for run in opened for file in run.inputs()) + ((label_file,) if label_file else ())
    clusters: dict[str, str] = {}
    for run in opened:  # a judge errs alike on videos of one prompt, also where they were given different ids
        run.prompts = group_repeats(run.prompts, clusters)
    unjudged_results = [result_of(run, []) for run in opened]
    imports = _read_imports(opened, unjudged_results, label_file, stand_in)
    if withdraw:
        _withdraw_labels(opened, str(withdraw))
    labels_by_run = _add_imported_labels(opened, imports, at_random, dry_run)
    marks = collect_marks(unjudged_results, labels_by_run)
    if withdraw and not marks and not probes:
        return Audit(inputs=inputs)

    measurements = [*between_labellers(marks), *preference_agreement([run.path for run in opened])]
    judges = _group_by_judge(opened, judge)
    if not (judges or measurements):
        raise InputError("Nothing has been judged here yet. Run `t2v-eval score` first.")
    instruments = [judged.instrument for judged in judges]
    against_people, warnings = _measure_against_labels(judges, marks, dry_run)
    measurements += against_people
    if marks and not measurements:
        raise InputError("None of the labelled videos has been scored. Run `t2v-eval score` first.")
    if not measurements and probes is None:
        _refuse_if_labels_are_unusable(labels_by_run)
        kinds: Sequence[str] = KINDS
    else:
        kinds = KINDS if probes and "all" in probes else tuple(probes or ())

    named_results = []
    if len(judges) > 1:
        named_results = [(subject(judged.instrument, instruments), judged.results()) for judged in judges]
    judge_agreement = list(between_judges(named_results))
    measurements += judge_agreement
    measurements += between_readers([result for _, results in named_results for result in results])

    budget = Budget.of_command(max_cost, yes)
    to_probe = judges if kinds else []
    if judge_agreement and probes is None and not (dry_run or budget.is_agreed):
        to_probe = _without_paid_judges(to_probe)
    prober = _Prober(kinds, limit or PROBED_VIDEOS, base_url, budget, may_import=yes, dry_run=dry_run)
    probed = prober.probe(to_probe, instruments)
    shown = tuple(map(_without_paths, [*measurements, *probed.measurements]))
    return Audit(shown, probed.failed, probed.plans, tuple(warnings), inputs)


def _audit_on_benchmark(spec: str, config: JudgeConfig, limit: int | None, dry_run: bool, budget: Budget) -> Audit:
    """Measure a judge on the labelled clips of the people benchmark or, in a dry run, plan that."""
    local = local_copy(spec)
    with closing(ScorerPool(config, budget)) as scorers:
        scorer = scorers.of(run_folder())
        if not dry_run:
            scorer.judge.check()
        people = PeopleBenchmark(local, scorer, limit)
        if dry_run:
            return Audit(plans=(people.plan(),))
        if not (scorer.judge.is_free or budget.is_agreed):
            ask_to_spend([people.plan()], budget)
        measurements, failed = people.measure()
    return Audit(tuple(map(_without_paths, measurements)), failed)


@dataclass(frozen=True)
class _Prober:
    """Shows judges altered videos whose right verdicts are known."""

    kinds: Sequence[str]
    limit: int  # how many of a judge's videos are altered
    base_url: str | None
    budget: Budget
    may_import: bool  # whether the plug-ins that a run names may be imported
    dry_run: bool

    def probe(self, judges: Sequence[_JudgedRuns], instruments: Sequence[Instrument]) -> Audit:
        """Probe each judge, after asking once about the cost of all. A dry run returns only the plans."""
        with ExitStack() as stack:
            prepared = [self._prepare(judged, stack) for judged in judges]
            if self.dry_run:
                return Audit(plans=tuple(task.probes.plan() for task in prepared))
            if not self.budget.is_agreed:
                ask_to_spend([task.probes.plan() for task in prepared if not task.scorer.judge.is_free], self.budget)
            outcomes = [_judge_probes(task, instruments) for task in prepared]
        return Audit(tuple(measurement for measurement, _ in outcomes), sum(failed for _, failed in outcomes))

    def _prepare(self, judged: _JudgedRuns, stack: ExitStack) -> _PreparedProbes:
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
    with closing(prepared.scorer.judge):  # so that one judge's weights are freed before the next loads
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


def _measure_against_labels(
    judges: Sequence[_JudgedRuns], marks: Marks, dry_run: bool
) -> tuple[list[Measurement], list[str]]:
    """Measure each judge against the labels and, except in a dry run, store the figures. Return them, and warnings."""
    instruments = [judged.instrument for judged in judges]
    measurements: list[Measurement] = []
    warnings: list[str] = []
    for judged in judges:
        measured = against_labels(subject(judged.instrument, instruments), judged.results(), marks)
        if not measured:
            continue
        measurements.append(measured.overall)
        if len(judged.runs) > 1:
            measurements += [measurement for measurement in measured.by_run.values() if measurement.figures]
        measurements += measured.by_labeller
        if not dry_run:
            figures = {path: measurement.calibration() for path, measurement in measured.by_run.items()}
            keep_audit(judged.runs, "labels", figures)
        results = list(map(shareable, judged.results()))  # under the threshold that has just been stored
        warnings += trust.warnings(results, names(results))
        warnings += trust.unused_labels(results, names(results))
    return measurements, warnings


def _without_paths(measurement: Measurement) -> Measurement:
    """Return the measurement with this machine's paths taken out of its texts, so that it can be shared."""
    texts = {name: without_paths(getattr(measurement, name)) for name in ("subject", "basis", "note", "model")}
    return replace(measurement, **texts)  # type: ignore[arg-type]


def _read_imports(
    runs: Sequence[Run], unjudged_results: Sequence[RunResult], file: Path | None, stand_in: str | None
) -> list[tuple[Run, Import]]:
    """Read the labels that each run is to get from the file, and from the verdicts of the judge `stand_in`."""
    by_folder = from_file(unjudged_results, file) if file else {}
    imports = [(run, by_folder[run.path]) for run in runs if run.path in by_folder]
    if stand_in:
        judge = judge_meant(stand_in, {instrument.judge for run in runs for instrument in run.instruments.all()})
        imports += [(run, from_judge(run, result, judge)) for run, result in zip(runs, unjudged_results, strict=True)]
    return imports


def _add_imported_labels(
    runs: Sequence[Run], imports: Sequence[tuple[Run, Import]], at_random: bool | None, dry_run: bool
) -> dict[Path, list[Label]]:
    """Add the imported labels to their runs, only in memory for a dry run. Return all labels, by run folder."""
    if not dry_run:
        for run, imported in imports:
            add_import(run.path, imported, at_random)
    labels = {run.path: all_labels(run) for run in runs}
    if dry_run:
        for run, imported in imports:
            labels[run.path] += stand_in_labels(run, imported.judge) if imported.judge else imported.labels
    return labels


def _withdraw_labels(runs: Sequence[Run], name: str) -> None:
    """Take back the labels that the runs imported from the file or judge `name`."""
    records = [record for run in runs for record in imports_named(run.path, name)]
    if not records:
        present = {origin for run in runs for origin in origins(run.path)}
        raise InputError(
            f"These runs hold no labels from {name}. They hold those of: {', '.join(sorted(present)) or 'none'}."
        )
    withdraw_records(records)
    log.info("The labels from %s are withdrawn. Their records are kept in labels/withdrawn.", name)


def _refuse_if_labels_are_unusable(labels: Mapping[Path, Sequence[Label]]) -> None:
    """Raise `InputError` if people have labelled or picked, but nothing could be measured from that.

    They expect figures from their work, and falling back on probes may cost money.
    """
    if any(label.unsure for run_labels in labels.values() for label in run_labels):
        raise InputError("Every label is unsure, so nothing can be measured. Label more, or give --probe all.")
    if any(PickBook(labels)):
        raise InputError(
            "These runs hold one person's picks, and none by a judge to set against them. Run `t2v-eval compare "
            "--pairwise` with a judge first, or give --probe all."
        )


def _without_paid_judges(judges: Sequence[_JudgedRuns]) -> list[_JudgedRuns]:
    """Return the judges that are sure to be free, and log that the others are not probed."""
    free = []
    for judged in judges:
        if judged.may_be_paid():
            log.info("%s is not probed, since that is paid for. To do so give --probe all.", judged.instrument.judge)
        else:
            free.append(judged)
    return free


def _group_by_judge(runs: Sequence[Run], name: str | None) -> list[_JudgedRuns]:
    """Group runs by the instruments that scored them, ignoring optional checks. `name` keeps one judge's groups."""
    groups: dict[str, list[tuple[Run, Instrument]]] = defaultdict(list)
    for run in runs:
        for instrument in run.instruments.all():
            group = groups[instrument_key(instrument.without_optional())]
            if not any(member is run for member, _ in group):
                group.append((run, instrument))
    judges = [_JudgedRuns(group) for group in groups.values()]
    if name is None:
        return judges
    chosen = judge_meant(name, {judged.instrument.judge for judged in judges})
    return [judged for judged in judges if judged.instrument.judge == chosen]


def _is_same_judge(then: Instrument, now: Instrument) -> bool:
    """Return whether two instruments have the same revision and server.

    Where the protocol has changed, the figures are not kept, so the server need only be of the same kind.
    """
    server_kinds = [instrument.settings.get("judge", {}).get("server") for instrument in (then, now)]
    if then.revision != now.revision or server_kinds[0] != server_kinds[1]:
        return False
    return then.server == now.server or then.protocol != now.protocol
