"""The sizes of the released models, as arguments of transformers' configs."""

from typing import Any

Shape = dict[str, Any]


def bert_shape(width: int, hidden: int, heads: int, layers: int) -> Shape:
    return {
        "hidden_size": width,
        "intermediate_size": hidden,
        "num_attention_heads": heads,
        "num_hidden_layers": layers,
    }


def mt5_shape(width: int, hidden: int, heads: int, layers: int) -> Shape:
    return {"d_model": width, "d_ff": hidden, "num_heads": heads, "num_layers": layers, "d_kv": 64}


def gemma_shape(width: int, hidden: int, heads: int, layers: int, head_size: int) -> Shape:
    return bert_shape(width, hidden, heads, layers) | {
        "num_key_value_heads": heads // 2,
        "head_dim": head_size,
        "query_pre_attn_scalar": head_size,
    }


XLM_R_LARGE = bert_shape(1024, 4096, 16, 24)
MINILM = bert_shape(384, 1536, 12, 12)
MT5_XXL = mt5_shape(4096, 10240, 64, 24)
GEMMA_9B = gemma_shape(3584, 14336, 16, 42, 256)
QWEN_SMALL = bert_shape(896, 4864, 14, 24) | {"num_key_value_heads": 2, "vocab_size": 151_936}

TINY_BERT = bert_shape(64, 128, 4, 2)
TINY_MT5 = mt5_shape(64, 128, 2, 2)
TINY_GEMMA = gemma_shape(64, 128, 4, 2, 16)
TINY_QWEN = bert_shape(128, 256, 2, 2) | {"num_key_value_heads": 1, "vocab_size": 12_000}
