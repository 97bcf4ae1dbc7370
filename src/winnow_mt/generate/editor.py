"""Post-editing: sampling with another system's translation in the prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import Template

from winnow_mt.core.segment import Pair
from winnow_mt.core.windows import halve
from winnow_mt.errors import WinnowError
from winnow_mt.generate.parts import LONGEST_TOKEN, abreast, join
from winnow_mt.generate.prompts import Prompt, Sample
from winnow_mt.generate.sampler import Sampler
from winnow_mt.text.sentences import divide, middle_break, unwrap

Piece = tuple[str, Pair]  # the whitespace before a stretch of the source, and that with its draft


@dataclass
class Editor:
    sampler: Sampler
    template: Template
    space: str  # of the target language

    def edit(self, drafts: Sequence[Pair]) -> list[list[Sample]]:
        """Each paragraph's edits, the greedy one first. A long one is edited piece by piece."""
        layouts = [self._fit("", pair) for pair in drafts]
        pairs = list(dict.fromkeys(pair for pieces in layouts for _, pair in pieces))
        drawn = self.sampler.draw([(pair.source, self._prompt(pair)) for pair in pairs])
        decoding = self.sampler.decoding
        edits = {pair: samples[: decoding.size] for pair, samples in zip(pairs, drawn, strict=True)}
        return [
            [
                self._joined([gap for gap, _ in pieces], samples)
                for samples in abreast([edits[pair] for _, pair in pieces], decoding.greedy)
            ]
            for pieces in layouts
        ]

    def _prompt(self, pair: Pair) -> Prompt:
        draft = unwrap(pair.candidate)
        return self.sampler.prompter.prompt(unwrap(pair.source), self.template, draft=draft)

    def _fit(self, gap: str, pair: Pair) -> list[Piece]:
        prompter = self.sampler.prompter
        if max(len(pair.source), len(pair.candidate)) <= prompter.source_budget * LONGEST_TOKEN:
            longest = max(prompter.length(pair.source), prompter.length(pair.candidate))
            prompt = self._prompt(pair)
            # Leave an edit half as many tokens again as the longer of the two has.
            if prompter.fits(prompt) and 3 * longest <= 2 * prompter.output_limit(prompt):
                return [(gap, pair)]
        if pair in (halves := halve(pair)):
            raise WinnowError("edit_prompt leaves no room in the model's window")
        source = pair.source.strip()
        between = divide(source, [middle_break(source)])[1][0] if len(source) > 1 else ""
        return self._fit(gap, halves[0]) + self._fit(between, halves[1])

    def _joined(self, gaps: list[str], samples: Sequence[Sample]) -> Sample:
        is_incomplete = len(samples) > 1 and not all(sample["text"] for sample in samples)
        return Sample(
            text=join(zip(gaps, (sample["text"] for sample in samples), strict=True), self.space),
            tokens=sum(sample["tokens"] for sample in samples),
            truncated=is_incomplete or any(sample["truncated"] for sample in samples),
        )
