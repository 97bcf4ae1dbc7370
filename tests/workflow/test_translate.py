"""`winnow translate`, as users run it."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from checkout import SNAKEMAKE, WINNOW
from commands import call, winnow
from loopback import serving
from texts import ENGLISH, GERMAN, long_pair
from winnow_mt.tables import read_table
from winnow_mt.text.decoding import read_lines

DEMO = ["--from", "en", "--to", "de", "--preset", "demo", "--metrics", "consensus"]


@pytest.fixture(autouse=True)
def source(workspace, tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(ENGLISH[:3]) + "\n")


def translate(*arguments, succeeds=True):
    return winnow("translate", *arguments, succeeds=succeeds)


def test_the_layout_is_kept_whatever_the_path(tmp_path):
    name = "it's a {file} $HOME 文書𠮷.txt"
    wrapped = "The children are playing in the garden behind the\nhouse."
    text = f"\nThank you.\n  Thank you. Thank you.\n\n\n{wrapped}\n\nhttps://example.org/a\n"
    (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    lines = translate(name, *DEMO).stdout.split("\n")
    assert lines[:5] == ["", lines[1], f"  {lines[1]} {lines[1]}", "", ""]
    assert "dank" in lines[1].lower()
    assert lines[5].startswith("Die Kinder spielen")
    assert lines[6].endswith("Haus.")
    assert lines[7:] == ["", "https://example.org/a", ""]


def test_a_long_file_with_no_blank_line_is_translated_to_its_end(tmp_path):
    (tmp_path / "in.txt").write_text(long_pair(120).source)
    translate("in.txt", *DEMO, "-n", "0", "-o", "out/de.txt")
    [line] = read_lines(tmp_path / "out/de.txt")
    assert re.findall(r"\d{3}", line) == [str(number) for number in range(100, 220)]


def test_an_empty_file(tmp_path):
    (tmp_path / "in.txt").write_text("")
    assert translate("in.txt", *DEMO, "--metrics", "similarity,consensus").stdout == ""


def test_files_alone_are_combined_and_unsound_lines_are_listed(tmp_path):
    (tmp_path / "a.txt").write_text(f"{ENGLISH[0]}\n\n\n")
    (tmp_path / "b.txt").write_text(f"{GERMAN[0]}\nÜbersetzung: {GERMAN[1]}\n\n")
    result = translate("in.txt", *DEMO, "--lines", "--candidates", "a.txt", "--candidates", "b.txt")
    assert result.stdout == f"{GERMAN[0]}\nÜbersetzung: {GERMAN[1]}\n{ENGLISH[2]}\n"
    assert "line 2: commentary\n  line 3: empty" in result.stderr
    assert "Sampling" not in result.stderr
    again = translate("in.txt", *DEMO, "--lines", "--candidates", "a.txt", "--candidates", "b.txt")
    assert ("Scoring" in again.stderr, again.stderr.count("line 3: empty")) == (False, 1)


def test_wmt25_with_its_systems_as_candidates(tmp_path, data):
    systems = sorted((data / "wmt25/systems").glob("*.jsonl"))
    options = [word for path in systems for word in ("--candidates", path)]
    source = data / "wmt25/ja-zh.jsonl"
    translate(source, *DEMO, "--from", "ja", "--to", "zh", *options, "-o", "out.jsonl")
    sources, outputs = (
        list(map(json.loads, read_lines(path))) for path in (source, tmp_path / "out.jsonl")
    )
    assert [d["doc_id"] for d in outputs] == [d["doc_id"] for d in sources]
    shapes = [[p.count("\n") for p in d["hypothesis"].split("\n\n")] for d in outputs]
    assert shapes == [[p.count("\n") for p in d["src_text"].split("\n\n")] for d in sources]
    assert (len(systems), len(shapes), sum(map(len, shapes))) == (7, 106, 334)


def assert_one_message(result, message, tmp_path):
    [line] = result.stderr.splitlines()
    assert re.match(f"Error: .*{message}", line)
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.txt"], "none.txt: no such file"),
        (["in.txt", "--to", "ja"], "cannot translate English into Japanese; it has en-de"),
        (["in.txt", "--to", "klingon"], "unknown language 'klingon'"),
        (["in.txt", "--metrics", "kiwy"], "unknown metric 'kiwy'"),
        (["in.txt", "--lines", "--candidates", "short.txt"], "short.txt has 1 lines, but .* has 3"),
        (["in.txt", "-o", "./in.txt"], "is also an input"),
    ],
)
def test_a_fault_gets_one_message_and_no_output(tmp_path, arguments, message):
    (tmp_path / "short.txt").write_text("Eins\n")
    result = translate(*DEMO, "-o", "out.txt", *arguments, succeeds=False)
    assert_one_message(result, message, tmp_path)


@pytest.mark.parametrize("preset", [["--preset", "cpu"], []])
@pytest.mark.parametrize("hub", ["gated", "unreachable"])
def test_a_model_that_cannot_be_had_gets_one_message(tmp_path, monkeypatch, hub, preset):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    arguments = ["in.txt", "--from", "en", "--to", "de", *preset, "-o", "out.txt"]
    with serving(403, X_Error_Code="GatedRepo") as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        if hub == "gated":
            result = call(*WINNOW, "translate", *arguments, succeeds=False)
    if hub == "unreachable":  # the server has gone
        result = call(*WINNOW, "translate", *arguments, succeeds=False)
    assert_one_message(result, f"cannot get the model .*{hub}", tmp_path)


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_a_terminal_shows_progress_and_an_interrupted_run_resumes(tmp_path, cache, interrupt):
    (tmp_path / "in.txt").write_text(long_pair(40).source)
    screen, terminal = pty.openpty()
    command = [*WINNOW, "translate", "in.txt", *DEMO, "-o", "out.txt"]
    with subprocess.Popen(command, stderr=terminal, start_new_session=True) as process:
        os.close(terminal)
        shown = b""
        while not re.search(rb" \d{3}/680 samples, [\d:]+ gone, [\d:]+ left", shown):
            shown += os.read(screen, 1024)
        os.killpg(process.pid, interrupt)
    os.close(screen)
    assert process.returncode != 0
    assert not (tmp_path / "out.txt").exists()

    [chunk] = cache.glob("store/samples/*/*.parquet")
    done = sum(map(len, read_table(chunk)["value"].to_pylist()))
    assert done >= 100
    assert f"/{680 - done} samples" in translate(*command[4:]).stderr


def test_a_worker_that_is_killed_is_named(tmp_path):
    (tmp_path / "in.txt").write_text(long_pair(40).source)
    command = [*WINNOW, "translate", "in.txt", *DEMO, "-o", "out.txt"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None:
            with suppress(psutil.Error):  # it has ended meanwhile
                for process in run.children(recursive=True):
                    if "ctranslate2_worker" in "".join(process.cmdline()):
                        process.kill()
            time.sleep(0.05)
        assert "Error: ctranslate2 was killed, perhaps for lack of memory" in run.stderr.read()
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        [*WINNOW[1:], "--help"],
        [*WINNOW[1:], "translate", "--help"],
        [*SNAKEMAKE[1:], "--dry-run", "--config", "preset=papers"],
    ],
)
def test_neither_help_nor_a_dry_run_imports_torch(arguments):
    log = call(sys.executable, "-X", "importtime", *arguments).stderr
    modules = set(re.findall(r"^import time:.*\| +(\S+)$", log, re.M))
    assert modules & {"winnow_mt.cli.app", "winnow_mt.workflow.start"}
    assert not modules & {"torch", "transformers"}


def test_cached_models_need_no_network(minilm, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (tmp_path / "a.txt").write_text("\n".join(GERMAN[:3]) + "\n")
    options = ["--from", "en", "--to", "de", "--candidates", "a.txt", "--metrics", "Similarity"]
    result = call(*WINNOW, "translate", "in.txt", *options)
    assert result.stdout.split("\n")[:3] == GERMAN[:3]
    assert re.match("Using the .pu preset: .*MiniLM.*; 0.0 GB to download", result.stderr)
