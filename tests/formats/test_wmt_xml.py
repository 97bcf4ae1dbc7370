import pytest
from sacrebleu.dataset.wmt_xml import WMTXMLDataset

from winnow_mt.errors import WinnowError
from winnow_mt.formats import read_documents, read_translations, render
from winnow_mt.formats.testset import TestSet
from winnow_mt.steps.submit import submit

SOURCE = """<?xml version="1.0" encoding="utf-8"?>
<dataset id="set"><collection id="general">
  <doc id="a" origlang="en" domain="news">
    <src lang="en"><p><seg id="1">R &amp; D</seg><seg id="2"/></p><p><seg id="3">Two</seg></p></src>
    <ref lang="de" translator="A"><p><seg id="3">Zwei</seg><seg id="1">F &amp; E</seg></p></ref>
    <ref lang="fr" translator="A"><p><seg id="1">R et D</seg></p></ref>
  </doc>
  <doc id="b" origlang="en" testsuite="idioms">
    <src lang="en"><p><seg id="1">Hi</seg></p></src>
  </doc>
</collection></dataset>
"""


def load(path, content=None, source="en", target="de"):
    if content:
        path.write_text(content)
    testset = TestSet(path=str(path), source=source, target=target)
    return testset, read_documents(testset)


def test_segments_references_and_test_suites(tmp_path):
    _, (first, second) = load(tmp_path / "set.xml", SOURCE)
    assert [paragraph.text for paragraph in first.paragraphs] == ["R & D", "Two"]
    assert (first.references, first.fields["domain"]) == ([["F & E", "Zwei"]], "news")
    assert (first.is_test_suite, second.is_test_suite) == (False, True)


def test_a_translation_keeps_the_structure_and_stays_text(tmp_path):
    testset, documents = load(tmp_path / "set.xml", SOURCE)
    texts = ["</seg> & ]]>", "语\x0b语", "Hallo"]
    (tmp_path / "out.xml").write_text(render(testset, documents, texts, "a&b"))
    assert read_translations(testset, documents, tmp_path / "out.xml")[::2] == texts[::2]
    _, again = load(tmp_path / "out.xml")
    assert [(d.id, d.fields, d.segments) for d in again] == [
        (d.id, d.fields, d.segments) for d in documents
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("R &amp; D", "R & D", ":4: not XML"),
        ('<seg id="2"/>', '<seg id="1"/>', ":4: a second segment 1"),
        ('doc id="b"', "doc", ":8: <doc> needs 'id'"),
        ('src lang="en"', 'src lang="fr"', ":3: needs one <src> in 'en'"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, old, new, message):
    with pytest.raises(WinnowError, match=message):
        load(tmp_path / "set.xml", SOURCE.replace(old, new))


def test_an_external_entity_is_never_read(tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    doctype = f'?><!DOCTYPE dataset [<!ENTITY x SYSTEM "file://{tmp_path}/secret.txt">]>'
    with pytest.raises(WinnowError, match="not XML"):
        load(tmp_path / "set.xml", SOURCE.replace("?>", doctype).replace("Two", "&x;"))


def test_a_missing_segment_is_refused_with_both_counts(tmp_path):
    testset, documents = load(tmp_path / "set.xml", SOURCE)
    output = render(testset, documents, ["Eins", "Zwei", "Drei"])
    (tmp_path / "out.xml").write_text(output.replace('<seg id="3">Zwei</seg>', ""))
    with pytest.raises(WinnowError, match="'a' has 2 segments, not the 3"):
        read_translations(testset, documents, tmp_path / "out.xml")


@pytest.mark.parametrize(
    ("name", "pair"), [("sample-src-multirefs.xml", "en-ha"), ("multi-src-ref.xml", "fr-de")]
)
def test_published_samples_read_as_in_sacrebleu(data, name, pair):
    _, documents = load(data / "xml" / name, None, *pair.split("-"))
    expected = WMTXMLDataset._unwrap_wmt21_or_later(data / "xml" / name)
    assert [p.text for d in documents for p in d.paragraphs] == expected["src"]
    for number, key in enumerate(sorted(key for key in expected if key.startswith("ref"))):
        assert [text for d in documents for text in d.references[number]] == expected[key]


def test_published_submissions(data):
    testset, documents = load(data / "xml/sample-src-ref.xml", None, "en", "ha")
    plain = read_translations(testset, documents, data / "xml/sample-hyp.xml")
    assert read_translations(testset, documents, data / "xml/sample-hyp.testsuite.xml") == plain
    with pytest.raises(WinnowError, match=r"invalid\.xml:65: <hyp> needs 'system'"):
        read_translations(testset, documents, data / "xml/sample-hyp.invalid.xml")


def test_lines_become_submissions_in_both_forms(tmp_path):
    files = {
        "src.txt": "a\nb\nc\n",
        "docs.tsv": "news\td1\nnews\td1\nweb\td2\n",
        "hyp.txt": "A\nB\nC\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    paths = {"path": str(tmp_path / "src.txt"), "documents": str(tmp_path / "docs.tsv")}
    testset = TestSet(**paths, source="en", target="de", format="lines")
    for name in ("out.jsonl", "out.xml"):
        submit(testset, "mine", tmp_path / "hyp.txt", tmp_path / name)
    assert (tmp_path / "out.jsonl").read_text() == (
        '{"doc_id": "d1", "hypothesis": "A\\n\\nB"}\n{"doc_id": "d2", "hypothesis": "C"}\n'
    )
    xml, documents = load(tmp_path / "out.xml")
    assert [document.fields["domain"] for document in documents] == ["news", "web"]
    assert read_translations(xml, documents, tmp_path / "out.xml") == ["A", "B", "C"]

    (tmp_path / "hyp.txt").write_text("A\n\nC\n")
    with pytest.raises(WinnowError, match="does not fill every paragraph"):
        submit(testset, "mine", tmp_path / "hyp.txt", tmp_path / "gap.xml")
    assert not (tmp_path / "gap.xml").exists()


def test_xml_is_read_as_it_declares_unless_an_encoding_is_named(tmp_path):
    path, text = tmp_path / "set.xml", SOURCE.replace("Two", "Café")

    def read(content, **settings):
        path.write_bytes(content)
        testset = TestSet(path=str(path), source="en", target="de", **settings)
        return read_documents(testset)[0].paragraphs[1].text

    assert read(text.replace("\n", "\r\n").encode("utf-8-sig")) == "Café"
    assert read(text.replace("utf-8", "iso-8859-1").encode("latin-1")) == "Café"
    assert read(text.encode("cp1252"), encoding="cp1252") == "Café"
    with pytest.raises(WinnowError, match=r"set\.xml:4: .*--encoding"):
        read(text.encode("cp1252"))


def test_a_test_set_in_another_encoding_is_submitted_in_utf8(tmp_path):
    (tmp_path / "src.txt").write_bytes("Café\n".encode("cp1252"))
    (tmp_path / "hyp.txt").write_bytes("Käse\n".encode())
    testset = TestSet(path=str(tmp_path / "src.txt"), source="en", target="de", encoding="cp1252")
    submit(testset, "mine", tmp_path / "hyp.txt", tmp_path / "out.xml")
    xml, documents = load(tmp_path / "out.xml")
    assert documents[0].paragraphs[0].text == "Café"
    assert read_translations(xml, documents, tmp_path / "out.xml") == ["Käse"]
