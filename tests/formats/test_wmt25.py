import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from winnow_mt.errors import WinnowError
from winnow_mt.formats import read_documents, read_translations, render
from winnow_mt.formats.testset import TestSet


def write(path, *records):
    lines = (r if isinstance(r, str) else json.dumps(r, ensure_ascii=False) for r in records)
    path.write_bytes("".join(line + "\r\n" for line in lines).encode("utf-8-sig"))
    return path


def source(folder, *records, **settings):
    path = write(folder / "source.JSONL", *records)
    return TestSet(path=str(path), source="ja", target="zh", **settings)


def document(doc_id, text, **fields):
    return {"doc_id": doc_id, "src_text": text, "src_lang": "ja", "tgt_lang": "zh_CN", **fields}


@given(st.text("ab \n\u2028", max_size=30))
def test_a_translation_splits_like_its_source(tmp_path_factory, text):
    testset = source(tmp_path_factory.getbasetemp(), document("d", text))
    documents = read_documents(testset)
    output = json.loads(render(testset, documents, ["X"] * len(documents[0].paragraphs)))
    assert [block.strip() for block in output["hypothesis"].split("\n\n")] == [
        "X" if block.strip() else "" for block in text.split("\n\n")
    ]


def test_the_pair_and_collection_are_picked_from_a_mixed_file(tmp_path):
    records = [
        document("wanted", "一\n\n二", collection_id="general", refs={"refA": {"ref": "1\n\n2"}}),
        "",
        document("suite", "三", collection_id="testsuites", refs={}),
        document("other", "four", collection_id="general", src_lang="en"),
    ]
    assert [d.id for d in read_documents(source(tmp_path, *records))] == ["wanted", "suite"]
    [found] = read_documents(source(tmp_path, *records, collection="general"))
    assert found.references == [["1", "2"]]
    with pytest.raises(WinnowError, match="no ja-zh document; it has en-zh_CN"):
        read_documents(source(tmp_path, records[-1]))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "not JSON"),
        ("[]", "needs 'doc_id'"),
        ({"doc_id": "e"}, "needs 'src_text'"),
        ('{"doc_id": "e", "src_text": "\\ud800"}', "'src_text' has half a surrogate"),
        (document("d", "again"), "'d' is on line 1 too"),
    ],
)
def test_a_bad_record_is_refused_with_its_line(tmp_path, line, message):
    with pytest.raises(WinnowError, match=f":2: {message}"):
        read_documents(source(tmp_path, document("d", "一"), line))


def test_translations_align_by_id_and_paragraph(tmp_path):
    testset = source(tmp_path, document("a", "一\n\n二\n\n三"), document("b", "四"))

    def read(**hypotheses):
        records = ({"doc_id": key, "hypothesis": text} for key, text in hypotheses.items())
        path = write(tmp_path / "system.jsonl", *records)
        return read_translations(testset, read_documents(testset), path)

    assert read(b="4", a="1\n\n2\n\n\n\n3", extra="5") == ["1", "2", "3", "4"]
    assert read(a="1\n\n\n\n3", b="") == ["1", "", "3", ""]
    with pytest.raises(WinnowError, match=":1: 'a' has 2 paragraphs, but its source has 3"):
        read(a="1\n\n2", b="4")
    with pytest.raises(WinnowError, match="lacks 'b'"):
        read(a="1\n\n2\n\n3")
