import pytest

from winnow_mt.config.presets import load_config
from winnow_mt.errors import WinnowError
from winnow_mt.text.languages import language

MINE = {"mine": {"path": "mine.txt", "source": "en", "target": "fr"}}


@pytest.mark.parametrize("preset", ["demo", "cpu", "gpu", "kaze"])
def test_each_preset_defines_the_system_of_its_name(preset):
    assert next(iter(load_config({"preset": preset}).systems)) == preset


def test_kaze_has_the_papers_settings():
    config = load_config({"preset": "kaze"})
    generator = config.generators["qwen-72b"]
    assert (generator.samples, generator.temperature, generator.top_p) == (512, 1.0, 0.95)
    assert (generator.max_tokens, generator.top_k, generator.greedy) == (1500, 0, False)
    assert generator.prompt.startswith("You are a helpful translation assistant. Now translate")
    assert config.systems["kaze"].metric_weights == {"kiwi": 1, "metricx-xxl": 1, "remedy": 1}


def test_a_preset_does_not_leak():
    config = load_config({"preset": "kaze", "testsets": MINE, "systems": {"kaze-14b": None}})
    assert (list(config.testsets), list(config.systems)) == (["mine"], ["kaze-14b"])
    assert config.systems["kaze-14b"].generators == ["qwen-14b"]
    own = load_config({"testsets": MINE, "systems": {"s": {"candidates": {"mine": ["a.txt"]}}}})
    assert own.generators == {}


def demo(section, name, **changes):
    return {"preset": "demo", section: {name: changes}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "kase"}, "unknown preset 'kase': did you mean 'kaze'"),
        ({"shard": 2}, "shard: unknown key: did you mean 'shards'"),
        ({"testsets": ["a"]}, "testsets: Input should be a valid dictionary"),
        (demo("generators", "t5", temprature=1), r"generators\.t5\.temprature: .* 'temperature'"),
        (demo("generators", "t5", samples=5000), "less than or equal to 4096"),
        (demo("generators", "t5", samples=0, greedy=False), "makes no candidate"),
        (demo("generators", "t5", prompt="$src"), r"unknown placeholder \$src"),
        (demo("generators", "t5", prompt="{source}"), r"must contain \$source"),
        (demo("generators", "t5", engine="vllm"), "takes no int8: .* use ctranslate2"),
        (demo("systems", "demo", generators=["t6"]), "unknown generator 't6'"),
        (demo("systems", "demo", metrics=["kiwii"]), "unknown metric 'kiwii': .* 'kiwi'"),
        (demo("systems", "demo", metrics=["kiwi", "kiwi"]), "listed twice"),
        (demo("systems", "demo", metrics=[]), "needs metrics to choose among 17"),
        (demo("systems", "demo", metrics=["bleu"]), "for evaluation only"),
        ({**demo("systems", "demo", metrics=["comet"]), "testsets": MINE}, "needs references"),
        ({"evaluation": {"metrics": ["blue"]}}, "evaluation: unknown metric 'blue'"),
        ({"evaluation": {"baseline": "dmeo"}}, "evaluation: unknown system 'dmeo'"),
        (demo("metrics", "judge", kind="esa", generator="gpt"), "unknown generator 'gpt'"),
        (demo("systems", "demo", testsets=["nope"]), "unknown test set 'nope'"),
        (demo("systems", "demo", candidates={"nope": ["a"]}), "unknown test set 'nope'"),
        (demo("systems", "demo", weights={"kiwi": 2}), "not among its metrics"),
        (demo("systems", "../up", generators=["t5"]), "a name starts with"),
        (demo("testsets", "example", target="ja"), "cannot translate English into Japanese"),
        (demo("testsets", "example", target="xx"), "unknown language 'xx'"),
        (demo("testsets", "example", target="EN"), "both English"),
        (demo("metrics", "metricx-xl", precision="float16"), "overflows in float16"),
        (demo("metrics", "mine", kind="kiwi"), "needs a model"),
    ],
)
def test_a_faulty_config_is_refused(settings, message):
    with pytest.raises(WinnowError, match=message):
        load_config(settings)


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ("ZH", "zh"),
        ("zh_CN", "zh-Hans"),
        ("zho_Hans", "zh-Hans"),
        ("zh_TW", "zh-Hant"),
        ("jpn_Jpan", "ja"),
        ("de-AT", "de"),
        ("sr_Latn_RS", "sr-Latn"),
        ("German", "de"),
    ],
)
def test_language_codes(written, code):
    assert language(written).code == code


def test_a_script_is_never_ignored():
    with pytest.raises(WinnowError, match="script"):
        language("hi-Latn")
