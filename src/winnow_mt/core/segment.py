"""The texts that pass between stages: a segment to translate, a pair to score, and a pool."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from winnow_mt.core.identity import added_fields


class Term(NamedTuple):
    source: str
    target: str


@dataclass(frozen=True)
class Segment:
    """A paragraph of a test set, or a part of one.

    Equal segments share their translations, so only what can shape a translation is compared.
    """

    text: str
    context: tuple[str, ...] = ()  # the source text before it in its document
    terms: tuple[Term, ...] = ()  # the glossary's entries that occur in it
    protected: tuple[str, ...] = ()  # the spans that a translation must keep as they are
    paragraph: int = field(default=0, compare=False)  # its number in the test set
    document: str | None = field(default=None, compare=False)
    line: int | None = field(default=None, compare=False)
    domain: str | None = field(default=None, compare=False)
    references: tuple[str, ...] = field(default=(), compare=False)
    is_test_suite: bool = field(default=False, compare=False)  # or otherwise not for evaluation

    def part(self, text: str) -> "Segment":
        """A stretch of this segment, with the terms and spans that fall in it."""
        if text == self.text:
            return self
        return replace(
            self,
            text=text,
            terms=tuple(term for term in self.terms if term.source in text),
            protected=tuple(span for span in self.protected if span in text),
            references=(),
        )


class Pair(NamedTuple):
    source: str
    candidate: str
    reference: str | None = None

    @property
    def size(self) -> int:
        """Its bytes, which tell the cost of scoring it about equally well in all scripts."""
        return sum(len(text.encode()) for text in self if text)

    @property
    def identity(self) -> list[Any]:
        """All of it that a stored score depends on."""
        released = ["source", "candidate", "reference"]
        identity: list[Any] = [self.source, self.candidate, self.reference]
        if added := added_fields(self._asdict(), self._field_defaults, released):
            identity.append(added)
        return identity


class Pool(NamedTuple):
    """The candidates for one source. Splices come last, and are not among the first `sampled`."""

    source: str
    candidates: list[str]
    sampled: int
