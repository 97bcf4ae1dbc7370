"""The names of stored work, when a release adds a field or fixes an algorithm."""

from dataclasses import replace
from typing import NamedTuple

import pytest

from texts import ENGLISH, GERMAN
from winnow_mt.api import Winnow
from winnow_mt.core.segment import Pair, Segment, Term
from winnow_mt.generate.engine import Request
from winnow_mt.score.metrics import similarity
from winnow_mt.tables import read_segments, segments_table, write_table
from winnow_mt.train.settings import LlmSettings, NmtSettings


def extended(cls, name):
    """A named tuple with one more field, `hint`, and its property of that name."""
    fields = NamedTuple(cls.__name__, [*cls.__annotations__.items(), ("hint", str)])
    fields._field_defaults = cls._field_defaults | {"hint": ""}
    fields.__new__.__defaults__ = tuple(fields._field_defaults.values())
    return type(cls.__name__, (fields,), {name: getattr(cls, name)})


@pytest.mark.parametrize(
    ("cls", "name", "values"), [(Request, "key", ([1], 1, 8)), (Pair, "identity", ("a", "b"))]
)
def test_a_new_field_is_in_the_key_once_it_is_used(cls, name, values):
    later, today = extended(cls, name), getattr(cls(*values), name)
    assert getattr(later(*values), name) == today
    assert getattr(later(*values, hint="x"), name) not in (
        today,
        getattr(later(*values, hint="y"), name),
    )


@pytest.mark.parametrize("settings", [NmtSettings, LlmSettings])
def test_a_new_setting_retrains_only_for_those_who_use_it(settings):
    class Later(settings):
        clip_norm: float = 0

    class Fixed(settings):
        version = 2

    assert Later().identity == settings().identity != Later(clip_norm=1).identity
    assert Fixed().identity != settings().identity


def test_a_metrics_new_version_scores_again(workspace, monkeypatch, capsys):
    def computes():
        winnow.score(ENGLISH[:1], GERMAN[:1], "similarity")
        return "Scoring" in capsys.readouterr().err

    with Winnow("en", "de", "demo", progress=True) as winnow:
        assert [computes(), computes()] == [True, False]
        monkeypatch.setattr(similarity, "METRIC", replace(similarity.METRIC, version=2))
        assert [computes(), computes()] == [True, False]


def test_a_segment_keeps_all_that_it_has_in_a_table(tmp_path):
    segment = Segment(
        "Press %s. Then wait.",
        context=("Before.",),
        terms=(Term("wait", "warten"),),
        protected=("%s",),
        paragraph=3,
        document="manual",
        line=7,
        references=("Drücke %s. Warte dann.",),
    )
    write_table(tmp_path / "table", segments_table([segment]), {})
    assert list(map(vars, read_segments(tmp_path / "table"))) == [vars(segment)]
    assert segment.part("Press %s.") == Segment("Press %s.", ("Before.",), protected=("%s",))
    assert segment != replace(segment, context=())
