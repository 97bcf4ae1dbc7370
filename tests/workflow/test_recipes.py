"""Recipes whose sets go wrong, through mtdata with an index of sets on a loopback server."""

import gzip
import io
import json
import sys
import tarfile
from pathlib import Path

import pytest

from checkout import WINNOW
from commands import call
from loopback import serving_files
from texts import SENTENCES

NEWS, TALKS = "Test-news-1-eng-deu", "Test-talks-1-eng-deu"
PAGE = b"<!doctype html><title>Moved</title>"
LISTING = "resources/corpora/mine.json"
PAIRS = "results/_corpora/mine/work/raw.parquet"
INDEXING = f"""
import pickle, sys
import mtdata

# An empty index, since mtdata takes 20 s to build its own.
mtdata.cached_index_file.write_bytes(b"cmtdata.index\\nIndex\\n(tR.")
from mtdata.index import INDEX, Entry

url = sys.argv[1]
INDEX.add_entry(Entry("{TALKS}", url + "/talks.tar.gz", in_paths=["talks.tsv"], in_ext="tsv"))
INDEX.add_entry(Entry("{NEWS}", url + "/news.tsv.gz"))
mtdata.cached_index_file.write_bytes(pickle.dumps(INDEX))
"""


def table(pairs):
    return "".join(f"{source}\t{target}\n" for source, target in pairs).encode()


def talks():
    text, content = table(SENTENCES[3:]), io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        member = tarfile.TarInfo("talks.tsv")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    return content.getvalue()


@pytest.fixture
def served(project, lid, tmp_path, monkeypatch):
    """The server's files, of which the talks have become a web page."""
    files = {"/talks.tar.gz": PAGE, "/news.tsv.gz": gzip.compress(table(SENTENCES[:3]))}
    recipes = [{"id": "both", "langs": "eng-deu", "train": [TALKS, NEWS]}]
    (tmp_path / "recipes.yml").write_text(json.dumps(recipes))
    corpus = {"source": "en", "target": "de", "recipe": "both", "recipes": "recipes.yml"}
    corpus["lid_model"] = str(lid)
    project.config = {"cache": str(project.cache), "corpora": {"mine": corpus}}
    (tmp_path / "mtdata").mkdir()
    monkeypatch.setenv("MTDATA", str(tmp_path / "mtdata"))
    with serving_files(files) as url:
        call(sys.executable, "-c", INDEXING, url)
        yield files


def cached(folder):
    return sorted(path.name for path in folder.glob("mtdata/*/*/*/*"))


def test_a_bad_set_stops_the_run_at_once_and_can_be_skipped(project, served):
    project.run(LISTING, succeeds=False)
    assert f"cannot download {TALKS}: the file from http" in project.last.stdout
    assert "is a web page" in project.last.stdout
    assert f"skip: [{TALKS}]" in project.last.stdout
    assert cached(project.folder) == []

    project.config["corpora"]["mine"]["skip"] = TALKS
    project.run(LISTING)
    [bitext] = json.loads((project.folder / LISTING).read_text())
    assert Path(bitext["paths"][0]).read_bytes() == served["/news.tsv.gz"]
    del project.config["corpora"]["mine"]["skip"]
    assert project.run(LISTING, "-n") == {"download_corpus": 1}


def test_a_page_that_an_earlier_release_cached_is_fetched_again(project, served):
    served["/talks.tar.gz"] = talks()
    project.run(LISTING)
    assert project.run(LISTING, "-n") == {}

    # Release 0.3.1 flagged the page as valid, and listed it as the set's table.
    [archive] = project.folder.glob("mtdata/*/*/*/talks.tar.gz")
    archive.write_bytes(PAGE)
    (project.folder / LISTING).write_text(json.dumps([{"paths": [str(archive)]}]))
    assert project.run(PAIRS) == {"download_corpus": 1, "read_corpus": 1}
    assert archive.read_bytes() == served["/talks.tar.gz"]


def test_the_command_skips_sets_and_suggests_names(project, served, workspace):
    """In its own process, since mtdata reads its index once in each."""
    Path("config.json").write_text(json.dumps(project.config))
    options = ["--recipe", "both", "--config", "config.json", "--from", "en", "--to", "de"]
    failed = call(
        *WINNOW, "clean", *options, "-o", "out", "--skip", "Test-talk-1-eng-deu", succeeds=False
    )
    assert f"has no training set 'Test-talk-1-eng-deu': did you mean '{TALKS}'?" in failed.stderr
    assert (
        "kept 3 of 3 pairs" in call(*WINNOW, "clean", *options, "-o", "out", "--skip", TALKS).stderr
    )
