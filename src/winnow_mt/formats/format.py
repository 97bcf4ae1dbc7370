"""How a format describes itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from winnow_mt.formats.document import Document, Translated

if TYPE_CHECKING:
    from winnow_mt.formats.testset import TestSet


@dataclass(frozen=True, kw_only=True)
class Format:
    read: Callable[["TestSet", Path], list[Document]]
    # A file's translation of each paragraph of the source's documents.
    read_aligned: Callable[["TestSet", Sequence[Document], Path], list[str]]
    # The content of a translation's file. The last argument is the name of the system.
    render: Callable[["TestSet", Translated, str], str]
    suffix: str = "txt"  # of its translations; any other also marks a file as being of this format
    version: int = 1  # raise it when a fix changes what is read or written
    has_references: bool = False  # whether a source file may hold them
    takes_documents: bool = False  # from a file of labels
    # What users should know of how their file was read.
    remarks: Callable[["TestSet", Sequence[Document]], list[str]] = lambda testset, documents: []
