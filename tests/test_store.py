import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from winnow_mt.errors import WinnowError
from winnow_mt.runtime import store as module
from winnow_mt.runtime.store import Store


def store(root, **settings):
    return Store(root, settings, pa.float64())


def test_values_are_found_under_their_settings_only(tmp_path):
    with store(tmp_path, revision="a").appending() as add:
        add({"x": 1.0, "y": 2.0})
    assert store(tmp_path, revision="a").get(["y", "z"]) == {"y": 2.0}
    assert store(tmp_path, revision="b").get(["y"]) == {}


def test_the_first_of_two_writers_wins(tmp_path):
    with store(tmp_path).appending() as slow:
        slow({"x": 2.0, "y": 3.0})
        with store(tmp_path).appending() as fast:
            fast({"x": 1.0})
    assert store(tmp_path).get("xy") == {"x": 1.0, "y": 3.0}


def test_work_is_stored_while_the_job_runs_and_when_it_fails(tmp_path, monkeypatch):
    def job():
        with store(tmp_path).appending() as add:
            monkeypatch.setattr(module, "FLUSH_SECONDS", -1)
            add({"x": 1.0})
            assert store(tmp_path).get("x") == {"x": 1.0}
            monkeypatch.undo()
            add({"y": 2.0})
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        job()
    assert store(tmp_path).get("xy") == {"x": 1.0, "y": 2.0}


def test_a_chunk_of_a_later_format_is_refused(tmp_path):
    store(tmp_path).folder.mkdir()
    table = pa.table({"key": ["x"]}).replace_schema_metadata({"winnow": '{"format": 99}'})
    pq.write_table(table, store(tmp_path).folder / "0.parquet")
    with pytest.raises(WinnowError, match="later release"):
        store(tmp_path).get("x")
