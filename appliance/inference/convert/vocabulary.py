"""Turn a tokenizer.json into GGUF's tokenizer fields."""

import base64
import itertools
import struct
from typing import Any

from gguf import GGUFWriter, TokenType

Json = dict[str, Any]

_UNKNOWN_PENALTY = 10  # SentencePiece scores an unknown character so much below its rarest piece


def describe_vocabulary(writer: GGUFWriter, tokenizer: Json, *, rows: int) -> None:
    """Write the vocabulary, filled up to the `rows` of the embedding table."""
    describe = {"WordPiece": _word_pieces, "BPE": _byte_pairs, "Unigram": _unigrams}[tokenizer["model"]["type"]]
    tokens = describe(writer, tokenizer, rows)
    special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]} | set(range(len(tokens), rows))
    writer.add_token_list(tokens + [f"<unused_{number}>" for number in range(len(tokens), rows)])
    # llama.cpp never reads a control token out of plain text, which keeps "</s>" in a note from ending the input.
    writer.add_token_types([TokenType.CONTROL if number in special else TokenType.NORMAL for number in range(rows)])


def describe_sorted_pieces(writer: GGUFWriter, tokenizer: Json) -> None:
    """Write a Unigram vocabulary in the form that native/unigram.h searches. Special tokens are no pieces of text."""
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    pieces = sorted((piece.encode(), token) for token, (piece, _) in enumerate(vocabulary) if token not in special)
    records = [struct.pack("<fI", vocabulary[token][1], token | len(text) << 24) + text for text, token in pieces]
    offsets = itertools.accumulate(map(len, records[:-1]), initial=0)
    writer.add_array("commonplace.unigram.offsets", struct.pack(f"<{len(records)}I", *offsets))
    writer.add_array("commonplace.unigram.records", b"".join(records))
    writer.add_float32("commonplace.unigram.unknown_score", min(score for _, score in vocabulary) - _UNKNOWN_PENALTY)


def _word_pieces(writer: GGUFWriter, tokenizer: Json, _rows: int) -> list[str]:
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    lowercase = tokenizer["normalizer"]["lowercase"]
    writer.add_tokenizer_model("bert")
    writer.add_bool("tokenizer.ggml.normalizer.lowercase", lowercase)
    writer.add_bool("tokenizer.ggml.normalizer.strip_accents", lowercase)
    writer.add_bos_token_id(ids["[CLS]"])
    writer.add_sep_token_id(ids["[SEP]"])
    writer.add_unk_token_id(ids["[UNK]"])
    writer.add_pad_token_id(ids["[PAD]"])

    def respell(piece: str) -> str:
        # WordPiece marks the pieces that continue a word; GGUF marks those that begin one.
        if piece in special:
            return piece
        return piece[2:] if piece.startswith("##") else f"▁{piece}"

    return [respell(piece) for piece in sorted(ids, key=ids.__getitem__)]


def _byte_pairs(writer: GGUFWriter, tokenizer: Json, _rows: int) -> list[str]:
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    writer.add_tokenizer_model("gpt2")
    if chat := tokenizer.get("config"):
        ids = ids | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
        writer.add_tokenizer_pre(tokenizer["splitter"])
        merges = tokenizer["model"]["merges"]
        writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
        writer.add_bos_token_id(ids[chat["bos_token"]])
        writer.add_eos_token_id(ids[chat["eos_token"]])
        writer.add_add_bos_token(False)
        writer.add_chat_template(chat["chat_template"])
        return sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_pre("roberta-bpe")
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(ids["<s>"])
    writer.add_eos_token_id(ids["</s>"])
    writer.add_sep_token_id(ids["</s>"])
    writer.add_unk_token_id(ids["<unk>"])
    writer.add_pad_token_id(ids["<pad>"])
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)
    return sorted(ids, key=ids.__getitem__)


def _unigrams(writer: GGUFWriter, tokenizer: Json, rows: int) -> list[str]:
    pieces = [piece for piece, _ in tokenizer["model"]["vocab"]]
    scores = [score for _, score in tokenizer["model"]["vocab"]]
    steps = tokenizer["normalizer"].get("normalizers", [tokenizer["normalizer"]])
    frame = tokenizer["post_processor"]["single"]
    opening, closing = frame[0].get("SpecialToken"), frame[-1]["SpecialToken"]  # T5's has no opening
    table = next(step for step in steps if step["type"] == "Precompiled")
    writer.add_tokenizer_model("t5")
    writer.add_token_scores(scores + [0.0] * (rows - len(scores)))
    writer.add_precompiled_charsmap(base64.b64decode(table["precompiled_charsmap"]))
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_eos_token_id(pieces.index(closing["id"]))
    writer.add_unk_token_id(tokenizer["model"]["unk_id"])
    writer.add_pad_token_id(pieces.index("[PAD]" if "[PAD]" in pieces else "<pad>"))
    if opening:
        writer.add_bos_token_id(pieces.index(opening["id"]))
    writer.add_add_bos_token(bool(opening))
    writer.add_add_eos_token(True)
    return pieces
