"""Run folders with invented verdicts, for measuring and testing reports without a judge."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image, ImageDraw

from t2v_eval.core.emotions import EMOTIONS
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.story import Question, Source, Twin
from t2v_eval.core.verdict import EVENTS, Answer, CheckResult, Exchange, Face, Finding, Instrument, Observation
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import Item, Manifest, VideoRecord
from t2v_eval.runs.stamps import stamp
from t2v_eval.runs.verdicts import VerdictStore
from t2v_eval.utils.files import sha256

SECONDS, FPS = 3, 4
INVENTED = Instrument(judge="invented", protocol="none@1", votes=3, note="These verdicts are random numbers.")
FACE_BOX = (0.0, 0.0, 0.25, 0.5)
FACE_COLOUR = (0, 200, 0)


def clip_frames(shade: int = 0) -> list[Image.Image]:
    """Frame n has 20 n of red, and a patch of `FACE_COLOUR` in `FACE_BOX`."""
    frames = [Image.new("RGB", (128, 72), (20 * number, 0, shade)) for number in range(SECONDS * FPS)]
    for frame in frames:
        ImageDraw.Draw(frame).rectangle((0, 0, 32, 36), FACE_COLOUR)
    return frames


def twin_stories(count: int) -> list[Prompt]:
    """Invent `count` stories, in pairs of twins, each with two actions, an expression and a question."""
    stories = []
    for number in range(count):
        twin = Twin(pair=f"pair-{number // 2}", belief="false" if number % 2 else "true")
        place, emotion = ("box", "basket")[number % 2], list(EMOTIONS)[number // 2 % len(EMOTIONS)]
        events = (
            Event(text=f"A man moves ball {number // 2} from the basket to the box"),
            Event(text=f"A woman opens the {place}"),
            Event(text=f"She looks {emotion}", kind="expression", actor="the woman", emotion=emotion, cause=1),
        )
        stories.append(
            Prompt(
                id=f"story-{number}",
                text=" ".join(f"{event.text}." for event in events),
                events=events,
                source=Source(name=("kitchen", "garden")[number // 2 % 2], id=str(number)),
                tags=(("easy", "medium", "hard")[number // 2 % 3],),
                twin=twin,
                questions=(Question(text="Where will she look?", answer=place, options=("box", "basket")),),
            )
        )
    return stories


def invented_votes(skill: float) -> Callable[[Item], list[CheckResult]]:
    """Return a function that invents an item's three votes, which say yes with about the chance `skill`.

    They are as long as a hosted judge's.
    """

    def votes_for(item: Item) -> list[CheckResult]:
        """Invent the item's votes, the same each time."""
        rng = random.Random(f"{skill} {item.key}")
        truth = [rng.random() < skill for _ in item.prompt.events]
        votes = []
        for number in range(INVENTED.votes):
            findings = []
            for place, (event, shown) in enumerate(zip(item.prompt.events, truth, strict=True)):
                yes = shown != (rng.random() < 0.05)
                seen = (
                    event.emotion
                    if yes
                    else rng.choice([emotion for emotion in (*EMOTIONS, None) if emotion != event.emotion])
                )
                face = Face(observed=seen, time=place + 0.5, box=FACE_BOX if seen else None) if event.emotion else None
                start, end = (place, place + 0.75) if yes else (None, None)
                reason = f"Vote {number + 1} {'sees' if yes else 'misses'} event {place + 1} in the frames."
                change = Observation(time=place, seen="<b>not yet</b>"), Observation(time=place + 0.75, seen="done")
                findings.append(
                    Finding(p=yes, start=start, end=end, reason=reason, face=face, change=None if face else change)
                )
            answer = Answer(question=0, way="direct", probabilities=(lean := rng.random(), 1 - lean))
            exchange = Exchange(sent=item.prompt.text * 8, received="A long reply. " * 60)
            frames = tuple(n / 2 for n in range(2 * SECONDS))
            votes.append(
                CheckResult(findings=dict(enumerate(findings)), answers=(answer,), frames=frames, exchanges=(exchange,))
            )
        return votes

    return votes_for


def write_run(
    folder: Path,
    prompts: Sequence[Prompt],
    video: Callable[[Item], Path | None],
    votes: Callable[[Item], Sequence[CheckResult]],
    *,
    model: str = "",
    suite: str = "invented",
    seeds: tuple[int, ...] = (0,),
    instrument: Instrument = INVENTED,
) -> Run:
    """Write a run of the prompts, with the file that `video` and the results that `votes` give for each item."""
    run = Run(folder, Manifest(model=model or folder.name, suite=suite, seeds=seeds), prompts)
    run.save()
    run.add_instrument(instrument)
    verdicts = VerdictStore(run, instrument)
    for item in run.items:
        if file := video(item):
            record = VideoRecord(
                id=item.prompt.id, seed=item.seed, file=str(file), sha256=sha256(file), stamp=stamp(file)
            )
            run.videos.put(item.key, record)
            for number, result in enumerate(votes(item)):
                verdicts.add(item, sha256(file), EVENTS, number, result)
    return run
