"""The report as a page that opens offline."""

import base64
import json
import tempfile
import zipfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from t2v_eval.core import EMOTIONS
from t2v_eval.metrics.breakdowns import ASPECTS
from t2v_eval.metrics.catalog import describe
from t2v_eval.reporting import figures, gallery, methods, trust, words
from t2v_eval.reporting.evidence import evidence
from t2v_eval.reporting.leaderboards import Leaderboard
from t2v_eval.reporting.links import Links
from t2v_eval.reporting.media import Embedded, Folder, Media
from t2v_eval.reporting.outcomes import PairVerdicts, pair_verdicts
from t2v_eval.reporting.templating import fill
from t2v_eval.utils.files import replacing, write_text

GROUPS_PER_CHUNK = 20
INLINE_BYTES = 1 << 20  # evidence beyond this waits in files, so that a large report opens as fast as a small one


def render(boards: Sequence[Leaderboard]) -> str:
    """Return the report as one HTML page, with the videos embedded in it."""
    return _render_page(boards, Embedded())


def save(boards: Sequence[Leaderboard], path: Path) -> list[Path]:
    """Write the page and a folder of its media beside it, or both in one archive if `path` ends in .zip."""
    if path.suffix.lower() == ".zip":
        _save_zip(boards, path)
        return [path]
    folder = Folder(path)
    write_text(path, _render_page(boards, folder))
    folder.tidy()
    return [path, folder.path] if folder.used else [path]


def _save_zip(boards: Sequence[Leaderboard], path: Path) -> None:
    """Write the page and its folder of media into a zip file."""
    with (
        replacing(path) as draft,
        tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as scratch,
        zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive,
    ):
        page = Path(scratch, "report.html")
        write_text(page, _render_page(boards, Folder(page, earlier_page=path)))
        for file in sorted(Path(scratch).rglob("*.*")):
            compression = zipfile.ZIP_STORED if file.suffix == ".mp4" else zipfile.ZIP_DEFLATED
            archive.write(file, file.relative_to(scratch), compression)


def _render_page(boards: Sequence[Leaderboard], media: Media) -> str:
    """Return the page's HTML, and store its videos and evidence through `media`."""
    entries = [(board, entry) for board in boards for entry in board.entries]
    runs, links = [entry.run for _, entry in entries], Links(boards)
    groups = gallery.groups(runs)
    inline, addresses = _evidence_chunks(groups, media, pair_verdicts(runs))
    media.log_warnings()
    index = gallery.index(runs, groups) | {
        "runs": [
            {
                "key": links.key(entry),
                "name": entry.name,
                "colour": figures.colour_of(entry),
                "board": board.title if len(boards) > 1 else None,
                "zero": entry.run.unscored == "zero",
            }
            for board, entry in entries
        ],
        "emotions": list(EMOTIONS),
        "perChunk": GROUPS_PER_CHUNK,
        "addresses": addresses,
    }
    return fill(
        "report",
        ["index", "filters", "stills", "timeline", "event", "card", "story", "gallery"],
        sections=[(board, figures.draw(board, "svg", only_breakdowns=True)) for board in boards],
        runs=runs,
        stories=len({video.prompt.story_key for run in runs for video in run.videos}),
        index=index,
        inline=inline,
        links=links,
        media=media,
        methods=methods.paragraphs(runs),
        EMOTIONS=EMOTIONS,
        words=words,
        trust=trust,
        colour=figures.colour_of,
        base64=lambda image: base64.b64encode(image).decode(),
        describe=describe,
        ASPECTS=ASPECTS,
        version=version("t2v-eval"),
    )


def _evidence_chunks(
    groups: list[list[gallery.StoryVideos]], media: Media, pairs: PairVerdicts
) -> tuple[dict[int, object], dict[int, str]]:
    """Cut the evidence into numbered chunks. Return those that go into the page, and the addresses of the others."""
    inline: dict[int, object] = {}
    addresses, size = {}, 0
    for number, start in enumerate(range(0, len(groups), GROUPS_PER_CHUNK)):
        chunk = []
        for group in groups[start : start + GROUPS_PER_CHUNK]:
            chunk.append([evidence(story_videos, media.show, pairs) for story_videos in group])
        if isinstance(media, Folder):
            text = json.dumps(chunk, separators=(",", ":"))
            size += len(text)
            if size > INLINE_BYTES:
                addresses[number] = media.script(f"document.currentScript.evidence = {text};\n")
                continue
        inline[number] = chunk
    return inline, addresses
