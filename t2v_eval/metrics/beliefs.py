"""Whether a viewer can tell who knows what: questions, twins and implied events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from t2v_eval.core import Prompt, Unscored, VideoResult
from t2v_eval.metrics.sequence import readings


def answer_credit(video: VideoResult) -> dict[tuple[str, int], float]:
    """Return the credit by (way of asking, question): 1 if the votes' likeliest option is right. Ties share it."""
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
    """Yield the shares of the three outcomes of an implied story: set-up not shown, wrong or right inference.

    The set-up is every told event before the last withheld one. A prompt that withholds nothing yields nothing.
    """
    withheld = [index for index, event in enumerate(video.prompt.events) if event.withheld]
    if not withheld:
        return
    events, flags = video.prompt.events, _events_met(video)
    # Looking on that must not happen is part of the set-up. Any other such event is a wrong outcome.
    outcome = withheld + [index for index, event in enumerate(events) if event.absent and event.during is None]
    setup = [
        index for index, event in enumerate(events) if index not in outcome and (index < withheld[-1] or event.absent)
    ]
    outcome = _up_to_first_decisive(video.prompt, outcome)
    staged = [met for met in flags if all(met[index] for index in setup)]
    right = sum(all(met[index] for index in outcome) for met in staged)
    yield "setup_not_shown", 1 - len(staged) / len(flags)
    yield "wrong_inference", (len(staged) - right) / len(flags)
    yield "right_inference", right / len(flags)


def twin_pairs(videos: Iterable[VideoResult], unscored: Unscored) -> Iterator[tuple[VideoResult, VideoResult]]:
    """Yield (true-belief video, false-belief video) for each pair of twins.

    Videos with the same seed go together, and the rest are paired in the order of their seeds.
    """
    pairs: dict[tuple[str, str], dict[str, dict[int, VideoResult]]] = defaultdict(lambda: {"true": {}, "false": {}})
    for video in videos:
        if twin := video.prompt.twin:
            pairs[twin.pair, video.prompt.mode][twin.belief][video.seed] = video
    for pair in pairs.values():
        true, false = pair["true"], pair["false"]
        seeds = [(seed, seed) for seed in true if seed in false]
        seeds += zip(sorted(true.keys() - false.keys()), sorted(false.keys() - true.keys()), strict=False)
        for true_seed, false_seed in seeds:
            if unscored == "zero" or (true[true_seed].scored and false[false_seed].scored):
                yield true[true_seed], false[false_seed]


def twin_scores(first: VideoResult, second: VideoResult) -> Iterator[tuple[str, float]]:
    """Yield (metric, score) for a pair of twins. Both must be right on what tells them apart."""
    both = shows_difference(first, second.prompt) * shows_difference(second, first.prompt)
    yield "twin_pairs", both
    if first.drawn_when_told:
        yield "inference_if_drawn", both
    ours = _credit_on_differing_questions(first, second.prompt)
    theirs = _credit_on_differing_questions(second, first.prompt)
    for way in ours.keys() & theirs.keys():
        yield f"twin_pairs_{way}", ours[way] * theirs[way]


def shows_difference(video: VideoResult, twin: Prompt) -> float:
    """Return 1 if the video is right on all the events that tell it from its twin, and else 0.

    Under the mean rule it is the share of the votes in which it is.
    """
    if not video.scored:
        return 0.0
    deciding, flags = deciding_events(video.prompt, twin), _events_met(video)
    return sum(all(met[index] for index in deciding) for met in flags) / len(flags)


def deciding_events(prompt: Prompt, twin: Prompt) -> list[int]:
    """Return the indices of the events that the twin lacks (all, if none), and of the forbidden ones."""
    shared = {twin.events[index].text for index in twin.required}
    differing = [index for index in prompt.required if prompt.events[index].text not in shared] or prompt.required
    forbidden = [index for index, event in enumerate(prompt.events) if event.absent]
    return _up_to_first_decisive(prompt, differing + forbidden)


def _up_to_first_decisive(prompt: Prompt, indices: list[int]) -> list[int]:
    """Drop from `indices` the required events after the first decisive one, such as a face after a search."""
    events = prompt.events
    end = next((index for index in prompt.required if events[index].first), len(events))
    return [index for index in indices if index <= end or events[index].absent]


def _events_met(video: VideoResult) -> list[list[bool]]:
    """Return, for each reading of the votes, whether each event is right: seen or, if forbidden, not seen."""
    events = video.prompt.events
    return [
        [seen != event.absent for seen, event in zip(flags, events, strict=True)] for flags in readings(video.events)
    ]


def _credit_on_differing_questions(video: VideoResult, twin: Prompt) -> dict[str, float]:
    """Return, by way of asking, the product of the credits on the questions that the twin answers differently.

    If there are none, all questions count.
    """
    shared = {(question.text, question.answer) for question in twin.questions}
    credits = answer_credit(video)
    asked = {number: video.prompt.questions[number] for _, number in credits}
    differing = {number for number, question in asked.items() if (question.text, question.answer) not in shared}
    right: dict[str, float] = {}
    for (way, number), credit in credits.items():
        if number in (differing or asked):
            right[way] = right.get(way, 1.0) * credit
    return right
