"""An LLM as judge, in the two steps of ESA: it lists the errors, then scores from 0 to 100."""

import re
from collections.abc import Mapping, Sequence
from string import Template

from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Prompt, Request
from winnow_mt.generate.generation import Generation
from winnow_mt.score import Pair

MAX_LENGTH = 8192  # of a prompt with its answer, in tokens
ERROR_TOKENS, SCORE_TOKENS = 512, 24
TEMPERATURES = [step / 10 for step in range(11)]  # each answer without a score raises it
MAX_UNSCORED = 0.1
NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
OUT_OF_100 = re.compile(r"\s*(?:/|out of)\s*100\b")
TAG = re.compile(r"<(?=/?(?:source|translation|errors)>)")


def parse_score(answer: str) -> float | None:
    """The one number of an answer, which may go on with "/100"."""
    numbers = [float(n.replace(",", ".")) for n in NUMBER.findall(OUT_OF_100.sub("", answer))]
    return numbers[0] if len(numbers) == 1 and 0 <= numbers[0] <= 100 else None


def judge(
    generation: Generation, prompts: Mapping[str, str], pairs: Sequence[Pair]
) -> dict[Pair, float | None]:
    """None stands for a pair that the judge would not score."""
    prompter = generation.prompter

    def prompt(step: str, pair: Pair, errors: str = "") -> Prompt:
        # A text must not be able to close the tag that it stands in.
        source, translation, errors = (
            TAG.sub("&lt;", text) for text in (pair.source, pair.candidate, errors)
        )
        return prompter.prompt(
            source, Template(prompts[step]), translation=translation, errors=errors
        )

    def request(prompt: Prompt, tokens: int, attempt: int = 0) -> Request:
        tokens = min(tokens, prompter.max_tokens)
        if prompter.output_limit(prompt) < tokens or len(prompt) + tokens > MAX_LENGTH:
            raise WinnowError(f"a paragraph of {len(prompt)} tokens is too long for the judge")
        return Request(prompt, 1, tokens, TEMPERATURES[attempt], seed=attempt)

    scores: dict[Pair, float | None] = {pair: None if pair.candidate else 0.0 for pair in pairs}
    pending = [pair for pair, score in scores.items() if score is None]
    reviews = generation.run([request(prompt("errors", pair), ERROR_TOKENS) for pair in pending])
    questions = {
        pair: prompt("score", pair, review["text"].strip())
        for pair, [review] in zip(pending, reviews, strict=True)
    }
    for attempt in range(len(TEMPERATURES)):
        answers = generation.run(
            [request(questions[pair], SCORE_TOKENS, attempt) for pair in pending]
        )
        for pair, [answer] in zip(pending, answers, strict=True):
            scores[pair] = None if answer["truncated"] else parse_score(answer["text"])
        pending = [pair for pair in pending if scores[pair] is None]
    if len(pending) > MAX_UNSCORED * len(scores):
        raise WinnowError(
            f"the judge gave no score to {len(pending)} of {len(scores)} translations"
        )
    return scores
