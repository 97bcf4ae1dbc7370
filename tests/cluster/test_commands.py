"""`winnow doctor` and `winnow store`."""

import json
import os

from commands import winnow
from loopback import answering
from winnow_mt.runtime.store import shelves


def test_the_doctor_reports_all_problems_at_once(project, workspace, tmp_path, t5):
    project.config["generators"]["t5"]["model"] = str(t5)
    (tmp_path / "config.json").write_text(json.dumps(project.config))
    assert winnow("doctor", "--config", "config.json").stdout.splitlines()[-1] == "No problems"

    with (tmp_path / "huge.tsv").open("wb") as file:
        file.truncate(2**42)  # sparse
    with answering(lambda *_: (403, {"X_Error_Code": "GatedRepo"}, b"")) as url:
        corpus = {"source": "en", "target": "de", "lid_model": f"{url}/lid.bin"}
        project.config["corpora"] = {"c": corpus | {"files": [["a.en", "a.de"], "huge.tsv"]}}
        project.system["metrics"] = ["kiwi"]
        (tmp_path / "config.json").write_text(json.dumps(project.config))
        variables = {"HF_ENDPOINT": url, "HF_HUB_CACHE": str(tmp_path / "hub"), "PATH": ""}
        result = winnow("doctor", "--config=config.json", "--cluster", succeeds=False, **variables)
    assert "wmt22-cometkiwi-da: CC BY-NC-SA" in result.stdout
    problems = "\n".join(line for line in result.stdout.splitlines() if line.startswith("Problem"))
    expected = "a.en: no such", "a.de: no such", "gated", "HF_TOKEN", "lid.bin", "sbatch", "GB free"
    for problem in expected:
        assert problem in problems


def test_stored_work_is_listed_and_pruned(project):
    project.system["metrics"] = ["similarity"]
    project.make()

    def run(command, *arguments, **options):
        return winnow("store", command, "--cache", project.cache, *arguments, **options)

    samples, scores = shelves(project.cache / "store")
    assert [samples.entries, scores.entries] == [*map(project.stored, ("samples", "scores"))]
    assert f"{samples.name}  samples" in run("list").stdout
    assert "google-t5/t5-small" in run("list").stdout
    assert "name what to delete" in run("prune", succeeds=False).stderr
    assert "has no abc" in run("prune", "abc", scores.name, succeeds=False).stderr

    os.utime(scores.folder, (0, 0))
    assert "Deleted 1 of 2" in run("prune", "--unused-for", "30").stdout
    assert shelves(project.cache / "store") == [samples]
    before = project.translation()
    project.run("translations", "--forcerun", "sample")
    assert "samples" not in project.last.stdout
    assert project.translation() == before
    run("prune", samples.name)
    assert [shelf.kind for shelf in shelves(project.cache / "store")] == ["scores"]
