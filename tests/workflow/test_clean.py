"""Corpora through the workflow and through `winnow clean`."""

import gzip
import io
import json
import tarfile
import zipfile

import pytest

from commands import winnow
from loopback import serving_files
from texts import ENGLISH, GERMAN, SENTENCES
from winnow_mt.tables import read_settings, read_table

CORPUS = "results/_corpora/mine"
MISALIGNED = [
    ("The weather will be fine tomorrow.", "Der Vertrag wurde gestern von allen gekündigt."),
    ("I would like a cup of green tea.", "Das Flugzeug musste wegen Nebel umkehren."),
]
JUNK = {
    "empty": ("Nothing follows.", " "),
    "identical": ("Copyright <b>2020</b> by us", "Copyright <b>2020</b> by us"),
    "ratio": ("Yes", "Ja, das ist ganz sicher richtig."),
    "duplicate": SENTENCES[0],
    "language": ("We have a very big garden.", "Nous avons un très grand jardin."),
}


def write_sides(folder, pairs, stem="mine"):
    for code, side in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
        (folder / f"{stem}.{code}").write_bytes("".join(f"{text}\n" for text in side).encode())


def read_sides(folder):
    sides = ((folder / f"clean.{code}").read_text().splitlines() for code in ("en", "de"))
    return list(zip(*sides, strict=True))


@pytest.fixture
def corpus(project, lid):
    write_sides(project.folder, [*SENTENCES, *MISALIGNED, *JUNK.values()])
    entry = {
        "source": "en",
        "target": "de",
        "files": [["mine.en", "mine.de"]],
        "lid_model": str(lid),
    }
    project.config = {"cache": str(project.cache), "corpora": {"mine": entry}}
    return entry


def test_filtering_reruns_only_what_a_change_affects(project, corpus, lid, page):
    corpus |= {"metric": "similarity", "threshold": 0.6}
    project.config["subsets"] = {"few": {"corpus": "mine", "threshold": 0.6, "size": 3}}
    with serving_files({"/lid.ftz": lid.read_bytes()}) as url:
        corpus["lid_model"] = f"{url}/lid.ftz"
        project.run("all")
    folder = project.folder / CORPUS
    assert read_sides(folder) == SENTENCES
    few = read_sides(folder.with_name("few"))
    assert len(few) == len(set(few) & set(SENTENCES)) == 3
    dropped = read_table(folder / "dropped.parquet").to_pylist()
    assert [(row["line"], row["reason"]) for row in dropped] == list(
        enumerate(["quality"] * 2 + [*JUNK], 9)
    )

    page.goto((project.folder / "results/report.html").as_uri())
    cells = page.locator("table").first.locator("tr").nth(1).locator("td").all_inner_texts()
    assert cells == ["mine", "en→de", "15", "10", "8", "similarity ≥ 0.6", "8"]
    assert page.locator("svg line").count() == 1
    page.get_by_text("Examples: identical").click()
    assert page.get_by_text("Copyright <b>2020</b> by us").count() == 2

    del corpus["threshold"]
    corpus["keep"] = 0.9
    assert project.run("all") == {"filter_pairs": 1, "export": 2, "report": 1, "all": 1}
    assert len(read_sides(folder)) == 9

    before = read_table(folder / "kept.parquet")
    corpus["shards"] = 2
    assert project.run(f"{CORPUS}/kept.parquet")["score_pairs"] == 2
    assert read_table(folder / "kept.parquet") == before
    [cost] = read_settings(folder / "work/scores/1-of-2/similarity.parquet")["costs"]
    assert (cost["computed"], cost["reused"]) == (0, 10)


def test_only_the_corpus_own_list_excludes(project, corpus):
    project.write("text.txt", ENGLISH[:2])
    project.write("other.txt", ENGLISH[6:])
    project.write("dev.txt", [ENGLISH[2].upper()])
    project.write("dev.de", [GERMAN[3]])
    testset = {"path": "text.txt", "source": "en", "target": "de"}
    project.config["testsets"] = {"text": testset}
    corpus["exclude"] = ["text", {"path": "dev.txt"}, "dev.de"]
    project.run("all")
    assert read_sides(project.folder / CORPUS) == SENTENCES[4:] + MISALIGNED

    project.config["testsets"]["other"] = testset | {"path": "other.txt"}
    project.config["evaluation"] = {"outputs": {"other": {"theirs": "other.txt"}}}
    assert set(project.run("all", "-n")) == {"segment", "gather", "evaluate", "report", "all"}


def test_a_lower_is_better_metric_keeps_the_low_scores(project, corpus, standin):
    project.config["metrics"] = {"x": {"kind": "metricx", "model": str(standin("metricx"))}}
    corpus |= {"metric": "x", "keep": 0.5}
    project.make(f"{CORPUS}/kept.parquet")
    kept, dropped = (
        read_table(project.folder / CORPUS / f"{name}.parquet")["score"].drop_null().to_pylist()
        for name in ("kept", "dropped")
    )
    assert len(kept) == len(dropped) == 5
    assert max(kept) < min(dropped)


@pytest.mark.full
def test_an_mtdata_recipe_from_its_cache(project, corpus, tmp_path, monkeypatch):
    """Real entries of mtdata's index, one for each packaging; their files are the test's."""

    def zipped(**files):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for code, text in files.items():
                archive.writestr(f"set.{code}", text)
        return content.getvalue()

    def tarred(name, text):
        (tmp_path / "member").write_text(text)
        with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
            archive.add(tmp_path / "member", name)
        return content.getvalue()

    pairs = [
        ("猫が好きです。", "我喜欢猫。"),
        ("雨が降っています。", "正在下雨。"),
        ("本を読みます。", "我读书。"),
    ]
    contents = {
        "Facebook-wikimatrix-1-jpn-zho": gzip.compress(
            "1.1\t{}\r\t{}\n".format(*pairs[0]).encode()
        ),
        "KECL-paracrawl-2-zho-jpn": tarred(
            "zh-ja/zh-ja.bicleaner05.txt", "host\t0.7\t{1}\t{0}\n".format(*pairs[1])
        ),
        "OPUS-php-v1-jpn-zho": zipped(ja=f"\n{pairs[2][0]}\n", zh=f"空\n{pairs[2][1]}\n"),
    }
    monkeypatch.setenv("MTDATA", str(tmp_path / "mtdata"))
    from mtdata.cache import Cache
    from mtdata.entry import DatasetId
    from mtdata.index import INDEX

    cache = Cache(tmp_path / "mtdata")
    for name, content in contents.items():
        entry = INDEX[DatasetId.parse(name)]
        path = cache.get_local_path(entry.url, entry.filename, fix_missing=False)
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
        cache.get_flag_file(path).touch()

    recipes = json.dumps([{"id": "mine", "langs": "jpn-zho", "train": [*contents]}])
    with serving_files({"/recipes.yml": recipes.encode()}) as url:
        corpus |= {"source": "ja", "target": "zh", "files": [], "recipe": "mine"}
        corpus["recipes"] = f"{url}/recipes.yml"
        project.make(f"{CORPUS}/kept.parquet")
    kept = read_table(project.folder / CORPUS / "kept.parquet").to_pylist()
    assert [(row["source"], row["target"]) for row in kept] == pairs
    dropped = read_table(project.folder / CORPUS / "dropped.parquet")
    assert dropped["reason"].to_pylist() == ["empty"]


@pytest.fixture
def clean(workspace, lid):
    def run(*arguments, succeeds=True):
        options = ["--from", "EN", "--to", "deu", "--lid-model", lid, "-o", "out"]
        result = winnow("clean", *options, *arguments, succeeds=succeeds)
        assert "Traceback" not in result.stderr
        return result.stderr

    return run


def test_the_command_accounts_for_every_pair(clean, tmp_path):
    odd = "it's {a} $set 文"
    traps = (
        "Fish &amp; chips\rare\x85sold\u2028here\x0ctoo\0&#10;.",
        "Hier gibt es auch Fisch mit Pommes.",
    )
    write_sides(tmp_path, [traps, *SENTENCES[:3]], odd)
    write_sides(tmp_path, SENTENCES[3:5], "b")
    table = "en\tde\r\n" + "".join(f"{a}\t{b}\r\n" for a, b in [*SENTENCES[5:], *JUNK.values()])
    (tmp_path / "c.TSV.gz").write_bytes(gzip.compress(table.encode("utf-8-sig") + b"caf\xe9\tx\n"))
    (tmp_path / "test.txt").write_text(GERMAN[7])
    files = [f"{odd}.en", "b.en", "b.de", f"{odd}.de", "c.TSV.gz"]
    assert "kept 8 of 16 pairs" in clean(*files, "--exclude", "test.txt")

    assert read_sides(tmp_path / "out") == [
        ("Fish & chips are sold here too &#10;.", traps[1]),
        *SENTENCES[:7],
    ]
    dropped = list(map(json.loads, (tmp_path / "out/dropped.jsonl").read_text().splitlines()))
    assert [row["reason"] for row in dropped] == ["header", "overlap", *JUNK, "encoding"]
    assert (dropped[-1]["file"], dropped[-1]["line"]) == (str(tmp_path / "c.TSV.gz"), 10)
    assert "is also an input" in clean("out/clean.en", "out/clean.de", succeeds=False)


def test_an_empty_corpus_is_no_error(clean, tmp_path):
    (tmp_path / "a.tsv").touch()
    assert "kept 0 of 0 pairs" in clean("a.tsv")
    assert read_sides(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mine.en", "short.de"], "has 8 lines and"),
        (["mine.en", "absent.de"], "absent.de: no such file"),
        (["mine.en", "mine.de", "short.de"], "two by two"),
        (["mine.en", "mine.de", "--threshold", "0.8"], "needs a metric"),
        (["mine.en", "mine.de", "--metric", "kiwi"], "needs a threshold"),
        (["mine.en", "mine.de", "--metric", "bleu", "--keep", "0.5"], "cannot score a pair"),
        (["mine.en", "mine.de", "--lid-model", "mine.en"], "not a fastText model"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(clean, tmp_path, arguments, message):
    write_sides(tmp_path, SENTENCES)
    write_sides(tmp_path, SENTENCES[:7], "short")
    assert message in clean(*arguments, succeeds=False)
    assert not (tmp_path / "out").exists()
