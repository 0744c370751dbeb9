"""The labelling page's questions as a spreadsheet, with the videos beside it under names that tell nothing."""

from collections.abc import Sequence
from pathlib import Path

from t2v_eval.errors import InputError
from t2v_eval.reporting.data import as_csv
from t2v_eval.reporting.labelling.questions import questions_on
from t2v_eval.reporting.media import copy_playable
from t2v_eval.runs.draws import blind_name
from t2v_eval.runs.video_files import VideoFile
from t2v_eval.utils.files import write_text

COLUMNS = ("video", "event number", "question", "choices", "answer", "labeller")


def check_sheet(path: Path) -> None:
    """Raise `InputError` unless the path is that of a CSV file that does not exist yet."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"The sheet is a CSV file. Call it {path.with_suffix('.csv')}.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's answers. Give another name.")


def write_sheet(videos: Sequence[VideoFile], path: Path, labeller: str) -> None:
    """Write a row for each question, and copy the videos beside the sheet. An unplayable one is answered "unsure"."""
    folder = path.with_name(f"{path.stem}_videos")
    rows = []
    by_blind_name = {blind_name(video.prompt, video.seed, video.sha256): video for video in videos}
    for name, video in by_blind_name.items():
        file = folder / f"{name}.mp4"
        plays = copy_playable(video.file, file)
        for number, question in enumerate(questions_on(video.prompt.events), 1):
            choices = ", ".join(question.keys.values())
            cells = f"{folder.name}/{file.name}", number, question.text, choices, "" if plays else "unsure", labeller
            rows.append(dict(zip(COLUMNS, cells, strict=True)))
    write_text(path, "\ufeff" + as_csv(COLUMNS, rows))  # without the mark, Excel garbles the quotation marks
