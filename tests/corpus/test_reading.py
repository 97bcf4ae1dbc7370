import bz2
import gzip
import lzma

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from winnow_mt.corpus.reading import MAX_LINE, read_aligned, read_tsv
from winnow_mt.errors import WinnowError
from winnow_mt.text.languages import language

EN_ZH = language("en"), language("zh")
PACKERS = {
    "": bytes,
    ".gz": gzip.compress,
    ".xz": lzma.compress,
    ".bz2": bz2.compress,
    ".zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}
PAIRS = [("Good morning.", "早上好。"), ('He said "no".', "他说不。"), ("Thank you.", "谢谢。")]
TRAPS = st.sampled_from(
    ["\r", "\x85", "\u2028", "\x0c", "\x0b", "\x1c", "\0", "&#10;", "a", "好", " "]
)
LINE = st.lists(TRAPS, max_size=6).map(lambda pieces: f"start{''.join(pieces)}and the end")


def aligned(folder, source, target, suffix="", encoding="utf-8"):
    paths = folder / f"a.en{suffix}", folder / f"a.zh{suffix}"
    for path, content in zip(paths, (source, target), strict=True):
        path.write_bytes(PACKERS[suffix](content.encode() if isinstance(content, str) else content))
    return list(read_aligned(*paths, encoding))


def table(folder, text, columns=None):
    (folder / "a.tsv").write_bytes(text.encode())
    return list(read_tsv(folder / "a.tsv", columns, EN_ZH, "utf-8"))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(LINE, LINE), min_size=2, max_size=8),
    st.sampled_from(list(PACKERS)),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["", "\n", "\n\n \n"]),
)
def test_nothing_inside_a_line_shifts_it(tmp_path, pairs, suffix, newline, bom, ending):
    sources, targets = zip(*pairs, strict=True)
    rows = aligned(tmp_path, bom + newline.join(sources) + ending, "\n".join(targets), suffix)
    assert rows == [(*pair, None) for pair in pairs]


@pytest.mark.parametrize("length", [MAX_LINE - 1, MAX_LINE, MAX_LINE + 1, 2 * MAX_LINE, 3 << 20])
def test_a_bad_line_costs_only_its_own_pair(tmp_path, length):
    source = b"one\n" + b"x" * length + b"\ncaf\xe9\nfour\n"
    rows = aligned(tmp_path, source, "一\n二\n三\n四\n")
    second = "oversized" if length >= MAX_LINE else None
    assert [row[2] for row in rows] == [None, second, "encoding", None]
    assert rows[2:] == [("caf\ufffd", "三", "encoding"), ("four", "四", None)]


def test_unequal_sides_are_refused_with_both_counts(tmp_path):
    with pytest.raises(WinnowError, match=r"a.en has 2 lines and .*a.zh has 4"):
        aligned(tmp_path, "a\nb\n", "一\n二\n\n四\n")
    with pytest.raises(WinnowError, match=r"a.en has 1 lines and .*a.zh has 0"):
        aligned(tmp_path, "a", "")


@pytest.mark.parametrize("suffix", [".gz", ".xz", ".bz2", ".zst"])
@pytest.mark.parametrize("missing", [2, 300])
def test_a_truncated_archive_is_refused(tmp_path, suffix, missing):
    content = "".join(f"line {i * i}\t行 {i}\n" for i in range(3000)).encode()
    path = tmp_path / f"a.tsv{suffix}"
    path.write_bytes(PACKERS[suffix](content)[:-missing])
    with pytest.raises(WinnowError, match="truncated or damaged"):
        list(read_tsv(path, None, EN_ZH, "utf-8"))


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_a_file_in_another_encoding_is_refused_unless_that_is_named(tmp_path, encoding):
    sides = ["\n".join(side).encode(encoding) for side in zip(*PAIRS, strict=True)]
    with pytest.raises(WinnowError, match=r":1: not utf-8 text.*--encoding"):
        aligned(tmp_path, *sides)
    assert aligned(tmp_path, *sides, encoding=encoding) == [(*pair, None) for pair in PAIRS]


def test_lines_that_end_in_cr_alone_are_refused(tmp_path):
    with pytest.raises(WinnowError, match="CR alone"):
        aligned(tmp_path, "a\rb\rc\r", "一\r二\r三\r")


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", "{0}\t{1}\n"),
        ("", "{0}\t{1}\t\t\r\n\r\n"),
        ("Source\tTarget\n", "{0}\t{1}\n"),
        ("My corpus\n\nChinese\tEnglish\n", "{1}\t{0}\n"),
        ("My corpus\t\t\n\t\t\nid\tEN\tzh_CN\n", "7\t{0}\t{1}\n"),
    ],
)
def test_tables_as_people_save_them(tmp_path, head, row):
    rows = table(tmp_path, head + "".join(row.format(*pair) for pair in PAIRS))
    assert [row[:2] for row in rows if not row[2]] == PAIRS


def test_a_spreadsheets_quotes_are_removed_and_others_stay(tmp_path):
    rows = table(tmp_path, '"He said ""no""."\t他说不。\n"No."\t"不。\nYes."\t是。\n')
    assert [row[:2] for row in rows] == [PAIRS[1], ('"No."', '"不。'), ('Yes."', "是。")]


def test_a_table_with_every_cell_quoted(tmp_path):
    rows = table(
        tmp_path, '"en"\t"zh"\n"Good morning."\t"早上好。"\n"He said ""no""."\t"他说不。"\n'
    )
    assert [row[:2] for row in rows[1:]] == PAIRS[:2]


def test_a_cell_that_spans_lines_leaves_no_half_pair(tmp_path):
    rows = table(tmp_path, 'a\t一\n"b\nc"\t二\nd\t"三\n四"\ne\t五\n')
    assert [row[2] for row in rows] == [None, *["columns"] * 4, None]


def test_columns_are_never_guessed(tmp_path):
    text = "".join(f"0.9\t{source}\t{target}\n" for source, target in PAIRS)
    with pytest.raises(WinnowError, match=r"a.tsv:1: .*--columns"):
        table(tmp_path, text)
    assert [row[:2] for row in table(tmp_path, text, (2, 3))] == PAIRS
    rows = table(tmp_path, "a\t一\nb\tc\t二\nd\t三\n")
    assert [row[2] for row in rows] == [None, "columns", None]
