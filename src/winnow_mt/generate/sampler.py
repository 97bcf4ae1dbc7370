"""Sampling translations in seeded blocks, through the store."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise

from winnow_mt.files import digest
from winnow_mt.formats.document import tidy
from winnow_mt.formats.lines import normalise
from winnow_mt.generate.engine import Prompt, Request
from winnow_mt.generate.generation import Generation
from winnow_mt.generate.novelty import checkpoints, is_exhausted
from winnow_mt.generate.parts import Part, resplit, split
from winnow_mt.generate.prompts import Prompter, Sample
from winnow_mt.letters import is_untranslatable
from winnow_mt.sentences import rewrap, unwrap
from winnow_mt.tokenizer import UNKNOWN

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
        return [Request(prompt, 1, max_tokens, beam=self.beam)] * self.greedy + blocks

    def rounds(self) -> list[slice]:
        """Of those requests. After each round, a pool that gives nothing new stops."""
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

    def translate(self, paragraphs: Sequence[str]) -> list[list[tuple[Part, list[Sample]]]]:
        """Each paragraph's parts with their translations, the greedy one first."""
        layouts = [split(text, self.prompter, self.decoding.by_sentence) for text in paragraphs]
        samples: dict[str, list[Sample]] = {}
        previous = None
        while layouts != previous:
            new = {p.source: None for parts in layouts for p in parts if p.source not in samples}
            samples |= self._sample(new)
            previous = layouts
            layouts = [
                [piece for part in parts for piece in self._revised(part, samples[part.source])]
                for parts in layouts
            ]
        size = self.decoding.size
        return [[(part, samples[part.source][:size]) for part in parts] for parts in layouts]

    def _revised(self, part: Part, samples: list[Sample]) -> list[Part]:
        if not self.decoding.resplit:
            return [part]
        # Only the first block has a say, so that the parts do not depend on N.
        first_block = samples[: self.decoding.greedy + self.decoding.block]
        return resplit(part, first_block, self.prompter)

    def _sample(self, sources: Collection[str]) -> dict[str, list[Sample]]:
        jobs = [(source, self.prompter.prompt(unwrap(source))) for source in sources]
        return dict(zip(sources, self.draw(jobs), strict=True))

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
            blocks = iter(self.generation.run([r for own in requests.values() for r in own[turn]]))
            for index, own in list(requests.items()):
                new = [sample for block in islice(blocks, len(own[turn])) for sample in block]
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
