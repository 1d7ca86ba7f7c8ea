"""For each architecture: its dimensions as GGUF fields, and its tensors under the names llama.cpp looks for."""

from dataclasses import replace

from gguf import GGUFWriter, PoolingType

from appliance.inference.convert.vocabulary import Json
from appliance.inference.convert.weights import Tensor

_BERT_EMBEDDINGS = {
    "token_embd": "embeddings.word_embeddings",
    "token_types": "embeddings.token_type_embeddings",
    "position_embd": "embeddings.position_embeddings",
    "token_embd_norm": "embeddings.LayerNorm",
}
_BERT_LAYER = {
    "attn_q": "attention.self.query",
    "attn_k": "attention.self.key",
    "attn_v": "attention.self.value",
    "attn_output": "attention.output.dense",
    "attn_output_norm": "attention.output.LayerNorm",
    "ffn_up": "intermediate.dense",
    "ffn_down": "output.dense",
    "layer_output_norm": "output.LayerNorm",
}
# Both heads are a dense layer, tanh and a projection, applied to the first token.
_CLASSIFIER_HEADS = {
    "BertForSequenceClassification": {"cls": "pooler.dense", "cls.output": "classifier"},
    "RobertaForSequenceClassification": {"cls": "classifier.dense", "cls.output": "classifier.out_proj"},
}
_DEBERTA = {
    "token_embd": "deberta.embeddings.word_embeddings",
    "token_embd_norm": "deberta.embeddings.LayerNorm",
    "distance_embd": "deberta.encoder.rel_embeddings",
    "distance_embd_norm": "deberta.encoder.LayerNorm",
    "cls": "pooler.dense",
    "cls.output": "classifier",
}
_DEBERTA_LAYER = _BERT_LAYER | {f"attn_{part[0]}": f"attention.self.{part}_proj" for part in ("query", "key", "value")}
_T5_FEED_FORWARD = {
    "ffn_norm": "layer_norm",
    "ffn_gate": "DenseReluDense.wi_0",
    "ffn_up": "DenseReluDense.wi_1",
    "ffn_down": "DenseReluDense.wo",
}
_T5_ATTENTION = {"attn_norm": "layer_norm"} | {f"attn_{part}": f"SelfAttention.{part}" for part in "qkvo"}
_T5_CROSS = {"cross_attn_norm": "layer_norm"} | {f"cross_attn_{part}": f"EncDecAttention.{part}" for part in "qkvo"}
_LLAMA_LAYER = {
    "attn_norm": "input_layernorm",
    **{f"attn_{part}": f"self_attn.{part}_proj" for part in "qkv"},
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    **{f"ffn_{part}": f"mlp.{part}_proj" for part in ("gate", "up", "down")},
}


def describe_bert(writer: GGUFWriter, config: Json, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """BERT, RoBERTa or XLM-RoBERTa: a classifier if it has such a head, else an embedder."""
    head = _CLASSIFIER_HEADS.get(config["architectures"][0], {})
    modules = _BERT_EMBEDDINGS | _name_layers(config, "encoder.layer", _BERT_LAYER)
    unprefixed = {name.removeprefix(f"{config['model_type']}."): tensor for name, tensor in weights.items()}
    tensors = _rename(unprefixed, modules | head)
    if config["model_type"] in ("roberta", "xlm-roberta"):
        # RoBERTa counts positions from one past its padding token; llama.cpp counts from zero.
        positions = tensors["position_embd.weight"]
        tensors["position_embd.weight"] = positions.without_first_rows(config["pad_token_id"] + 1)
    if "window" in config:
        tensors["position_embd.weight"] = tensors["position_embd.weight"].first_rows(config["window"])

    writer.add_context_length(tensors["position_embd.weight"].shape[0])
    _describe_encoder(writer, config, classifies=bool(head))
    return tensors


def describe_deberta(writer: GGUFWriter, config: Json, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """A DeBERTa-v3 classifier: a BERT that knows distances in the place of positions. llama.cpp cannot run it."""
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_relative_attn_buckets_count(config["position_buckets"])
    _describe_encoder(writer, config, classifies=True)
    return _rename(weights, _DEBERTA | _name_layers(config, "deberta.encoder.layer", _DEBERTA_LAYER))


def _describe_encoder(writer: GGUFWriter, config: Json, *, classifies: bool) -> None:
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_token_type_count(config["type_vocab_size"] or 1)
    writer.add_pooling_type(PoolingType.RANK if classifies else PoolingType[config["pooling"]])
    if classifies:
        labels = config["id2label"]
        writer.add_array("bert.classifier.output_labels", [labels[number] for number in sorted(labels, key=int)])


def describe_t5(writer: GGUFWriter, config: Json, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """T5 version 1.1, which Flan-T5 is: gated feed-forward layers and an output matrix of its own."""
    modules = {"token_embd": "shared", "output": "lm_head"}
    for short, stack, depth, sublayers in (
        ("enc", "encoder", config["num_layers"], (_T5_ATTENTION, _T5_FEED_FORWARD)),
        ("dec", "decoder", config["num_decoder_layers"], (_T5_ATTENTION, _T5_CROSS, _T5_FEED_FORWARD)),
    ):
        modules[f"{short}.output_norm"] = f"{stack}.final_layer_norm"
        modules[f"{short}.blk.0.attn_rel_b"] = f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"
        for layer in range(depth):
            for place, sublayer in enumerate(sublayers):
                for ours, theirs in sublayer.items():
                    modules[f"{short}.blk.{layer}.{ours}"] = f"{stack}.block.{layer}.layer.{place}.{theirs}"

    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["d_model"])
    writer.add_feed_forward_length(config["d_ff"])
    writer.add_block_count(config["num_layers"])
    writer.add_uint32("t5.decoder_block_count", config["num_decoder_layers"])
    writer.add_head_count(config["num_heads"])
    writer.add_key_length(config["d_kv"])
    writer.add_value_length(config["d_kv"])
    writer.add_layer_norm_rms_eps(config["layer_norm_epsilon"])
    writer.add_relative_attn_buckets_count(config["relative_attention_num_buckets"])
    writer.add_decoder_start_token_id(config["decoder_start_token_id"])
    return _rename(weights, modules)


def describe_llama(writer: GGUFWriter, config: Json, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Llama with its output tied to its embedding table, which SmolLM2 is."""
    modules = {"token_embd": "model.embed_tokens", "output_norm": "model.norm"}
    modules |= _name_layers(config, "model.layers", _LLAMA_LAYER)
    head_size = config["hidden_size"] // config["num_attention_heads"]

    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config["rope_theta"])
    # The publisher's rotary embedding pairs a head's two halves; llama.cpp's pairs neighbours.
    return {
        name: replace(tensor, head_rows=head_size) if name.endswith(("attn_q.weight", "attn_k.weight")) else tensor
        for name, tensor in _rename(weights, modules).items()
    }


def describe_granite(writer: GGUFWriter, config: Json, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Granite 3, which is Llama with four scale factors."""
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])
    return describe_llama(writer, config, weights)


def _name_layers(config: Json, stack: str, layer: dict[str, str]) -> dict[str, str]:
    numbers = range(config["num_hidden_layers"])
    return {
        f"blk.{number}.{ours}": f"{stack}.{number}.{theirs}" for number in numbers for ours, theirs in layer.items()
    }


def _rename(weights: dict[str, Tensor], modules: dict[str, str]) -> dict[str, Tensor]:
    tensors = {}
    for ours, theirs in modules.items():
        tensors[f"{ours}.weight"] = weights[f"{theirs}.weight"]
        if bias := weights.get(f"{theirs}.bias"):
            tensors[f"{ours}.bias"] = bias
    return tensors
