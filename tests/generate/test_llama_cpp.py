"""The openai engine against llama.cpp's own server."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import closing
from urllib.request import urlopen

import gguf
import pytest
from safetensors.torch import load_file
from tokenizers import Tokenizer

from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Request
from winnow_mt.generate.engines.openai import Served

SLOTS = 4  # the most choices that the server gives at once
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
GREEDY = Request(QUESTION, 1, 12)
SAMPLING = Request(QUESTION, 3, 12, temperature=1.5, seed=1)


def write_gguf(folder, path):
    """A Llama with SmolLM's tokenizer, in the format of llama.cpp."""
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    controls = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in controls else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in load_file(folder / "model.safetensors").items():
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring rows of a head, and transformers its two halves.
            halves = weights.unflatten(0, (-1, 2, head_size // 2))
            weights = halves.transpose(1, 2).flatten(0, 2)
        weights = weights.half() if weights.ndim == 2 else weights.float()
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def url(request, tmp_path_factory):
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama.cpp's llama-server is not on the PATH")
    model = tmp_path_factory.mktemp("llama") / "smollm.gguf"
    smollm = request.getfixturevalue("smollm")
    write_gguf(smollm, model)
    # SmolLM does not think, but a variable of its template can change the prompt all the same.
    template = json.loads((smollm / "tokenizer_config.json").read_bytes())["chat_template"]
    template = template.replace("message['content']", "(question or message['content'])")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", str(port), "--offline"]
    command += ["--parallel", str(SLOTS), "--ctx-size", "1024", "--threads", "1"]
    command += ["--jinja", "--chat-template", template]
    command += ["--top-k", "1"]  # would make all samples alike
    with subprocess.Popen(command) as server:
        try:
            for _ in range(600):
                assert server.poll() is None
                try:
                    urlopen(f"http://127.0.0.1:{port}/health").close()
                    break
                except OSError:
                    time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()
    model.unlink()


def ask(url, request, **engine_args):
    with closing(Served(url, "smollm", None, 1, engine_args)) as engine:
        [(_, samples)] = engine.generate([request])
    return samples


def test_an_answer_is_whole_unless_it_hits_the_limit(url):
    [whole] = ask(url, GREEDY)
    assert "Paris" in whole["text"]
    assert not whole["truncated"]
    [cut] = ask(url, GREEDY._replace(max_tokens=3))
    assert whole["text"].startswith(cut["text"])
    assert (cut["tokens"], cut["truncated"]) == (3, True)


@pytest.mark.parametrize("count", [SLOTS - 1, SLOTS + 1])
def test_each_sample_of_a_block_has_its_own_text_and_tokens(url, smollm, count):
    block = ask(url, SAMPLING._replace(count=count))
    assert len({sample["text"] for sample in block}) > 1
    tokenizer = Tokenizer.from_file(str(smollm / "tokenizer.json"))
    for sample in block:
        # The end token counts too, and a sample may be spelled with other tokens than its text.
        assert sample["tokens"] == pytest.approx(len(tokenizer.encode(sample["text"])), abs=2)


def test_engine_args_reach_the_chat_template(url):
    variables = {"question": "What is the capital of Italy?"}
    [sample] = ask(url, GREEDY, chat_template_kwargs=variables)
    assert "Rome" in sample["text"]


def test_a_prompt_beyond_the_window_is_reported_and_leaves_the_server_running(url):
    prompt = [{"role": "user", "content": "ja " * 2000}]
    with pytest.raises(WinnowError, match="context size"):
        ask(url, SAMPLING._replace(prompt=prompt))
    assert ask(url, GREEDY._replace(max_tokens=1))[0]["tokens"] == 1
