"""The interface of checks, which find the junk that QE metrics reward."""

from abc import ABC, abstractmethod

from winnow_mt.core.segment import Segment
from winnow_mt.text.languages import Language


class Check(ABC):
    """One kind of flaw, for the candidates of one segment. It spares what the source itself has."""

    def __init__(self, segment: Segment, source: Language, target: Language) -> None:
        self.segment, self.source = segment, segment.text
        self.source_language, self.target_language = source, target

    @abstractmethod
    def fails(self, text: str, is_truncated: bool) -> bool: ...
