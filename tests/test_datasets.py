"""Named test sets, from archives of the published layout on a loopback server."""

import hashlib
import io
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from sacrebleu.dataset import DATASETS
from sacrebleu.dataset.wmt_xml import WMTXMLDataset

from loopback import answering, serving, serving_files
from winnow_mt.errors import WinnowError
from winnow_mt.formats import read_documents
from winnow_mt.formats.datasets import sacrebleu_pair
from winnow_mt.formats.testset import TestSet
from winnow_mt.steps.download import download
from winnow_mt.text.languages import language

PAGE = b"<!DOCTYPE html><html></html>"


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
    documents = read_documents(testset.downloaded(str(folder / "set")))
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


@pytest.mark.parametrize(
    ("target", "name"),
    [("tg", "tgk-Cyrl"), ("az", "aze-Latn"), ("ar", "arb"), ("no", "nob"), ("tl", "fil")],
)
def test_ntrex_has_its_own_names_for_some_languages(tmp_path, target, name):
    files = {"/NTREX-128/newstest2019-src.eng.txt": b"a\n", "/DOCUMENT_IDS.tsv": b"x\n"}
    files[f"/NTREX-128/newstest2019-ref.{name}.txt"] = b"A\n"
    with serving_files(files) as url:
        found = fetched(tmp_path, name="ntrex", mirror=url, target=target)
    assert found == [("x", ["a"], [["A"]], {})]


@pytest.mark.parametrize(
    ("name", "body", "message"),
    [
        (None, PAGE, "is a web page"),
        ("ntrex", PAGE, "cannot download ntrex: .* is a web page"),
        ("flores200", archive({"a": "text"})[:-4], "cannot download flores200: .* truncated"),
        ("wmt25", b"Too many requests", "cannot use the download of wmt25: .* not JSON"),
    ],
    ids=["url", "ntrex", "flores200", "wmt25"],
)
def test_a_bad_download_is_named_and_not_kept(tmp_path, name, body, message):
    with serving(200, body) as url:
        settings = {"name": name, "mirror": url} if name else {"path": url}
        with pytest.raises(WinnowError, match=message):
            fetched(tmp_path, **settings)
    assert not (tmp_path / "set").exists()


def wmt_document(name, source, reference):
    return (
        f'<doc id="{name}" origlang="en" domain="{name}"><src lang="en"><p><seg id="1">{source}'
        f'</seg></p></src><ref lang="zh" translator="refA"><p><seg id="1">{reference}</seg></p>'
        "</ref></doc>"
    )


CANARY = wmt_document("canary", "CANARY GUID 1", "CANARY GUID 1")
WMT24 = archive({"t.xml": f"<dataset>{CANARY}{wmt_document('news', 'a', 'A')}</dataset>"})
WMT24_DOCUMENTS = [("news", ["a"], [["A"]], {"domain": "news"})]


@pytest.fixture
def register_wmt24(tmp_path, monkeypatch):
    def register(url):
        dataset = WMTXMLDataset(
            "wmt24",
            data=[f"{url}/t.tar.gz"],
            md5=[hashlib.md5(WMT24).hexdigest()],
            langpairs={"en-zh": ["t.xml"]},
            refs=["refA"],
        )
        monkeypatch.setitem(DATASETS, "wmt24", dataset)
        return dataset

    monkeypatch.setattr("sacrebleu.dataset.base.SACREBLEU_DIR", str(tmp_path))
    return register


def test_wmt24_through_sacrebleu(tmp_path, register_wmt24):
    with serving(200, WMT24) as url:
        register_wmt24(url)
        assert fetched(tmp_path, name="wmt24") == WMT24_DOCUMENTS
    assert fetched(tmp_path, name="wmt24") == WMT24_DOCUMENTS  # without a server


def test_an_archive_with_another_checksum_stays_out_of_sacrebleus_cache(tmp_path, register_wmt24):
    with serving(200, archive({"t.xml": ""})) as url:
        register_wmt24(url)
        with pytest.raises(WinnowError, match=r"cannot download wmt24: .* has the MD5 sum"):
            fetched(tmp_path, name="wmt24")
    assert not list((tmp_path / "wmt24/raw").iterdir())


def test_bad_files_in_sacrebleus_cache_are_replaced(tmp_path, register_wmt24):
    with serving(200, PAGE) as url, pytest.raises(SystemExit):
        register_wmt24(url).maybe_download()  # which keeps the page
    with serving(200, WMT24) as url:
        dataset = register_wmt24(url)
        Path(dataset._get_txt_file_path("en-zh", "src")).write_text("half a li")
        assert fetched(tmp_path, name="wmt24") == WMT24_DOCUMENTS


def test_a_second_job_waits_for_a_slow_download(tmp_path, register_wmt24, monkeypatch):
    is_waiting, requests = Event(), []
    monkeypatch.setattr("winnow_mt.runtime.locks.SILENT_SECONDS", 0)
    monkeypatch.setattr(
        "winnow_mt.runtime.locks.notify", lambda *_, **__: is_waiting.set(), raising=False
    )

    def answer(path, *_):
        requests.append(path)
        return (200, {}, WMT24) if is_waiting.wait(30) else (403, {}, b"")

    with answering(answer) as url, ThreadPoolExecutor() as pool:
        register_wmt24(url)
        jobs = [pool.submit(fetched, tmp_path / job, name="wmt24") for job in "ab"]
        assert [job.result() for job in jobs] == [WMT24_DOCUMENTS] * 2
    assert len(requests) == 2  # one HEAD and one GET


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


def test_results_that_rest_on_a_downloaded_web_page_are_made_again(project):
    paragraphs = "results/_shared/text/paragraphs.parquet"
    with serving(200, b"Some text.\n") as url:
        project.config["testsets"]["text"]["path"] = url
        project.run(paragraphs)
        for run in (project.run, project.make):
            project.make(paragraphs)
            (project.folder / "resources/testsets/text/source").write_bytes(PAGE)  # as 0.3.1 could
            assert run(paragraphs) == {"download": 1, "segment": 1}
