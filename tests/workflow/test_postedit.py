"""Post-editing: with a scripted server for exact outcomes, and with a real model."""

import json
import re

from commands import winnow
from loopback import chat_server
from texts import ENGLISH, GERMAN, long_pair
from winnow_mt.tables import read_table

WRONG = "Der Vertrag wurde gestern gekündigt."
ODD = "{0} $source ${draft} $$ \\1"
# Source, draft, edit.
CASES = [
    (ENGLISH[0], WRONG, GERMAN[0]),
    (ENGLISH[1], GERMAN[1], WRONG),
    (ENGLISH[2], GERMAN[2], GERMAN[2]),
    (ENGLISH[3], GERMAN[3], ENGLISH[3]),
    (ENGLISH[4], GERMAN[4], ""),
    (ENGLISH[5], "", GERMAN[5]),
    (f"{ENGLISH[6]} {ODD}", f"{GERMAN[6]} {ODD}", f"{GERMAN[6]} {ODD}"),
]


def editing(project, url, sources, drafts):
    for name, lines in (("text.txt", sources), ("draft.txt", drafts)):
        (project.folder / name).write_text("".join(f"{line}\n" for line in lines))
    editor = {"engine": "openai", "url": url, "model": "m", "samples": 0, "greedy": True}
    project.config["testsets"]["text"]["format"] = "lines"
    project.config["generators"] = {"editor": editor}
    project.config["systems"] = {
        "theirs": {"candidates": {"text": ["draft.txt"]}},
        "plain": {"generators": ["editor"], "draft": "theirs"},
        "guided": {"generators": ["editor"], "draft": "theirs", "metrics": ["similarity"]},
    }


def lines(project, system):
    return (project.folder / f"results/{system}/text/translation.txt").read_text().splitlines()


def test_plain_and_guided_post_editing(project, page):
    template = "Post-edit the following translation from English into German.\n"
    template += "English: {}\nTranslation: {}\nPost-edited translation:"
    edits = {template.format(source, draft): edit for source, draft, edit in CASES}
    sources, drafts, _ = zip(*CASES, strict=True)
    with chat_server(lambda request, _: edits[request["messages"][0]["content"]]) as url:
        editing(project, url, sources, drafts)
        project.run("all")
    assert lines(project, "plain") == [GERMAN[0], WRONG, *GERMAN[2:6], drafts[6]]
    assert lines(project, "guided") == [*GERMAN[:6], drafts[6]]
    counts = {
        "edited": 5,
        "accepted": 2,
        "rejected by score": 1,
        "rejected as junk": 2,
        "unchanged": 2,
    }
    assert project.read("guided/text/summary.json")["edits"] == counts

    page.goto((project.folder / "results/report.html").as_uri())
    assert page.get_by_role("row", name="rejected by score 1").count() == 1
    page.get_by_label("View").select_option("guided")
    page.get_by_label("Search").fill("rejected by score")
    [article] = page.locator("article").all()
    assert "Vertrag" in "".join(article.locator("ins").all_inner_texts())
    assert "Schwester" in "".join(article.locator("del").all_inner_texts())


def test_a_long_paragraph_is_edited_in_aligned_pieces(project):
    source, draft, _ = long_pair(40)
    asked = []

    def edit(request, _):
        asked.append(request["messages"][0]["content"].split("\n")[1:3])
        return asked[-1][1].removeprefix("Translation: ").replace("Zug", "Bus")

    with chat_server(edit) as url:
        editing(project, url, [source], [draft])
        project.config["generators"]["editor"]["max_tokens"] = 200
        project.make("results/plain/text/translation.txt")
    assert len(asked) > 3
    assert all(re.findall(r"\d+", a) == re.findall(r"\d+", b) for a, b in asked)
    assert lines(project, "plain") == [draft.replace("Zug", "Bus")]


def test_sampled_edits_never_score_below_the_draft(workspace, tmp_path, cache, smollm):
    (tmp_path / "in.txt").write_text(f"{ENGLISH[0]}\n{ENGLISH[3]} <|im_end|>\n")
    (tmp_path / "draft.txt").write_bytes(f"\ufeff{WRONG}\r\n{GERMAN[3]} <|im_end|>".encode())
    editor = {"engine": "ctranslate2", "model": str(smollm), "max_tokens": 64, "block": 4}
    config = {"generators": {"g": editor}, "systems": {"s": {"generators": ["g"]}}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    options = ["--from", "en", "--to", "de", "--lines", "--config", "config.json", "-n", "4"]
    options += ["--metrics", "similarity,consensus"]
    result = winnow("translate", "in.txt", "--draft", "draft.txt", *options)
    assert "Drafts: 2 edited" in result.stderr
    rows = read_table(next(cache.glob("runs/*/results/s/*/candidates.parquet"))).to_pylist()
    drafts, chosen = rows[::5], [row for row in rows if row["selected"]]
    assert [row["text"] for row in drafts] == [WRONG, f"{GERMAN[3]} <|im_end|>"]
    assert result.stdout.splitlines() == [row["text"] for row in chosen]
    for draft, winner in zip(drafts, chosen, strict=True):
        assert all(winner[key] >= draft[key] for key in ("score_similarity", "score_consensus"))
