"""Whether a viewer can tell who knows what: questions, twins and implied events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from t2v_eval.core import Prompt, Unscored, VideoResult
from t2v_eval.metrics.sequence import readings


def answer_credit(video: VideoResult) -> dict[tuple[str, int], float]:
    """By way of asking and question: 1 if the votes' likeliest option is the answer. A tie shares the credit."""
    given = defaultdict(list)
    for vote in video.brief_votes:
        for answer in vote.answers:
            given[answer.way, answer.question].append(answer.probabilities)
    credit: dict[tuple[str, int], float] = {}
    for (way, number), votes in given.items():
        question = video.prompt.questions[number]
        totals = [sum(column) for column in zip(*votes, strict=True)]
        best = [option for option, total in zip(question.options, totals, strict=True) if total > max(totals) - 1e-9]
        credit[way, number] = best.count(question.answer) / len(best)
    return credit


def implied_scores(video: VideoResult) -> Iterator[tuple[str, float]]:
    """The three outcomes of a prompt with withheld events. The set-up is every told event before the last of them."""
    withheld = [index for index, event in enumerate(video.prompt.events) if event.withheld]
    if not withheld:
        return
    events, flags = video.prompt.events, _as_wanted(video)
    # Looking on that must not happen is part of the set-up. Any other such event is a wrong outcome.
    outcome = withheld + [at for at, one in enumerate(events) if one.absent and one.during is None]
    setup = [at for at, one in enumerate(events) if at not in outcome and (at < withheld[-1] or one.absent)]
    outcome = _deciding(video.prompt, outcome)
    staged = [met for met in flags if all(met[index] for index in setup)]
    right = sum(all(met[index] for index in outcome) for met in staged)
    yield "setup_not_shown", 1 - len(staged) / len(flags)
    yield "wrong_inference", (len(staged) - right) / len(flags)
    yield "right_inference", right / len(flags)


def twin_pairs(videos: Iterable[VideoResult], unscored: Unscored) -> Iterator[tuple[VideoResult, VideoResult]]:
    """Each pair's true-belief and false-belief videos: those of one seed, then the others in the order of theirs."""
    pairs: dict[tuple[str, str], dict[str, dict[int, VideoResult]]] = defaultdict(lambda: {"true": {}, "false": {}})
    for video in videos:
        if twin := video.prompt.twin:
            pairs[twin.pair, video.prompt.mode][twin.belief][video.seed] = video
    for pair in pairs.values():
        true, false = pair["true"], pair["false"]
        rest = sorted(true.keys() - false.keys()), sorted(false.keys() - true.keys())
        for first, second in (*((seed, seed) for seed in true if seed in false), *zip(*rest, strict=False)):
            if unscored == "zero" or (true[first].scored and false[second].scored):
                yield true[first], false[second]


def twin_scores(first: VideoResult, second: VideoResult) -> Iterator[tuple[str, float]]:
    """A pair's scores, by events and by each way of asking. Both must be right on what tells them apart."""
    both = shows_difference(first, second.prompt) * shows_difference(second, first.prompt)
    yield "twin_pairs", both
    if first.drawn_when_told:
        yield "inference_if_drawn", both
    ours, theirs = _answers_difference(first, second.prompt), _answers_difference(second, first.prompt)
    for way in ours.keys() & theirs.keys():
        yield f"twin_pairs_{way}", ours[way] * theirs[way]


def shows_difference(video: VideoResult, twin: Prompt) -> float:
    """Whether all the events that decide its pair are as the story has them."""
    if not video.scored:
        return 0.0
    deciding, flags = deciding_events(video.prompt, twin), _as_wanted(video)
    return sum(all(met[index] for index in deciding) for met in flags) / len(flags)


def deciding_events(prompt: Prompt, twin: Prompt) -> list[int]:
    """The events that the twin lacks (all, if it lacks none), and those that must not happen."""
    shared = {twin.events[index].text for index in twin.required}
    own = [index for index in prompt.required if prompt.events[index].text not in shared] or prompt.required
    return _deciding(prompt, own + [index for index, event in enumerate(prompt.events) if event.absent])


def _deciding(prompt: Prompt, indices: list[int]) -> list[int]:
    """These events without those that follow a deciding one, such as the face after the first search."""
    events = prompt.events
    end = next((index for index in prompt.required if events[index].first), len(events))
    return [index for index in indices if index <= end or events[index].absent]


def _as_wanted(video: VideoResult) -> list[list[bool]]:
    """For each reading, whether each event is as the story has it: seen or, if it must not happen, not seen."""
    events = video.prompt.events
    return [[seen != one.absent for seen, one in zip(flags, events, strict=True)] for flags in readings(video.events)]


def _answers_difference(video: VideoResult, twin: Prompt) -> dict[str, float]:
    """By way: whether the questions whose answer the twin does not share are right; all, if it shares them all."""
    shared = {(question.text, question.answer) for question in twin.questions}
    credits = answer_credit(video)
    asked = {number: video.prompt.questions[number] for _, number in credits}
    own = {number for number, question in asked.items() if (question.text, question.answer) not in shared}
    right: dict[str, float] = {}
    for (way, number), credit in credits.items():
        if number in (own or asked):
            right[way] = right.get(way, 1.0) * credit
    return right
