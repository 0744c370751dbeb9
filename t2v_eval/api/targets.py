"""Which videos made elsewhere a score command means."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from t2v_eval.api.provenance import suite_used
from t2v_eval.api.suites import SuiteSpec, length_to_stage_for, open_suite
from t2v_eval.core import Mode, Prompt, Suite, digest
from t2v_eval.errors import InputError
from t2v_eval.matching.match import Matching, check_way, counts_positions, match_videos
from t2v_eval.runs.folder import MANIFEST, Run, is_run
from t2v_eval.runs.outside import OutsideVideos
from t2v_eval.runs.own_stories import with_own_stories
from t2v_eval.runs.records import Manifest
from t2v_eval.staging.shots import in_shots
from t2v_eval.suites.given import Events, story_of_events
from t2v_eval.suites.selection import Selection
from t2v_eval.utils import log
from t2v_eval.utils.files import readable, slug

NAMES_SHOWN = 5


def find_outside_videos(
    path: Path,
    suite: SuiteSpec | None,
    mode: Mode,
    events: Prompt | Events,
    out: str | Path | None,
    model: str | None,
    match: str,
    mapping: str | Path | None,
    selection: Selection,
    events_per_shot: int | None = None,
    limit: int | None = None,
    replace: bool = False,
    seconds: float | None = None,
) -> tuple[Path, list[OutsideVideos]]:
    """The output folder, and each model's videos."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a run, a folder of videos, or one video.")
    if bool(suite) == bool(events):
        raise InputError(
            f"{path} is not a run, so say what it should show: --suite SUITE for a folder of videos, "
            "or --event TEXT (once per event) for one video."
        )
    folder = Path(out) if out else Path("runs", slug(model or path.resolve().stem))
    if not suite:
        return folder, [_one_video(path, events, folder, model, replace)]
    if not path.is_dir():
        raise InputError(f"--suite goes with a folder of videos. Give {path.parent}, or use --event for one video.")
    check_way(match)
    begun = next((manifest.parent for manifest in sorted(folder.glob(f"*/{MANIFEST}"))), folder)
    held = Run.open(begun) if is_run(begun) else None

    def load(mode: Mode, length: float | None) -> Suite:
        return with_own_stories(open_suite(suite, mode, selection, events_per_shot, length, begun), held)

    length = length_to_stage_for(seconds, [], held.manifest if held else None)
    loaded = selection.apply(in_shots(suite_used(path, mode, length, load)))
    # Names are read against every story, so that a choice changes no reading. Row numbers count the chosen ones.
    among = loaded.asked() if counts_positions(match) else loaded.prompts
    model = model and readable(model)
    matchings = match_videos(
        path, among, by=match, mapping=Path(mapping) if mapping else None, model=model, limit=limit
    )
    _warn_if_categories(path, matchings)
    found = []
    for matching in matchings:
        name = matching.model
        log.info("%s: read by %s.", name, matching.reading)
        if unchosen := matching.keep({prompt.id for prompt in loaded.asked()}):
            log.info(
                "%s: %d videos are of stories that are not chosen%s.",
                name,
                unchosen,
                "" if selection.narrows else "; --all adds them",
            )
        asked = loaded
        if limit:
            filmed = {story for story, _ in matching.videos}
            first = [prompt.id for prompt in loaded.asked() if prompt.id in filmed or counts_positions(match)][:limit]
            asked = loaded.model_copy(update={"chosen": frozenset(first)}) if first else loaded
            matching.keep({prompt.id for prompt in asked.asked()})
        log.info(
            "%s: %d matched, %d missing%s, %d extra%s",
            name,
            len(matching.videos),
            len(matching.missing),
            _some(matching.missing),
            len(matching.extra),
            _some([file.name for file in matching.extra]),
        )
        own = slug(name) if slug(name) == name else f"{slug(name)}-{digest(name)[:6]}"
        manifest = Manifest.of(name, loaded)
        home = (
            folder / own
            if len(matchings) > 1 or (matching.in_subfolder and begun != folder and not is_run(folder))
            else folder
        )
        batch = OutsideVideos(
            *(home, manifest, asked, matching.videos, matching.clips, matching.frames),
            incomplete=matching.incomplete,
            source=path,
            replace=replace,
            may_mix=bool(out or model),
        )
        found.append(batch)
    return folder, found


def _warn_if_categories(path: Path, matchings: Sequence[Matching]) -> None:
    stories = Counter(story for matching in matchings for story in {story for story, _ in matching.videos})
    if matchings[1:] and 10 * sum(count > 1 for count in stories.values()) <= len(stories):
        log.warning(
            "The folders in %s%s share %s story, so they may be categories and not models. Each is scored as a "
            "model. If they hold one model's videos, add --model NAME.",
            *(path, _some([one.model for one in matchings]), "hardly a" if stories.total() > len(stories) else "no"),
        )


def _one_video(path: Path, events: Prompt | Events, out: Path, model: str | None, replace: bool) -> OutsideVideos:
    prompt = story_of_events(events, readable(path.resolve().stem), "events")
    manifest = Manifest(model=readable(model or "video"), suite="events")
    suite = Suite(name=manifest.suite, prompts=(prompt,))
    return OutsideVideos(out, manifest, suite, {(prompt.id, 0): path}, add=True, source=path, replace=replace)


def _some(names: Sequence[str]) -> str:
    more = ", ..." if len(names) > NAMES_SHOWN else ""
    return f" ({', '.join(names[:NAMES_SHOWN])}{more})" if names else ""
