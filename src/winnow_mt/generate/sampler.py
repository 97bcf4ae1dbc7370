"""Sampling translations in seeded blocks, through the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, pairwise

from winnow_mt.core.files import digest
from winnow_mt.core.segment import Segment
from winnow_mt.generate.engine import Request
from winnow_mt.generate.generation import Generation
from winnow_mt.generate.novelty import checkpoints, is_exhausted
from winnow_mt.generate.parts import Part, resplit, split
from winnow_mt.generate.prompts import Prompt, Prompter, Sample
from winnow_mt.models.tokenizer import UNKNOWN
from winnow_mt.text.decoding import normalise, tidy
from winnow_mt.text.scripts import is_untranslatable
from winnow_mt.text.sentences import rewrap, unwrap

SEEDS = 2**31  # CTranslate2 takes 32 bits, which leaves room for every block's offset


@dataclass(frozen=True)
class Decoding:
    samples: int
    greedy: bool
    temperature: float
    top_p: float
    top_k: int
    seed: int
    block: int
    by_sentence: bool
    resplit: bool
    beam: int = 1
    min_novelty: float = 0

    @property
    def size(self) -> int:
        return self.greedy + self.samples

    def requests(self, prompt: Prompt, max_tokens: int) -> list[Request]:
        """The greedy request, if any, then whole blocks: a larger N only appends to the list."""
        # Consecutive ranges from a hashed start: no two samples of a prompt can share a seed.
        start = int(digest(self.seed, prompt), 16) % SEEDS
        sampling = Request(prompt, self.block, max_tokens, self.temperature, self.top_p, self.top_k)
        blocks = [sampling._replace(seed=start + i) for i in range(0, self.samples, self.block)]
        return [Request(prompt, 1, max_tokens, beam=self.beam), *blocks] if self.greedy else blocks

    def rounds(self) -> list[slice]:
        """The requests that each round makes. After one, a pool that gives nothing new stops."""
        sizes = checkpoints(self.samples, self.block) if self.min_novelty else []
        ends = [self.greedy + size // self.block for size in sizes]
        return [slice(start, end) for start, end in pairwise([0, *ends, None])]


@dataclass
class Sampler:
    generation: Generation
    decoding: Decoding

    @property
    def prompter(self) -> Prompter:
        return self.generation.prompter

    def translate(self, segments: Sequence[Segment]) -> list[list[tuple[Part, list[Sample]]]]:
        """Each segment's parts with their translations, the greedy one first."""
        layouts = [split(segment, self.prompter, self.decoding.by_sentence) for segment in segments]
        samples: dict[Segment, list[Sample]] = {}
        previous = None
        while layouts != previous:
            wanted = dict.fromkeys(part.segment for parts in layouts for part in parts)
            samples |= self._sample([segment for segment in wanted if segment not in samples])
            previous = layouts
            layouts = [
                [piece for part in parts for piece in self._revised(part, samples[part.segment])]
                for parts in layouts
            ]
        size = self.decoding.size
        return [[(part, samples[part.segment][:size]) for part in parts] for parts in layouts]

    def _revised(self, part: Part, samples: list[Sample]) -> list[Part]:
        if not self.decoding.resplit:
            return [part]
        # Only the first block has a say, so that the parts do not depend on N.
        first_block = samples[: self.decoding.greedy + self.decoding.block]
        return resplit(part, first_block, self.prompter)

    def _sample(self, segments: Sequence[Segment]) -> dict[Segment, list[Sample]]:
        jobs = [(segment.text, self.prompter.prompt(unwrap(segment.text))) for segment in segments]
        return dict(zip(segments, self.draw(jobs), strict=True))

    def draw(self, jobs: Sequence[tuple[str, Prompt]]) -> list[list[Sample]]:
        """Whole blocks of samples for each source, from the prompt that holds it."""
        decoding = self.decoding
        requests = {
            index: decoding.requests(prompt, self.prompter.output_limit(prompt))
            for index, (source, prompt) in enumerate(jobs)
            if not is_untranslatable(source)
        }
        drawn: dict[int, list[Sample]] = {index: [] for index in requests}
        for turn in decoding.rounds():
            due = {index: wanted[turn] for index, wanted in requests.items()}
            blocks = iter(self.generation.run(list(chain.from_iterable(due.values()))))
            for index in due:
                new = [sample for block in islice(blocks, len(due[index])) for sample in block]
                drawn[index] += self._restored(new, jobs[index][0])
                texts = [sample["text"] for sample in drawn[index][decoding.greedy :]]
                if turn.stop and is_exhausted(texts, decoding.min_novelty):
                    del requests[index]
        return [
            drawn.get(index) or [Sample(text=source, tokens=0, truncated=False)] * decoding.size
            for index, (source, _) in enumerate(jobs)
        ]

    def _restored(self, samples: list[Sample], source: str) -> list[Sample]:
        """Give back what the model could not see: characters outside its vocabulary, and wraps."""
        unknown, is_wrapped = self.prompter.unknown(source), unwrap(source) != source

        @cache
        def restore(text: str) -> str:
            if unknown and len(pieces := text.split(UNKNOWN)) == len(unknown) + 1:
                text = "".join(a + b for a, b in zip(pieces, [*unknown, ""], strict=True))
            text = tidy(normalise(text))
            return rewrap(text, source) if is_wrapped else text

        return [{**sample, "text": restore(sample["text"])} for sample in samples]
