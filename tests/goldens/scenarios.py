"""Scores two stored animatics in each way of judging, and keeps what was sent, what was found and the JSON report."""

import json
import shutil
import zlib
from pathlib import Path
from unittest import mock

import t2v_eval
from t2v_eval.judges.base import Written
from tests.hostedjudge.fake_judge import FakeJudge, completion, images_of, question, verdicts

STORED = Path(__file__).parents[1] / "stored/format-1/wide"
CASCADE = {"face_detector": "cascade"}
SCENARIOS = {
    "hosted-change": {"judge_settings": CASCADE},
    "hosted-choices-change": {"protocol": "choices", "judge_settings": CASCADE},
    "local-change": {"judge_settings": CASCADE},
    "hosted-written": {"votes": 2, "checks": ["beliefs", "identity"], "judge_settings": CASCADE},
    "hosted-storyeval": {"protocol": "storyeval", "votes": 1},
    "local-beliefs": {"checks": ["beliefs"], "judge_settings": CASCADE},
}


def answer(request):
    """Arbitrary letters that depend on the question alone, from a judge that sees faces."""
    text = question(request)
    blocks = text.split("Question ")[1:]
    if not blocks or "blurred" in text:
        return verdicts(request)
    letters = ["A" if "visible" in block else "AB"[zlib.crc32(block.encode()) % 2] for block in blocks]
    return completion(json.dumps({f"q{number}": letter for number, letter in enumerate(letters, 1)}))


def scripted_logits(model, frames, turns):
    """Stands in for the network, whose last digits differ between processors."""
    import torch

    times = [frame.time for frame in frames]
    seeds = [zlib.crc32(f"(Turn(text={turn.text!r}, opening={turn.opening!r}), {times})".encode()) for turn in turns]
    return torch.stack([3 * torch.rand(400, generator=torch.Generator().manual_seed(seed)) for seed in seeds])


def run(name, folder, tiny_model):
    """Score the stored videos as the named scenario says, and return the data that its golden file pins."""
    (videos := folder / "videos").mkdir(parents=True)
    for file in (STORED / "videos").iterdir():
        shutil.copy(file, videos / f"{file.name.split('.')[0]}.mp4")
    options = {"suite": STORED / "suite.jsonl", "out": folder / "run", **SCENARIOS[name]}
    if name.startswith("hosted"):
        with FakeJudge(answer=answer) as server:
            options["judge_settings"] = options.get("judge_settings", {}) | {"revision": "1"}
            t2v_eval.score(videos, judge="openai:imitation", base_url=server.url, **options)
        sent = sorted(map(described, server.requests))
    else:
        sent = []

        def next_token(model, frames, turns):
            sent.extend(f"{sizes(frame.image for frame in frames)} {model.chat.render(frames, t)}" for t in turns)
            return scripted_logits(model, frames, turns)

        def generate(model, frames, turn, *sampling):
            sent.append(f"{sampling} {model.chat.render(frames, turn)}")
            return Written("Two people meet.")

        with mock.patch.multiple(
            "t2v_eval.judges.local.model.VisionLanguageModel", next_token=next_token, generate=generate
        ):
            t2v_eval.score(videos, judge=f"hf:{tiny_model}", **options)
    report = t2v_eval.report(folder / "run")
    (result,) = report.to_dict()["runs"]
    return rounded(
        {
            "settings": result["instrument"]["settings"],
            "requests": list(dict.fromkeys(sent)),
            "frames": [[vote.frames for vote in video.votes] for video in report.runs[0].videos],
            "report": {key: result[key] for key in ("protocol", "counts", "metrics", "confusion")},
            "videos": [{key: video[key] for key in ("id", "status", "events")} for video in result["videos"]],
        }
    )


def sizes(images):
    """Coarse, since a face's box can move by a pixel from one processor to another."""
    return [(round(image.width / 16), round(image.height / 16)) for image in images]


def described(request):
    """Return a request as one line: its text, its pictures' sizes, its other fields and a hash of its schema."""
    body = dict(request.json)
    parts = [part.get("text", "[image]") for part in body.pop("messages")[0]["content"]]
    schema = zlib.crc32(json.dumps(body.pop("response_format", None)).encode())
    return f"{' '.join(parts)} {sizes(images_of(request))} {body} {schema}"


def rounded(data):
    return json.loads(json.dumps(data), parse_float=lambda text: round(float(text), 4))
