"""Finds the videos made elsewhere that a `score` command names, and the run that each model's go into."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from t2v_eval.api.provenance import suite_used
from t2v_eval.api.suites import SuiteSpec, length_to_stage_for, open_suite
from t2v_eval.core import Mode, Prompt, Suite, digest
from t2v_eval.errors import InputError
from t2v_eval.matching.match import Matching, check_match_option, counts_positions, list_videos, match_videos
from t2v_eval.runs.folder import MANIFEST, Run, is_run
from t2v_eval.runs.outside import OutsideVideos
from t2v_eval.runs.own_stories import with_stored_stories
from t2v_eval.runs.records import Manifest
from t2v_eval.staging.shots import in_shots
from t2v_eval.suites.given import Events, story_of_events
from t2v_eval.suites.selection import Selection
from t2v_eval.utils import log
from t2v_eval.utils.files import readable, slug

NAMES_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class OutsideTarget:
    """The arguments of `score` that describe videos made elsewhere: a folder with a suite, or one video with events."""

    path: Path
    suite: SuiteSpec | None
    events: Prompt | Events
    out: str | Path | None
    model: str | None
    mode: Mode
    match: str
    mapping: Path | None
    selection: Selection
    events_per_shot: int | None
    seconds: float | None
    limit: int | None
    replace: bool

    @property
    def out_folder(self) -> Path:
        """The folder of the run, or of the runs if there are several models."""
        return Path(self.out) if self.out else Path("runs", slug(self.model or self.path.resolve().stem))

    def find_videos(self) -> list[OutsideVideos]:
        """Return a batch of videos for each model. Nothing is written."""
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist. Give a run, a folder of videos, or one video.")
        if bool(self.suite) == bool(self.events):
            raise InputError(
                f"{self.path} is not a run, so say what it should show: --suite SUITE for a folder of videos, "
                "or --event TEXT (once per event) for one video."
            )
        return self._folder_batches(self.suite) if self.suite else [self._single_video_batch()]

    def _single_video_batch(self) -> OutsideVideos:
        """Return a batch of the one video, as a story of the given events that is added to the run's others."""
        prompt = story_of_events(self.events, readable(self.path.resolve().stem), "events")
        manifest = Manifest(model=readable(self.model or "video"), suite="events")
        suite = Suite(name=manifest.suite, prompts=(prompt,))
        videos = {(prompt.id, 0): self.path}
        return OutsideVideos(self.out_folder, manifest, suite, videos, add=True, source=self.path, replace=self.replace)

    def _folder_batches(self, spec: SuiteSpec) -> list[OutsideVideos]:
        """Match the folder's videos to the suite's stories, and return a batch for each model."""
        if not self.path.is_dir():
            raise InputError(
                f"--suite goes with a folder of videos. Give {self.path.parent}, or use --event for one video."
            )
        check_match_option(self.match)
        folder = self.out_folder
        model_runs = [manifest.parent for manifest in sorted(folder.glob(f"*/{MANIFEST}"))]
        suite, matchings = self._match_folder(spec, earlier_run=model_runs[0] if model_runs else folder)
        _warn_if_categories(self.path, matchings)
        holds_model_runs = bool(model_runs) and not is_run(folder)
        batches = []
        for matching in matchings:
            needs_subfolder = len(matchings) > 1 or (matching.in_subfolder and holds_model_runs)
            asked = self._keep_chosen_stories(matching, suite)
            _log_counts(matching)
            batch = OutsideVideos(
                out=folder / _run_folder_name(matching.model) if needs_subfolder else folder,
                manifest=Manifest.of(matching.model, suite),
                suite=asked,
                videos=matching.matched,
                incomplete=matching.incomplete,
                source=self.path,
                replace=self.replace,
                may_mix=bool(self.out or self.model),
            )
            batches.append(batch)
        return batches

    def _match_folder(self, spec: SuiteSpec, earlier_run: Path) -> tuple[Suite, list[Matching]]:
        """Load the version of the suite that the videos were made from, and match them to its stories.

        If `earlier_run` is a run, its own stories and clip length are kept.
        """
        stored = Run.open(earlier_run) if is_run(earlier_run) else None

        def load(mode: Mode, seconds: float | None) -> Suite:
            suite = open_suite(spec, mode, self.selection, self.events_per_shot, seconds, earlier_run)
            return with_stored_stories(suite, stored)

        seconds = length_to_stage_for(self.seconds, [], stored.manifest if stored else None)
        requested = load(self.mode, seconds)
        listed = list_videos(self.path, in_shots(requested).prompts, self.match, self.mapping)
        files = [entry.path for entry in listed if not entry.spare]
        used = suite_used(files, requested, self.mode, seconds, load)
        suite = self.selection.apply(in_shots(used))
        # Names are read against every story, so that a choice changes no reading. Row numbers count the chosen ones.
        candidates = suite.asked() if counts_positions(self.match) else suite.prompts
        matchings = match_videos(
            self.path,
            candidates,
            by=self.match,
            mapping=self.mapping,
            model=self.model and readable(self.model),
            limit=self.limit,
            listed=listed if used is requested else None,  # other stories may group loose frames differently
        )
        return suite, matchings

    def _keep_chosen_stories(self, matching: Matching, suite: Suite) -> Suite:
        """Drop the stories outside the selection and the limit from `matching`. Return a suite asking for the rest."""
        log.info("%s: read by %s.", matching.model, matching.reading)
        chosen = [prompt.id for prompt in suite.asked()]
        if dropped := matching.keep(set(chosen)):
            hint = "" if self.selection.narrows else "; --all adds them"
            log.info("%s: %d videos are of stories that are not chosen%s.", matching.model, dropped, hint)
        if not self.limit:
            return suite
        if not counts_positions(self.match):  # the limit then counts the stories that have a video
            with_video = matching.stories
            chosen = [story for story in chosen if story in with_video]
        if chosen:
            suite = suite.model_copy(update={"chosen": frozenset(chosen[: self.limit])})
        matching.keep({prompt.id for prompt in suite.asked()})
        return suite


def _run_folder_name(model: str) -> str:
    """Return a model's name as a folder name, with a hash added if characters had to change."""
    return model if slug(model) == model else f"{slug(model)}-{digest(model)[:6]}"


def _log_counts(matching: Matching) -> None:
    """Log how many videos are matched, missing and extra."""
    log.info(
        "%s: %d matched, %d missing%s, %d extra%s",
        matching.model,
        len(matching.matched),
        len(matching.missing),
        _examples(matching.missing),
        len(matching.extra),
        _examples([file.name for file in matching.extra]),
    )


def _warn_if_categories(path: Path, matchings: Sequence[Matching]) -> None:
    """Warn if the subfolders share at most a tenth of their stories, and so may be categories and not models."""
    folders_per_story = Counter(story for matching in matchings for story in matching.stories)
    shared = sum(count > 1 for count in folders_per_story.values())
    if len(matchings) > 1 and 10 * shared <= len(folders_per_story):
        log.warning(
            "The folders in %s%s share %s story, so they may be categories and not models. Each is scored as a "
            "model. If they hold one model's videos, add --model NAME.",
            path,
            _examples([matching.model for matching in matchings]),
            "hardly a" if shared else "no",
        )


def _examples(names: Sequence[str]) -> str:
    """Return the first few names in brackets, to follow a count, or "" if there are none."""
    more = ", ..." if len(names) > NAMES_SHOWN else ""
    return f" ({', '.join(names[:NAMES_SHOWN])}{more})" if names else ""
