"""Named test sets, from archives of the published layout on a loopback server."""

import io
import json
import tarfile

import pytest
from sacrebleu.dataset import DATASETS
from sacrebleu.dataset.wmt_xml import WMTXMLDataset

from loopback import serving_files
from winnow_mt.config.schema import TestSet
from winnow_mt.datasets import sacrebleu_pair
from winnow_mt.errors import WinnowError
from winnow_mt.formats import read_documents
from winnow_mt.languages import language
from winnow_mt.steps.download import download, downloaded


def archive(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def fetched(folder, **settings):
    testset = TestSet(**{"source": "en", "target": "zh", **settings})
    download(testset, folder / "set")
    documents = read_documents(downloaded(testset, str(folder / "set")))
    return [(d.id, [p.text for p in d.paragraphs], d.references, d.fields) for d in documents]


@pytest.mark.parametrize(("target", "text"), [("zh", "简"), ("zh_TW", "繁"), ("ja", "日")])
def test_flores200(tmp_path, target, text):
    sides = {"eng_Latn": "E", "zho_Hans": "简", "zho_Hant": "繁", "jpn_Jpan": "日"}
    files = {f"./flores200_dataset/devtest/{k}.devtest": f"{v}1\n{v}2\n" for k, v in sides.items()}
    with serving_files({"/f.tar.gz": archive(files)}) as url:
        assert fetched(tmp_path, name="FLORES200", target=target, mirror=f"{url}/f.tar.gz") == [
            ("flores200", ["E1", "E2"], [[f"{text}1", f"{text}2"]], {})
        ]


def test_ntrex(tmp_path):
    files = {"/NTREX-128/newstest2019-src.eng.txt": b"a\r\nb\r\n", "/DOCUMENT_IDS.tsv": b"x\ny\n"}
    files["/NTREX-128/newstest2019-ref.zho-CN.txt"] = b"A\r\nB\r\n"
    with serving_files(files) as url:
        found = fetched(tmp_path, name="ntrex", mirror=url)
        assert found == [("x", ["a"], [["A"]], {}), ("y", ["b"], [["B"]], {})]
        with pytest.raises(WinnowError, match="has no German"):
            fetched(tmp_path, name="ntrex", mirror=url, target="de")


def test_wmt24_through_sacrebleu(tmp_path, monkeypatch):
    def doc(name, source, reference):
        return (
            f'<doc id="{name}" origlang="en" domain="{name}"><src lang="en"><p><seg id="1">{source}'
            f'</seg></p></src><ref lang="zh" translator="refA"><p><seg id="1">{reference}</seg></p>'
            "</ref></doc>"
        )

    canary = doc("canary", "CANARY GUID 1", "CANARY GUID 1")
    xml = f"<dataset>{canary}{doc('news', 'a', 'A')}</dataset>"
    monkeypatch.setattr("sacrebleu.dataset.base.SACREBLEU_DIR", str(tmp_path))
    with serving_files({"/t.tar.gz": archive({"t.xml": xml})}) as url:
        pairs = {"en-zh": ["t.xml"]}
        dataset = WMTXMLDataset("wmt24", data=[f"{url}/t.tar.gz"], langpairs=pairs, refs=["refA"])
        monkeypatch.setitem(DATASETS, "wmt24", dataset)
        assert fetched(tmp_path, name="wmt24") == [("news", ["a"], [["A"]], {"domain": "news"})]


def test_sacrebleus_catalogue_is_checked_without_a_download():
    assert sacrebleu_pair("wmt24", language("ja"), language("zh_CN")) == "ja-zh"
    with pytest.raises(WinnowError, match="wmt23 has no ja-zh"):
        sacrebleu_pair("wmt23", language("ja"), language("zh"))
    with pytest.raises(WinnowError, match="did you mean 'flores200'"):
        sacrebleu_pair("flores-200", language("ja"), language("zh"))


def test_a_path_replaces_a_name():
    assert not TestSet(name="ntrex", path="mine.txt", source="en", target="zh").is_remote


def test_wmt25_gives_one_pair_of_its_mixed_file(tmp_path):
    records = [
        {"doc_id": "a", "src_text": "x", "tgt_lang": "zh_CN", "refs": {"refA": {"ref": "X"}}},
        {"doc_id": "b", "src_text": "y", "tgt_lang": "de_DE", "refs": {}},
        {"doc_id": "c", "src_text": "z", "tgt_lang": "zh_CN", "refs": {}},
    ]
    content = "".join(json.dumps(record) + "\n" for record in records).encode()
    with serving_files({"/all.jsonl": content}) as url:
        found = fetched(tmp_path, name="wmt25", mirror=f"{url}/all.jsonl")
    assert [row[:3] for row in found] == [("a", ["x"], [["X"]]), ("c", ["z"], [])]
