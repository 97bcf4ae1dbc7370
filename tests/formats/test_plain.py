import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from winnow_mt.errors import WinnowError
from winnow_mt.formats import read_documents, read_translations, render
from winnow_mt.formats.testset import TestSet

CLEAN = "Title\n\nOne line.\n  Indented line.\n\n\nLast ①，ｆｕｌｌ café.\n"


def write(folder, content, name="source.txt", **settings):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return TestSet(path=str(path), source="en", target="de", **settings)


def paragraphs(testset):
    return [p.text for document in read_documents(testset) for p in document.paragraphs]


def shouted(testset):
    return render(testset, read_documents(testset), [p.upper() for p in paragraphs(testset)])


def test_paragraphs_and_lines(tmp_path):
    assert paragraphs(write(tmp_path, CLEAN)) == [
        "Title",
        "One line.\n  Indented line.",
        "Last ①，ｆｕｌｌ café.",
    ]
    assert len(paragraphs(write(tmp_path, CLEAN, format="lines"))) == 4


@pytest.mark.parametrize("format", ["paragraphs", "lines"])
@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN[:-1],
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("\n\n", "\n\u3000\n"),
        unicodedata.normalize("NFD", CLEAN),
    ],
)
def test_a_file_as_saved_gives_the_clean_result(tmp_path, saved, format):
    assert shouted(write(tmp_path, saved, format=format)) == CLEAN.upper()


@pytest.mark.parametrize("character", ["\r", "\x0b", "\x0c", "\x1c", "\x85", "\u2028", "\u2029"])
def test_only_lf_ends_a_line(tmp_path, character):
    line = f"a{character}{character}b"
    assert paragraphs(write(tmp_path, f"{line}\nc\n", format="lines")) == [line, "c"]


@given(st.text("ab \t\n\r\x85\u2028語", max_size=40), st.sampled_from(["paragraphs", "lines"]))
def test_no_line_moves(tmp_path_factory, text, format):
    text += "\n"
    output = shouted(write(tmp_path_factory.getbasetemp(), text, format=format))
    assert [line.strip() for line in output.split("\n")] == [
        line.strip().upper() for line in text.split("\n")
    ]


def test_an_empty_file_gives_an_empty_file(tmp_path):
    assert shouted(write(tmp_path, "")) == ""


def test_a_canary_is_not_translated(tmp_path):
    testset = write(tmp_path, "CANARY GUID ab12\nfirst\n", format="lines")
    assert shouted(testset) == "CANARY GUID ab12\nFIRST\n"


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 2)])
def test_another_encoding_must_be_named(tmp_path, encoding, line):
    content = "plain\ncafé\n".encode(encoding)
    with pytest.raises(WinnowError, match=rf"source\.txt:{line}: .*--encoding"):
        paragraphs(write(tmp_path, content))
    assert paragraphs(write(tmp_path, content, encoding=encoding)) == ["plain\ncafé"]


def aligned(tmp_path, source, translation, **settings):
    testset = write(tmp_path, source, **settings)
    write(tmp_path, translation, "system.txt")
    return read_translations(testset, read_documents(testset), tmp_path / "system.txt")


def test_translations_align_by_line(tmp_path):
    assert aligned(tmp_path, "a\n\nb\nc\n", "A\n\n\nC\n\n", format="lines") == ["A", "", "C"]


@pytest.mark.parametrize(
    ("translation", "format", "message"),
    [
        ("A\n\nB\n", "lines", "has 3 lines, but .* has 4"),
        ("A\n\nB\nC\nD\n", "lines", "has 5 lines, but .* has 4"),
        ("A\nB\n\nC\n", "lines", r"system\.txt:2: .* out of step"),
        ("A\nB\nC\n", "paragraphs", "has 1 paragraphs, but .* has 2"),
    ],
)
def test_misaligned_translations_are_refused(tmp_path, translation, format, message):
    with pytest.raises(WinnowError, match=message):
        aligned(tmp_path, "a\n\nb\nc\n", translation, format=format)


@pytest.mark.parametrize("source", ["CANARY GUID ab12\na\nb\n", "a\nb\n"])
@pytest.mark.parametrize("translation", ["CANARY GUID ab12\nA\nB\n", "A\nB\n"])
def test_a_canary_on_either_side_shifts_nothing(tmp_path, source, translation):
    assert aligned(tmp_path, source, translation, format="lines") == ["A", "B"]


def test_a_translated_canary_does_not_hide_a_missing_line(tmp_path):
    with pytest.raises(WinnowError, match="has 2 lines, but"):
        aligned(tmp_path, "CANARY GUID ab12\na\nb\n", "Kanarie ab12\nA\n", format="lines")


def test_a_file_with_only_cr_line_ends_is_refused(tmp_path):
    with pytest.raises(WinnowError, match="CR alone"):
        paragraphs(write(tmp_path, CLEAN.replace("\n", "\r")))


def test_files_of_one_paragraph_must_have_as_many_lines(tmp_path):
    assert aligned(tmp_path, "a\nb\n", "A\nB\n") == ["A\nB"]
    with pytest.raises(WinnowError, match=r"has 2 lines, but .* has 3"):
        aligned(tmp_path, "a\nb\nc\n", "A\nB\n")


def labelled(tmp_path, labels):
    (tmp_path / "docs.tsv").write_bytes(labels.encode())
    testset = write(tmp_path, "a\nb\nc\n", format="lines", documents=str(tmp_path / "docs.tsv"))
    return [(d.id, d.fields.get("domain"), len(d.paragraphs)) for d in read_documents(testset)]


@pytest.mark.parametrize("row", ["{}\t{}\n", " {} \t {} \r\n", '"{}"\t"{}"\n', "{}\t{}\t\t\n"])
def test_documents_as_people_save_them(tmp_path, row):
    labels = "news\td1\n" + row.format("news", "d1") + row.format("web", "d,2")
    assert labelled(tmp_path, labels) == [("d1", "news", 2), ("d,2", "web", 1)]


def test_documents_in_other_columns_are_refused(tmp_path):
    with pytest.raises(WinnowError, match=r"docs\.tsv:3: has more columns"):
        labelled(tmp_path, "news\td1\nnews\td1\nweb\td2\tchecked\n")
    with pytest.raises(WinnowError, match="by a tab"):
        labelled(tmp_path, "news;d1\nnews;d1\nweb;d2\n")
    assert labelled(tmp_path, '"a;1"\n"a;1"\n"a;2"\n') == [("a;1", None, 2), ("a;2", None, 1)]
