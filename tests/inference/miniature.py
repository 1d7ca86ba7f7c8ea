"""The multilingual embedder with a small body of seeded weights, which stands in for its download of 470 MB."""

import numpy as np

NAME = "paraphrase-multilingual-MiniLM-L12-v2"
WIDTH = 32
SHAPE = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2}


def seeded_weights(config):
    tables = {"word": "vocab_size", "position": "max_position_embeddings", "token_type": "type_vocab_size"}
    shapes = {f"embeddings.{name}_embeddings.weight": (config[rows], WIDTH) for name, rows in tables.items()}
    layer = "encoder.layer.0"
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    attention = [f"attention.{part}" for part in ("self.query", "self.key", "self.value", "output.dense")]
    for name in (*attention, "intermediate.dense", "output.dense"):
        shapes |= {f"{layer}.{name}.weight": (WIDTH, WIDTH), f"{layer}.{name}.bias": (WIDTH,)}
    random = np.random.RandomState(0)  # the one generator whose numbers NumPy promises to keep
    weights = {name: random.uniform(-0.2, 0.2, shape).astype(np.float32) for name, shape in shapes.items()}
    return {name: values + name.endswith("LayerNorm.weight") for name, values in weights.items()}
