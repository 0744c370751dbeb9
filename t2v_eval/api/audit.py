"""Measures judges: against labels, against each other, on altered videos (probes), or on a benchmark."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from t2v_eval.api.audit_labels import (
    add_imported_labels,
    imports_for_runs,
    refuse_if_labels_are_unusable,
    withdraw_labels,
)
from t2v_eval.api.audit_probes import JudgedRuns, Prober, without_paid_judges
from t2v_eval.api.consent import ask_to_spend
from t2v_eval.api.report import judge_meant
from t2v_eval.audits.between_judges import between_judges, between_readers, preference_agreement, subject
from t2v_eval.audits.labelled import Marks, against_labels, between_labellers, collect_marks
from t2v_eval.audits.measurement import Measurement
from t2v_eval.audits.people.benchmark import PeopleBenchmark, local_copy, run_folder
from t2v_eval.audits.probing import KINDS
from t2v_eval.checks.config import JudgeConfig, JudgeSpec
from t2v_eval.core import Instrument, group_repeats
from t2v_eval.engine.jobs import Plan, ScorerPool, check_limit
from t2v_eval.errors import InputError, unknown
from t2v_eval.reporting import audit as tables
from t2v_eval.reporting import trust
from t2v_eval.reporting.comparison import Format
from t2v_eval.reporting.formats import format_of
from t2v_eval.reporting.leaderboards import names
from t2v_eval.reporting.privacy import shareable, without_paths
from t2v_eval.runs.calibration import keep_audit
from t2v_eval.runs.folder import Run
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.records import instrument_key
from t2v_eval.runs.results import result_of
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import refuse_overwriting, write_text

PROBED_VIDEOS = 8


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
    imports = imports_for_runs(opened, unjudged_results, label_file, stand_in)
    if withdraw:
        withdraw_labels(opened, str(withdraw))
    labels_by_run = add_imported_labels(opened, imports, at_random, dry_run)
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
        refuse_if_labels_are_unusable(labels_by_run)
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
        to_probe = without_paid_judges(to_probe)
    prober = Prober(kinds, limit or PROBED_VIDEOS, base_url, budget, may_import=yes, dry_run=dry_run)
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


def _measure_against_labels(
    judges: Sequence[JudgedRuns], marks: Marks, dry_run: bool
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


def _group_by_judge(runs: Sequence[Run], name: str | None) -> list[JudgedRuns]:
    """Group runs by the instruments that scored them, ignoring optional checks. `name` keeps one judge's groups."""
    groups: dict[str, list[tuple[Run, Instrument]]] = defaultdict(list)
    for run in runs:
        for instrument in run.instruments.all():
            group = groups[instrument_key(instrument.without_optional())]
            if not any(member is run for member, _ in group):
                group.append((run, instrument))
    judges = [JudgedRuns(group) for group in groups.values()]
    if name is None:
        return judges
    chosen = judge_meant(name, {judged.instrument.judge for judged in judges})
    return [judged for judged in judges if judged.instrument.judge == chosen]
