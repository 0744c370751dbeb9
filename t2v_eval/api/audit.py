"""Measure a judge."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from t2v_eval.api.report import judge_meant
from t2v_eval.audits.importing import from_file, from_judge
from t2v_eval.audits.judges import between_judges
from t2v_eval.audits.labelled import against_labels, between_labellers, collect_marks
from t2v_eval.audits.measurement import Measurement
from t2v_eval.audits.preferences import preference_agreement
from t2v_eval.audits.probing import KINDS, ProbeRun, make_probes
from t2v_eval.audits.readers import between_readers, subject
from t2v_eval.checks.faces.settings import face_settings
from t2v_eval.core import EVENTS, Instrument, RunResult, group_repeats
from t2v_eval.engine.jobs import Plan, ScorerPool, check_limit
from t2v_eval.errors import InputError, unknown
from t2v_eval.judges.catalog import is_built_in, profile_of
from t2v_eval.reporting import audit as tables
from t2v_eval.reporting import trust
from t2v_eval.reporting.comparison import Format
from t2v_eval.reporting.formats import format_of
from t2v_eval.reporting.leaderboards import names
from t2v_eval.runs.calibration import audited, keep_audit
from t2v_eval.runs.folder import Run
from t2v_eval.runs.labels import Label, read_labels, save_imported
from t2v_eval.runs.records import instrument_key
from t2v_eval.runs.results import result_of
from t2v_eval.runs.takes import open_runs
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import write_text
from t2v_eval.utils.plugins import runs_new_code

Judged = list[tuple[Run, Instrument]]  # the runs that one instrument has judged


@dataclass(frozen=True)
class Audit:
    measurements: tuple[Measurement, ...] = ()
    failed: int = 0  # probes that the same call will try again
    plans: tuple[Plan, ...] = ()  # from a dry run
    warnings: tuple[str, ...] = ()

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
        write_text(path := Path(path), self.render(format_of(path, format, get_args(Format))))
        return path


@checks_arguments
def audit(
    *runs: str | Path,
    labels: str | Path | None = None,
    probes: Sequence[str] | None = None,
    judge: str | None = None,
    base_url: str | None = None,
    limit: int | None = 8,
    dry_run: bool = False,
    max_cost: float | None = None,
    yes: bool = False,
    at_random: bool = True,
    stand_in: str | None = None,
) -> Audit:
    """Measure the judges of scored runs, and store the figures and any fitted threshold in all of those runs.

    Labels come from the runs and from the file `labels`. With none, or with `probes` (names, or "all"), the judge is
    also shown altered copies of up to `limit` of the videos, and drawings with one thing wrong.

    The file's labels are kept in the runs, and correct later reports if their videos were drawn `at_random`. So do the
    verdicts of the judge `stand_in`.
    """
    check_limit(limit)
    for name in set(probes or ()) - {*KINDS, "all"}:
        raise unknown("probe", name, (*KINDS, "all"))
    opened = open_runs(runs)
    clusters: dict[str, str] = {}
    for run in opened:  # a judge errs alike on videos of one prompt, also where they were given different ids
        run.prompts = group_repeats(run.prompts, clusters)
    plain = [result_of(run, []) for run in opened]
    imported = _import(opened, plain, Path(labels) if labels else None, at_random, stand_in, dry_run)
    marks = collect_marks(plain, imported if dry_run else {})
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
            results = _results(judged)  # under the threshold that has just been stored
            warnings += trust.warnings(results, names(results))
    if marks and not found:
        raise InputError("None of the labelled videos has been scored. Run `t2v-eval score` first.")
    if not found and probes is None and any(label.unsure for run in opened for label in read_labels(run.path)):
        raise InputError("Every label is unsure, so nothing can be measured. Label more, or give --probe all.")
    kinds = KINDS if "all" in (probes or ()) or (probes is None and not found) else tuple(probes or ())
    named = [(subject(judged[0][1], instruments), _results(judged)) for judged in judges if judges[1:]]
    found += (between := list(between_judges(named)))
    found += between_readers([result for _, own in named for result in own])
    budget, failed, plans = Budget(max_cost), 0, []
    for judged in judges if kinds else ():
        run, instrument = judged[0]
        if between and probes is None and not (dry_run or yes or max_cost is not None) and _is_paid(judged):
            log.info("%s is not probed, since that is paid for. To do so give --max-cost or --yes.", instrument.judge)
            continue
        with closing(_scorers(run, instrument, base_url, budget, yes)) as scorers, TemporaryDirectory() as scratch:
            scorer = scorers.of(run.path)
            if scorer.judge.profile.paid and not (dry_run or yes or max_cost is not None):
                raise InputError(
                    f"Probing {instrument.judge} is paid for. See --dry-run, then give --max-cost or --yes."
                )
            made = make_probes(
                _results(judged), kinds, limit, Path(scratch) if dry_run else run.path / "audit" / "videos"
            )
            if not made:
                raise InputError(f"{instrument.judge} accepted nothing that these probes could take away. Try others.")
            probing = ProbeRun(made, scorer, run.path / "audit")
            if dry_run:
                plans.append(probing.plan())
                continue
            measurement, missed = probing.measure(audited(run, instrument).threshold)
        found.append(replace(measurement, subject=subject(instrument, instruments)))
        failed += missed
        figures = {one.path: measurement.calibration() for one, _ in judged}
        keep_audit(judged, "probes", figures, {probe.prompt.id for probe in made})
    return Audit(tuple(found), failed, tuple(plans), tuple(warnings))


def _import(
    runs: Sequence[Run],
    plain: Sequence[RunResult],
    file: Path | None,
    at_random: bool,
    stand_in: str | None,
    dry_run: bool,
) -> dict[Path, list[Label]]:
    """The labels of a file and of a judge that stands in, by run. They are kept there unless this is a dry run."""
    origins = {file.name: from_file(plain, file, at_random)} if file else {}
    if stand_in:
        results = [result for judged in _judges(runs, stand_in) for result in _results(judged)]
        fullest = sorted(results, key=lambda result: result.counts["scored"])  # of one judge's ways of asking
        origins[f"judge {results[0].judge}"] = {result.folder: from_judge(result) for result in fullest}
    for origin, by_run in () if dry_run else origins.items():
        for folder, own in by_run.items():
            save_imported(folder, origin, own)
    return {run.path: [one for by_run in origins.values() for one in by_run.get(run.path, ())] for run in runs}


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
    """The judge exactly as it scored the run."""
    entries = run.instruments.entries(instrument)
    configs = [entry.config for entry in entries if entry.config and entry.asked == entry.current]
    if not configs:
        raise InputError(f"{instrument.judge}'s verdicts were imported, so it cannot be probed. Give --labels.")
    config = min(configs, key=lambda one: len(one.checks))
    asked = next(entry.asked for entry in entries if entry.config is config)
    settings = face_settings(asked) | config.settings  # the defaults may have changed since
    if instrument.protocol in ("default@1", "choices@1"):  # no longer the default, and perhaps not the run's only one
        settings |= {"method": instrument.settings[EVENTS].get("method", "video")}
    named = [*config.checks, str(settings.get("face_reader")), *([] if is_built_in(config.judge) else [config.judge])]
    for name in () if trusted else filter(runs_new_code, named):  # the run may be someone else's
        raise InputError(f"{run.path} was scored with {name!r}, and probing would run that code. To allow it: --yes")
    changed = {
        "base_url": base_url if profile_of(config.judge).paid else None,
        "early_stop": False,
        "settings": settings,
    }
    scorers = ScorerPool(config.model_copy(update=changed), budget)
    if run.instruments.entries(scorers.of(run.path).instrument) != entries:
        raise InputError(
            f"{instrument.judge} is not as it was when it scored {run.path}. Give the same --base-url, or score again."
        )
    return scorers
