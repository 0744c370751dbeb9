"""Measure a judge."""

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
from t2v_eval.audits.labelled import against_labels, between_labellers, collect_marks
from t2v_eval.audits.measurement import Measurement
from t2v_eval.audits.people.benchmark import PeopleBenchmark, local_copy, run_folder
from t2v_eval.audits.probing import KINDS, ProbeRun, make_probes
from t2v_eval.checks.config import REMOVED_SETTINGS, JudgeConfig, JudgeSpec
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
Judged = list[tuple[Run, Instrument]]  # the runs that one instrument has judged


class _Probing(NamedTuple):
    judged: Judged
    probes: ProbeRun
    stories: set[str]
    scorer: VideoScorer


@dataclass(frozen=True)
class Audit:
    measurements: tuple[Measurement, ...] = ()
    failed: int = 0  # probes that the same call will try again
    plans: tuple[Plan, ...] = ()  # from a dry run
    warnings: tuple[str, ...] = ()
    inputs: tuple[Path, ...] = field(default=(), repr=False)  # the user's files, which `save` spares

    @checks_arguments
    def render(self, format: Format = "table") -> str:
        match format:
            case "table":
                return "\n\n".join([*self.warnings, *map(tables.render, self.measurements), *map(str, self.plans)])
            case "json":
                measurements = [asdict(one) for one in self.measurements]
                return json.dumps({"measurements": measurements, "warnings": self.warnings}, indent=2)
            case "csv":
                return tables.as_csv(self.measurements)
            case "latex":
                return tables.as_latex(self.measurements, self.warnings)
        raise unknown("format", format, get_args(Format))

    @checks_arguments
    def save(self, path: str | Path, format: Format | None = None) -> Path:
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
        return _on_benchmark(benchmark, config, limit, dry_run, Budget.of_command(max_cost, yes))
    if protocol != "default" or judge_settings or not isinstance(judge, str | None):
        raise InputError("A run is audited with its own judge. --protocol and --judge-set are for --benchmark.")
    if not runs:
        raise InputError("Name the runs to audit, or give --benchmark people.")
    if at_random is not None and not (labels or stand_in):
        raise InputError("--random is a statement about labels. Give it with --labels or --stand-in.")
    if withdraw and dry_run:
        raise InputError("--withdraw costs nothing and has no dry run. Leave out --dry-run.")
    limit = limit or PROBED_VIDEOS
    for name in set(probes or ()) - {*KINDS, "all"}:
        raise unknown("probe", name, (*KINDS, "all"))
    opened = open_runs(runs, writing=not dry_run)
    inputs = [file for run in opened for file in run.inputs()] + ([Path(labels)] if labels else [])
    clusters: dict[str, str] = {}
    for run in opened:  # a judge errs alike on videos of one prompt, also where they were given different ids
        run.prompts = group_repeats(run.prompts, clusters)
    plain = [result_of(run, []) for run in opened]
    imports = _read_imports(opened, plain, Path(labels) if labels else None, stand_in)
    if withdraw:
        _withdraw(opened, str(withdraw))
    for run, imported in () if dry_run else imports:
        add_import(run.path, imported, at_random)
    held = {run.path: all_labels(run) for run in opened}
    for run, imported in imports if dry_run else ():
        held[run.path] += stand_in_labels(run, imported.judge) if imported.judge else imported.labels
    marks = collect_marks(plain, held)
    if withdraw and not marks and not probes:
        return Audit(inputs=tuple(inputs))
    found = [*between_labellers(marks), *preference_agreement([run.path for run in opened])]
    judges, warnings = _judges(opened, judge), list[str]()
    if not (judges or found):
        raise InputError("Nothing has been judged here yet. Run `t2v-eval score` first.")
    instruments = [judged[0][1] for judged in judges]
    for judged in judges:
        if measured := against_labels(subject(judged[0][1], instruments), _results(judged), marks):
            own = [one for one in measured.by_run.values() if one.figures and judged[1:]]
            found += [measured.overall, *own, *measured.by_labeller]
            if not dry_run:
                keep_audit(judged, "labels", {path: one.calibration() for path, one in measured.by_run.items()})
            results = list(map(shareable, _results(judged)))  # under the threshold that has just been stored
            warnings += trust.warnings(results, names(results))
            warnings += trust.unused_labels(results, names(results))
    if marks and not found:
        raise InputError("None of the labelled videos has been scored. Run `t2v-eval score` first.")
    if not found and probes is None:
        _refuse_to_probe_instead(held)
    kinds = KINDS if "all" in (probes or ()) or (probes is None and not found) else tuple(probes or ())
    named = [(subject(judged[0][1], instruments), _results(judged)) for judged in judges if judges[1:]]
    found += (between := list(between_judges(named)))
    found += between_readers([result for _, own in named for result in own])
    budget, failed, plans = Budget.of_command(max_cost, yes), 0, []
    to_probe = judges if kinds else []
    if between and probes is None and not (dry_run or budget.is_agreed):
        for judged in filter(_is_paid, to_probe):
            name = judged[0][1].judge
            log.info("%s is not probed, since that is paid for. To do so give --probe all.", name)
        to_probe = [judged for judged in to_probe if not _is_paid(judged)]
    with ExitStack() as stack:
        probings = [_prepare(judged, kinds, limit, base_url, budget, yes, dry_run, stack) for judged in to_probe]
        if dry_run:
            plans = [one.probes.plan() for one in probings]
        else:
            if not budget.is_agreed:
                ask_to_spend([one.probes.plan() for one in probings if not one.scorer.judge.is_free], budget)
            for probing in probings:
                measurement, missed = _measure(probing, instruments)
                found.append(measurement)
                failed += missed
    return Audit(tuple(map(_without_paths, found)), failed, tuple(plans), tuple(warnings), tuple(inputs))


def _on_benchmark(spec: str, config: JudgeConfig, limit: int | None, dry_run: bool, budget: Budget) -> Audit:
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


def _prepare(
    judged: Judged,
    kinds: Sequence[str],
    limit: int | None,
    base_url: str | None,
    budget: Budget,
    trusted: bool,
    dry_run: bool,
    stack: ExitStack,
) -> _Probing:
    """Make one judge's probes. `stack` closes the judge, and removes a dry run's videos."""
    run, instrument = judged[0]
    scorer = stack.enter_context(closing(_scorers(run, instrument, base_url, budget, trusted))).of(run.data)
    folder = Path(stack.enter_context(TemporaryDirectory())) if dry_run else run.path / "audit" / "videos"
    made = make_probes(_results(judged), kinds, limit, folder)
    if not made:
        raise InputError(f"{instrument.judge} accepted nothing that these probes could take away. Try others.")
    return _Probing(judged, ProbeRun(made, scorer, run.path / "audit"), {one.prompt.id for one in made}, scorer)


def _measure(probing: _Probing, instruments: Sequence[Instrument]) -> tuple[Measurement, int]:
    """Judge the probes, and store the figures with the verdicts that they speak of."""
    (run, instrument), ours = probing.judged[0], probing.scorer.instrument
    with closing(probing.scorer.judge):  # so that one judge's weights are freed before the next loads
        measurement, failed = probing.probes.measure(audited(run, ours).threshold)
    if run.instruments.entries(ours) != run.instruments.entries(instrument):
        note = (
            f"The run was scored under {instrument.protocol}, in a way that this release no longer has. The probes "
            f"were judged under {ours.protocol}, so these figures are not kept with those scores. {measurement.note}"
        )
        return replace(measurement, subject=f"{ours.judge} ({ours.protocol})", note=note), failed
    figures = {one.path: measurement.calibration() for one, _ in probing.judged}
    keep_audit(probing.judged, "probes", figures, probing.stories)
    return replace(measurement, subject=subject(instrument, instruments)), failed


def _without_paths(measurement: Measurement) -> Measurement:
    texts = {name: without_paths(getattr(measurement, name)) for name in ("subject", "basis", "note", "model")}
    return replace(measurement, **texts)  # type: ignore[arg-type]


def _read_imports(
    runs: Sequence[Run], plain: Sequence[RunResult], file: Path | None, stand_in: str | None
) -> list[tuple[Run, Import]]:
    """What each run is to get from the file and from the judge that stands in."""
    by_folder = from_file(plain, file) if file else {}
    imports = [(run, by_folder[run.path]) for run in runs if run.path in by_folder]
    if stand_in:
        judge = judge_meant(stand_in, {instrument.judge for run in runs for instrument in run.instruments.all()})
        imports += [(run, from_judge(run, result, judge)) for run, result in zip(runs, plain, strict=True)]
    return imports


def _withdraw(runs: Sequence[Run], name: str) -> None:
    records = [record for run in runs for record in imports_named(run.path, name)]
    if not records:
        held = {origin for run in runs for origin in origins(run.path)}
        raise InputError(
            f"These runs hold no labels from {name}. They hold those of: {', '.join(sorted(held)) or 'none'}."
        )
    withdraw_records(records)
    log.info("The labels from %s are withdrawn. Their records are kept in labels/withdrawn.", name)


def _refuse_to_probe_instead(labels: Mapping[Path, Sequence[Label]]) -> None:
    """Someone who has labelled expects figures from that work, and probes may cost money."""
    if any(label.unsure for own in labels.values() for label in own):
        raise InputError("Every label is unsure, so nothing can be measured. Label more, or give --probe all.")
    if any(PickBook(labels)):
        raise InputError(
            "These runs hold one person's picks, and none by a judge to set against them. Run `t2v-eval compare "
            "--pairwise` with a judge first, or give --probe all."
        )


def _is_paid(judged: Judged) -> bool:
    run, instrument = judged[0]
    specs = [entry.config.judge if entry.config else "" for entry in run.instruments.entries(instrument)]
    return any(not is_built_in(spec) or profile_of(spec).paid for spec in specs)  # a plug-in may be


def _judges(runs: Sequence[Run], name: str | None) -> list[Judged]:
    judges: dict[str, Judged] = defaultdict(list)
    for run in runs:
        for instrument in run.instruments.all():
            held = judges[instrument_key(instrument.without_optional())]
            held += [] if held and held[-1][0] is run else [(run, instrument)]
    known = {judged[0][1].judge for judged in judges.values()}
    meant = known if name is None else {judge_meant(name, known)}
    return [judged for judged in judges.values() if judged[0][1].judge in meant]


def _results(judged: Judged) -> list[RunResult]:
    return [result_of(run, [instrument]) for run, instrument in judged]


def _scorers(run: Run, instrument: Instrument, base_url: str | None, budget: Budget, trusted: bool) -> ScorerPool:
    """The judge that scored the run, with the options that it had then."""
    configs = [entry.config for entry in run.instruments.entries(instrument) if entry.config]
    if not configs:
        raise InputError(f"{instrument.judge}'s verdicts were imported, so it cannot be probed. Give --labels.")
    config = min(configs, key=lambda one: len(one.checks))
    if not trusted and (code := config.code_to_import()):  # the run may be someone else's
        raise InputError(f"{run.path} was scored with {code[0]!r}, and probing would run that code. To allow it: --yes")
    changed: dict[str, Any] = {"base_url": base_url if profile_of(config.judge).paid else None, "early_stop": False}
    changed["settings"] = {key: value for key, value in config.settings.items() if key not in REMOVED_SETTINGS}
    scorers = ScorerPool(config.model_copy(update=changed), budget)
    if not _is_same_judge(instrument, scorers.of(run.data).instrument):
        raise InputError(
            f"{instrument.judge} is not as it was when it scored {run.path}. Give the same --base-url, or score again."
        )
    return scorers


def _is_same_judge(then: Instrument, now: Instrument) -> bool:
    """Where the protocol has changed, the figures are not kept, so the server need only be of the same kind."""
    kinds = [one.settings.get("judge", {}).get("server") for one in (then, now)]
    if then.revision != now.revision or kinds[0] != kinds[1]:
        return False
    return then.server == now.server or then.protocol != now.protocol
