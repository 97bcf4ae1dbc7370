from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from winnow_mt.errors import WinnowError
from winnow_mt.runtime import store as module
from winnow_mt.runtime import store_index
from winnow_mt.runtime.store import Store


def store(root, **identity):
    return Store(root, identity, pa.float64())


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


def fill(root, batches):
    for values in batches:
        with store(root).appending() as add:
            add(values)


def test_a_lookup_opens_few_of_many_chunks(tmp_path, monkeypatch):
    fill(tmp_path, ({f"key {number}": float(number)} for number in range(300)))
    opened, open_file = [], pq.ParquetFile
    monkeypatch.setattr(pq, "ParquetFile", lambda path: opened.append(path) or open_file(path))
    assert store(tmp_path).get(["key 7", "key 123", "other"]) == {"key 7": 7, "key 123": 123}
    assert len(opened) < 30


@settings(max_examples=15)
@given(
    st.lists(st.dictionaries(st.text("abc", max_size=3), st.floats(0, 9), max_size=9), max_size=25),
    st.sampled_from([None, "delete", "damage"]),
)
def test_the_index_changes_no_answer(tmp_path_factory, batches, mishap):
    root = tmp_path_factory.mktemp("store")
    with patch.multiple(store_index, MAX_UNINDEXED=2, GROUP_ROWS=3, MAX_MERGED_ROWS=40):
        fill(root, batches)
        for index in sorted(root.glob("*/*.index"))[:1] if mishap else ():
            index.unlink() if mishap == "delete" else index.write_bytes(b"PAR1")
        oldest = {key: value for batch in reversed(batches) for key, value in batch.items()}
        assert store(root).get([*oldest, "missing"]) == oldest
        for key in list(oldest)[:3]:
            assert store(root).get([key]) == {key: oldest[key]}
