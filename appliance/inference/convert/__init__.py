"""Convert a publisher's safetensors release to quantized GGUF, without PyTorch and without holding it in memory."""

import json
import math
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from gguf import GGML_QUANT_SIZES, GGML_QUANT_VERSION, GGMLQuantizationType, GGUFWriter, LlamaFileType
from gguf.quants import quantize

from appliance.inference.catalogue import Model
from appliance.inference.convert.architectures import (
    describe_bert,
    describe_deberta,
    describe_granite,
    describe_llama,
    describe_t5,
)
from appliance.inference.convert.vocabulary import describe_sorted_pieces, describe_vocabulary
from appliance.inference.convert.weights import Tensor, read_index

_ARCHITECTURES = {
    "bert": ("bert", describe_bert),
    "roberta": ("bert", describe_bert),
    "xlm-roberta": ("bert", describe_bert),
    "deberta-v2": ("bert", describe_deberta),
    "t5": ("t5", describe_t5),
    "llama": ("llama", describe_llama),
    "granite": ("granite", describe_granite),
}
_SPLITTERS = {"llama": "smollm", "granite": "refact"}  # llama.cpp's names for how a chat model cuts text into words
# Small matrices that are added rather than multiplied, or that give the final score.
_KEPT_EXACT = ("position_embd", "distance_embd", "token_types", "attn_rel_b", "cls.")


def convert(model: Model, originals: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    """Write `target` from the files in `originals`. `progress` hears the bytes of weights done, and their total."""
    config = json.loads((originals / "config.json").read_bytes())
    if model.window:
        config["window"] = model.window
    config["pooling"] = model.pooling
    architecture, describe = _ARCHITECTURES[config["model_type"]]
    writer = GGUFWriter(target, architecture)
    writer.add_name(model.name)
    writer.add_string("general.license", model.licence)
    writer.add_string("general.source.url", f"https://huggingface.co/{model.repository}/tree/{model.revision}")
    writer.add_file_type(LlamaFileType[f"MOSTLY_{model.quantization}"])
    writer.add_quantization_version(GGML_QUANT_VERSION)
    shards = [originals / file.name for file in model.files if file.name.endswith(".safetensors")]
    tensors = describe(writer, config, {name: one for shard in shards for name, one in read_index(shard).items()})
    tokenizer = json.loads((originals / "tokenizer.json").read_bytes())
    if model.role == "advisor":
        tokenizer["config"] = json.loads((originals / "tokenizer_config.json").read_bytes())
        tokenizer["splitter"] = _SPLITTERS[architecture]
    if config["model_type"] in ("xlm-roberta", "deberta-v2"):
        describe_sorted_pieces(writer, tokenizer)
    describe_vocabulary(writer, tokenizer, rows=config["vocab_size"])

    types = {name: _stored_type(model, name, tensor) for name, tensor in tensors.items()}
    for name, tensor in tensors.items():
        block_values, block_bytes = GGML_QUANT_SIZES[types[name]]
        size = math.prod(tensor.shape) // block_values * block_bytes
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=types[name])
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
    finally:
        writer.close()

    # The library writes whole tensors only, and quantizing the largest at once would take hundreds of megabytes.
    done, total = 0, sum(tensor.size for tensor in tensors.values())
    with target.open("ab") as out:
        out.write(bytes(-out.tell() % writer.data_alignment))
        for name, tensor in tensors.items():
            for block in tensor.blocks():
                out.write(quantize(block, types[name]).tobytes())
                done += block.nbytes
                progress(done, total)
            out.write(bytes(-out.tell() % writer.data_alignment))
        out.flush()
        os.fsync(out.fileno())


def _stored_type(model: Model, name: str, tensor: Tensor) -> GGMLQuantizationType:
    if len(tensor.shape) == 1 or any(part in name for part in _KEPT_EXACT):
        return GGMLQuantizationType.F32
    if name == "token_embd.weight" and model.quantization == "Q4_0":
        return GGMLQuantizationType.Q8_0  # a chat model's table also gives the odds of its answers
    return GGMLQuantizationType[model.quantization]
