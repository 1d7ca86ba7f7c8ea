"""Small BERT files with random weights, and what such a file should give, in NumPy."""

import math

import gguf
import numpy as np
from gguf import GGMLQuantizationType, PoolingType

from appliance.inference.convert.vocabulary import describe_sorted_pieces

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "▁ab", "▁É", "cde", *"abcde", *(f"▁{letter}" for letter in "abcdeA")]


# Unigram pieces and their scores, as many as there are TOKENS; the first four are special.
PIECES = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>"], 0.0) | {"▁a": -1.0, "▁ab": -2.0, "bc": -1.0}
PIECES |= dict.fromkeys(["▁", *"abcde", "de", "cde", "bb", "eee", "▁é"], -3.0)
REPLACEMENTS = {"A": "a", "é": "de", "ée": "c", "\t": " ", "\x01": ""}


def charsmap(replacements):
    """SentencePiece's table, in which each node of the trie has a block of 256 units to itself."""
    prefixes = sorted({key.encode()[:end] for key in replacements for end in range(len(key.encode()) + 1)})
    block = {prefix: 256 * (number + 1) for number, prefix in enumerate(prefixes)}
    units, texts = np.zeros(256 * (len(prefixes) + 1), "<u4"), b""
    units[0] = block[b""] << 10
    for prefix in prefixes[1:]:
        at = block[prefix[:-1]] ^ prefix[-1]
        units[at] = (at ^ block[prefix]) << 10 | prefix[-1]
        if (text := replacements.get(prefix.decode(errors="replace"))) is not None:
            units[at] |= 0x100
            units[block[prefix]] = 1 << 31 | len(texts)
            texts += text.encode() + b"\0"
    return units.nbytes.to_bytes(4, "little") + units.tobytes() + texts


def describe_unigrams(writer):
    special = [{"id": number, "special": True} for number in range(4)]
    describe_sorted_pieces(writer, {"model": {"vocab": list(PIECES.items())}, "added_tokens": special})
    writer.add_tokenizer_model("t5")
    writer.add_token_list(list(PIECES))
    writer.add_precompiled_charsmap(charsmap(REPLACEMENTS))
    writer.add_bos_token_id(0)
    writer.add_eos_token_id(2)
    writer.add_unk_token_id(3)


def describe_word_pieces(writer, cased):
    writer.add_tokenizer_model("bert")
    writer.add_bool("tokenizer.ggml.normalizer.lowercase", not cased)
    writer.add_token_list(TOKENS)
    writer.add_token_types([gguf.TokenType.CONTROL] * 4 + [gguf.TokenType.NORMAL] * (len(TOKENS) - 4))
    writer.add_pad_token_id(0)
    writer.add_unk_token_id(1)
    writer.add_bos_token_id(2)
    writer.add_sep_token_id(3)


def write_bert(
    path,
    *,
    width=32,
    hidden=32,
    heads=2,
    layers=1,
    window=16,
    pooling="MEAN",
    stored="Q8_0",
    cased=False,
    unigram=False,
    buckets=0,
):
    writer = gguf.GGUFWriter(path, "bert")
    writer.add_context_length(window)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(hidden)
    writer.add_block_count(layers)
    writer.add_head_count(heads)
    writer.add_layer_norm_eps(1e-12)
    writer.add_causal_attention(False)
    writer.add_token_type_count(2)
    writer.add_pooling_type(PoolingType[pooling])
    if unigram:
        describe_unigrams(writer)
    else:
        describe_word_pieces(writer, cased)

    shapes = {"token_embd": (len(TOKENS), width), "token_types": (2, width), "position_embd": (window, width)}
    if buckets:  # a DeBERTa
        writer.add_relative_attn_buckets_count(buckets)
        shapes = {"token_embd": shapes["token_embd"], "distance_embd": (2 * buckets, width)}
    tables = set(shapes)
    shapes |= {"distance_embd_norm": (width,)} if buckets else {}
    shapes["token_embd_norm"] = (width,)
    for block in (f"blk.{layer}" for layer in range(layers)):
        shapes |= {f"{block}.attn_{part}": (width, width) for part in ("q", "k", "v", "output")}
        shapes |= {f"{block}.ffn_up": (hidden, width), f"{block}.ffn_down": (width, hidden)}
        shapes |= {f"{block}.attn_output_norm": (width,), f"{block}.layer_output_norm": (width,)}
    if pooling == "RANK":
        shapes |= {"cls": (width, width), "cls.output": (1, width)}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        values = random.standard_normal(shape, dtype=np.float32) / math.sqrt(shape[-1]) + (len(shape) == 1)
        exact = len(shape) == 1 or name.startswith(("token_types", "position", "distance", "cls"))
        kind = GGMLQuantizationType["F32" if exact else stored]
        writer.add_tensor(f"{name}.weight", gguf.quantize(values, kind), raw_dtype=kind)
        if name not in tables:
            writer.add_tensor(f"{name}.bias", random.standard_normal(shape[0], dtype=np.float32) / 5)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def read_weights(path):
    return {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in gguf.GGUFReader(path).tensors}


def expected(weights, tokens, types, *, heads, layers, pooling):
    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["token_embd.weight"][tokens] + weights["token_types.weight"][types]
    x = norm("token_embd_norm", x + weights["position_embd.weight"][: len(tokens)])
    for block in (f"blk.{layer}" for layer in range(layers)):
        q, k, v = (dense(f"{block}.attn_{part}", x).reshape(len(x), heads, -1).swapaxes(0, 1) for part in "qkv")
        attention = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(q.shape[-1]))
        mixed = (attention / attention.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
        x = norm(f"{block}.attn_output_norm", x + dense(f"{block}.attn_output", mixed))
        up = dense(f"{block}.ffn_up", x)
        activated = up * (1 + np.vectorize(math.erf)(up / math.sqrt(2))) / 2
        x = norm(f"{block}.layer_output_norm", x + dense(f"{block}.ffn_down", activated))
    if pooling == "RANK":
        return dense("cls.output", np.tanh(dense("cls", x[0])))
    return x.mean(0) if pooling == "MEAN" else x[0]
