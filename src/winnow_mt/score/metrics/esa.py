"""An LLM as judge, in the two steps of ESA: it lists the errors, then scores from 0 to 100."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import Template
from typing import TYPE_CHECKING

from winnow_mt import WORKFLOW
from winnow_mt.core.files import digest
from winnow_mt.core.segment import Pair
from winnow_mt.core.yaml import read_yaml
from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Request
from winnow_mt.generate.generation import Generation
from winnow_mt.generate.generators import open_generator
from winnow_mt.generate.prompts import LocalPrompter, Prompt, Sample
from winnow_mt.score.kinds import PairMetric

if TYPE_CHECKING:
    from winnow_mt.score.scoring import Scoring

MAX_LENGTH = 8192  # of a prompt with its answer, in tokens
ANSWER_TOKENS = {"errors": 512, "score": 24}  # the first limit of each step
THINKING_TOKENS = 4096  # the least that a judge gets once it is seen to think
TEMPERATURES = [step / 10 for step in range(11)]  # each answer without a score raises it
MAX_UNSCORED = 0.1
NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
OUT_OF_100 = re.compile(r"\s*(?:/|out of)\s*100\b")
TAG = re.compile(r"<(?=/?(?:source|translation|errors)>)")
END_OF_THOUGHT = re.compile(r"^</think>", re.MULTILINE)  # within a line, it may be a quotation


def parse_score(answer: str) -> float | None:
    """The one number of an answer, which may go on with "/100"."""
    numbers = [float(n.replace(",", ".")) for n in NUMBER.findall(OUT_OF_100.sub("", answer))]
    return numbers[0] if len(numbers) == 1 and 0 <= numbers[0] <= 100 else None


@dataclass(frozen=True)
class Answer:
    """What the judge said, without its thinking."""

    text: str
    is_cut: bool
    has_thought: bool

    @property
    def is_cut_thinking(self) -> bool:
        return self.is_cut and self.has_thought

    @property
    def score(self) -> float | None:
        return None if self.is_cut else parse_score(self.text)


def read_answer(sample: Sample, opens_thought: bool = False) -> Answer:
    """Take the thinking out of a sample. With `opens_thought`, the prompt held its <think>."""
    text, is_cut = sample["text"].strip(), sample["truncated"]
    if end := END_OF_THOUGHT.search(text):
        return Answer(text[end.end() :].strip(), is_cut, has_thought=True)
    if opens_thought or text.startswith("<think>"):
        return Answer(text.partition("</think>")[2].strip(), is_cut, has_thought=True)
    # Where a server keeps the thinking apart, an answer that was cut during it is empty.
    return Answer(text, is_cut, has_thought=is_cut and not text)


@dataclass
class Steps:
    """The judge's two steps. `limits` has the tokens for pairs that need more than at first."""

    generation: Generation
    prompts: Mapping[str, str]
    limits: Mapping[Pair, int]

    def review(self, pairs: Sequence[Pair]) -> dict[Pair, Answer]:
        """The list of each pair's errors."""
        return self._ask("errors", {pair: self._prompt("errors", pair) for pair in pairs})

    def rate(self, reviews: Mapping[Pair, Answer]) -> dict[Pair, Answer]:
        """The first answer that holds a pair's score, or else its last."""
        questions = {
            pair: self._prompt("score", pair, errors=review.text)
            for pair, review in reviews.items()
        }
        ratings: dict[Pair, Answer] = {}
        for attempt in range(len(TEMPERATURES)):
            ratings |= self._ask("score", questions, attempt)
            questions = {
                pair: question
                for pair, question in questions.items()
                if ratings[pair].score is None and not ratings[pair].is_cut_thinking
            }
        return ratings

    def _prompt(self, step: str, pair: Pair, errors: str = "") -> Prompt:
        # A text must not be able to close the tag that it stands in.
        source, translation, errors = (
            TAG.sub("&lt;", text) for text in (pair.source, pair.candidate, errors)
        )
        return self.generation.prompter.prompt(
            source, Template(self.prompts[step]), translation=translation, errors=errors
        )

    def _ask(
        self, step: str, questions: Mapping[Pair, Prompt], attempt: int = 0
    ) -> dict[Pair, Answer]:
        requests = [
            Request(prompt, 1, self._limit(step, pair, prompt), TEMPERATURES[attempt], seed=attempt)
            for pair, prompt in questions.items()
        ]
        return {
            pair: read_answer(sample, self.generation.prompter.opens_thought)
            for pair, [sample] in zip(questions, self.generation.run(requests), strict=True)
        }

    def _limit(self, step: str, pair: Pair, prompt: Prompt) -> int:
        prompter = self.generation.prompter
        tokens = min(ANSWER_TOKENS[step], prompter.max_tokens)
        if prompter.output_limit(prompt) < tokens or len(prompt) + tokens > MAX_LENGTH:
            raise WinnowError(f"a paragraph of {len(prompt)} tokens is too long for the judge")
        if pair not in self.limits:
            return tokens
        if isinstance(prompter, LocalPrompter):
            return min(self.limits[pair], min(prompter.window, MAX_LENGTH) - len(prompt))
        return self.limits[pair]


def judge(
    generation: Generation, prompts: Mapping[str, str], pairs: Sequence[Pair]
) -> dict[Pair, float | None]:
    """The score of each pair. None stands for a pair that the judge would not score."""
    scores: dict[Pair, float | None] = {pair: None if pair.candidate else 0.0 for pair in pairs}
    # Short limits come first: they suit a judge that does not think, and stop one that rambles.
    steps = Steps(generation, prompts, limits={})
    reviews = steps.review([pair for pair in scores if pair.candidate])
    ratings = steps.rate({pair: r for pair, r in reviews.items() if not r.is_cut_thinking})

    max_tokens = generation.prompter.max_tokens
    limits = {
        pair: max(max_tokens, THINKING_TOKENS) if answer.has_thought else max_tokens
        for pair, answer in (reviews | ratings).items()
        if answer.is_cut
    }
    steps = Steps(generation, prompts, limits)
    reviews |= steps.review([pair for pair in limits if reviews[pair].is_cut])
    ratings |= steps.rate({pair: reviews[pair] for pair in limits if not reviews[pair].is_cut})

    scores |= {pair: rating.score for pair, rating in ratings.items()}
    unscored = [pair for pair, score in scores.items() if score is None]
    if len(unscored) > MAX_UNSCORED * len(scores):
        message = f"the judge gave no score to {len(unscored)} of {len(scores)} translations"
        if cut := [limits[pair] for pair in unscored if pair in limits]:
            message += (
                f"; answers about {len(cut)} were cut short or refused. If it thinks, switch "
                f"that off, or raise its generator's max_tokens above {max(cut)}"
            )
        raise WinnowError(message)
    return scores


def stream(scoring: "Scoring", pairs: Sequence[Pair]) -> Iterator[dict[Pair, float | None]]:
    """The judge's answers are stored as its generator's samples."""
    if scoring.generator is None:
        raise WinnowError("a judge needs the settings of its generator")
    prompts = read_yaml(WORKFLOW / "config/judge.yaml")
    with open_generator(
        label=scoring.label,
        generator=scoring.generator,
        languages=scoring.languages,
        store=scoring.store,
        snapshot=scoring.snapshot,
        python=scoring.python,
        threads=scoring.threads,
        max_length=MAX_LENGTH,
    ) as generation:
        scores = judge(generation, prompts, pairs)
    scoring.cost = generation.cost
    scoring.identity = {
        "model": scoring.generator.model,
        "revision": generation.store.settings["revision"],
        "prompts": f"winnow-{digest(prompts)[:8]}",
    }
    yield scores


METRIC = PairMetric(
    family="judge", stream=stream, selects=False, needs_languages=True, takes=("generator",)
)
