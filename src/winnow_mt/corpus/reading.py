"""Streaming pairs from users' files, such that no line can shift against its partner."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise, zip_longest
from pathlib import Path

from xopen import xopen

from winnow_mt.errors import WinnowError
from winnow_mt.text.decoding import ENCODING_ADVICE, require_regular_file
from winnow_mt.text.languages import Language, is_same_language

MAX_LINE = 32_768  # characters
KEPT_OF_OVERSIZED = 200
UNDECODED = re.compile("[\udc80-\udcff]")
SAMPLE_LINES = 1000  # enough to tell a file of another kind from one with some bad lines
HEADER_LINES = 5  # a title may stand above the header
HEADERS = (("source", "target"), ("src", "tgt"), ("src", "trg"), ("source", "translation"))
# How a spreadsheet saves a cell that holds a quotation mark, or every cell if it is told to.
QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
ALL_QUOTED = re.compile(r'(?:(?:"[^\t]*"|[-\d.]*)(?:\t|$))+')

Line = tuple[str, str | None]  # a text, and the reason why it cannot be used
Row = tuple[str, str, str | None]  # two sides, and that reason


def read_lines(path: Path, encoding: str) -> Iterator[Line]:
    """Only LF ends a line. The file may be compressed."""
    require_regular_file(path)
    number = garbled = decoded = 0
    first_garbled = ""
    try:
        with xopen(path, "rb", threads=0) as stream:
            read = io.TextIOWrapper(stream, encoding, "surrogateescape", "\n").readline
            line = read(MAX_LINE)
            if line.count("\r") > 1 and "\n" not in line:
                raise WinnowError(f"{path}: its lines end in CR alone: save it with LF or CRLF")
            while line:
                number, reason = number + 1, None
                if len(line) >= MAX_LINE and line[-1] != "\n":
                    while (rest := read(MAX_LINE)) and rest[-1] != "\n":
                        pass
                    line, reason = line[:KEPT_OF_OVERSIZED], "oversized"
                if not line.isascii() and UNDECODED.search(line):
                    line, reason = UNDECODED.sub("\ufffd", line), reason or "encoding"
                if number <= SAMPLE_LINES:
                    line = line.removeprefix("\ufeff")
                    # Every other byte of Latin text in UTF-16 is a NUL.
                    if reason == "encoding" or 3 * line.count("\0") > len(line):
                        garbled, first_garbled = garbled + 1, first_garbled or f"{path}:{number}"
                    else:
                        decoded += not line.isascii()
                yield line.rstrip("\r\n"), reason
                line = read(MAX_LINE)
                is_sampled = number == SAMPLE_LINES or not line
                if is_sampled and garbled > decoded and garbled > min(number / 2, 20):
                    raise WinnowError(f"{first_garbled}: not {encoding} text: {ENCODING_ADVICE}")
    except UnicodeError:
        raise WinnowError(f"{path}:{number + 1}: not {encoding} text: {ENCODING_ADVICE}") from None
    except WinnowError:
        raise
    except Exception as error:  # each decompressor has exceptions of its own
        raise WinnowError(f"{path}: truncated or damaged after line {number}: {error}") from error


def read_aligned(source: Path, target: Path, encoding: str) -> Iterator[Row]:
    missing: Line = ("", "missing")
    lines = zip_longest(
        read_lines(source, encoding), read_lines(target, encoding), fillvalue=missing
    )
    for count, (left, right) in enumerate(lines):
        if left is missing or right is missing:
            extra, has_text = 1, bool((left[0] + right[0]).strip())
            for (a, _), (b, _) in lines:
                extra, has_text = extra + 1, has_text or bool((a + b).strip())
            if has_text:  # blank lines at the end of one file shift nothing
                counts = (count, count + extra) if left is missing else (count + extra, count)
                raise WinnowError(
                    f"{source} has {counts[0]} lines and {target} has {counts[1]}: "
                    "they are not aligned"
                )
            return
        yield left[0], right[0], left[1] or right[1]


def read_tsv(
    path: Path, columns: Sequence[int] | None, languages: tuple[Language, Language], encoding: str
) -> Iterator[Row]:
    """`columns` count from 1. Without them, a header names the sides, or there are just two."""
    # A spreadsheet's cell that holds a line break must not leave half a sentence as a pair.
    previous = None
    rows = chain(_table_rows(path, columns, languages, encoding), [("", "", None)])
    for (source, target, reason), (_, _, following) in pairwise(rows):
        is_cut = (following == "columns" and target[:1] == '"' and target.count('"') % 2) or (
            previous == "columns" and source[-1:] == '"' and source.count('"') % 2
        )
        yield source, target, "columns" if is_cut else reason
        previous = reason


def _table_rows(
    path: Path, columns: Sequence[int] | None, languages: tuple[Language, Language], encoding: str
) -> Iterator[Row]:
    first, second = (columns[0] - 1, columns[1] - 1) if columns else (0, 1)
    width = None if columns else 2
    fitting = misfits = first_misfit = 0

    def require_table() -> None:
        if misfits > fitting:
            raise WinnowError(
                f"{path}:{first_misfit}: most lines lack the columns {first + 1} and {second + 1}"
                if columns
                else f"{path}:{first_misfit}: most lines are not two columns divided by a tab: "
                "name the columns with --columns (in a config: columns), or give two files"
            )

    lines = read_lines(path, encoding)
    head = list(islice(lines, SAMPLE_LINES))
    unquoted = partial(
        _unquoted, all(ALL_QUOTED.fullmatch(line) for line, _ in head if "\t" in line)
    )
    for number, (line, reason) in enumerate(chain(head, lines), 1):
        cells = line.split("\t")
        if number <= HEADER_LINES and not fitting and (named := _header(cells, languages)):
            if not columns:
                (first, second), width = named, len(cells)
            misfits = 0
            yield line, "", "header"
        elif len(cells) > max(first, second) and not (width and "".join(cells[width:]).strip()):
            source, target = unquoted(cells[first]), unquoted(cells[second])
            fitting += bool(source and target)
            yield source, target, reason or (None if source and target else "empty")
        elif reason or not line.strip():
            yield line, "", reason or "empty"
        else:
            misfits, first_misfit = misfits + 1, first_misfit or number
            yield line, "", "columns"
        if number == SAMPLE_LINES:
            require_table()
    require_table()


def _header(cells: list[str], languages: tuple[Language, Language]) -> tuple[int, int] | None:
    """The columns of the source and the target, if these cells name them."""
    names = [cell.strip(' "').lower() for cell in cells]
    for source, target in HEADERS:
        if source in names and target in names:
            return names.index(source), names.index(target)
    sources, targets = (
        [index for index, name in enumerate(names) if is_same_language(name, side.code)]
        for side in languages
    )
    return (sources[0], targets[-1]) if sources and targets and sources[0] != targets[-1] else None


def _unquoted(is_every_cell_quoted: bool, cell: str) -> str:
    is_quoted = (is_every_cell_quoted or '""' in cell) and QUOTED.fullmatch(cell)
    return cell[1:-1].replace('""', '"') if is_quoted else cell
