"""One GGUF file loaded in llama.cpp, through its C interface.

The `Llama` class truncates long input, misreads a classifier's output and cannot run T5. Whatever llama.cpp would
answer by aborting the process is checked here first.
"""

import ctypes
import functools
import math
import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import llama_cpp as llama

from appliance.core.errors import ModelUnavailable
from appliance.inference.cache import REMEDY, sound_fingerprint
from appliance.inference.catalogue import Role


@functools.cache
def start_backend() -> object:
    """Silence llama.cpp and start it. The cache keeps the returned callback alive for as long as C may call it."""
    silence = llama.llama_log_callback(lambda _level, _text, _data: None)
    llama.llama_log_set(silence, ctypes.c_void_p())
    # A build for any CPU keeps its variants here, and ggml picks the best. Only libllama's handle reaches the copy
    # of ggml that is in use.
    bindings = llama.llama_cpp
    if any(bindings._base_path.glob("libggml-cpu-*")):
        bindings._lib.ggml_backend_load_all_from_path(bytes(bindings._base_path))
    llama.llama_backend_init()
    return silence


class Runtime:
    """A model and its one context. `suits` says whether the model can play the role, before it is asked to run.

    Call the methods inside `with runtime.turn():`, as a context has no lock of its own. Without a `window` only
    the vocabulary is loaded, and the methods that tokenize are all that work.
    """

    def __init__(
        self, path: Path, role: Role, suits: Callable[["Runtime"], bool], *, window: int | None, threads: int
    ) -> None:
        self._name = f"The {role} {path}"
        self._lock = threading.Lock()
        self._closed = False
        self._read: list[Sequence[int]] = []  # the parts of the last input, which a decoder still remembers
        self.fingerprint = sound_fingerprint(path, role)
        start_backend()
        with ExitStack() as cleanup:
            self.model = self._load(path, mapped=role != "advisor", weights=window is not None)
            cleanup.callback(llama.llama_model_free, self.model)
            self.vocabulary: Any = llama.llama_model_get_vocab(self.model)
            self.architecture = self.field("general.architecture")
            if llama.llama_vocab_type(self.vocabulary) == llama.LLAMA_VOCAB_TYPE_NONE or not suits(self):
                raise ModelUnavailable(
                    f"{self._name} is the wrong kind of model for that role. "
                    "Choose another in the settings; docs/running-the-box.md says what each role takes."
                )
            if window is not None:
                self.window = min(window, llama.llama_model_n_ctx_train(self.model))
                self.context = self._open_context(threads, role)
                cleanup.callback(llama.llama_free, self.context)
            self._strips_accents = self.field("tokenizer.ggml.normalizer.strip_accents") == "true"
            self._cleanup = cleanup.pop_all()

    def _load(self, path: Path, *, mapped: bool, weights: bool) -> Any:
        options = llama.llama_model_default_params()
        options.vocab_only = not weights
        if not mapped:  # weights are repacked for the CPU, and a mapped file would stay in memory beside that copy
            options.load_mode = llama.LLAMA_LOAD_MODE_NONE
        options.n_gpu_layers = 0
        # With its weights repacked for a Xeon's AMX unit, a model can crash the process at its first input.
        options.use_extra_bufts = b"AMX" not in llama.llama_print_system_info()
        if model := llama.llama_model_load_from_file(bytes(path), options):
            return model
        raise ModelUnavailable(f"{self._name} is damaged, or is not a GGUF model that llama.cpp knows. {REMEDY}")

    def _open_context(self, threads: int, role: Role) -> Any:
        pooled = role not in ("grader", "advisor")
        options = llama.llama_context_default_params()
        options.n_ctx = options.n_batch = options.n_ubatch = self.window
        if not pooled and not llama.llama_model_has_encoder(self.model):
            options.n_ubatch = min(self.window, 128)  # a decoder can take its input in parts, in less memory
        options.n_threads = options.n_threads_batch = max(1, threads)
        options.embeddings = pooled
        options.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_ENABLED
        if context := llama.llama_init_from_model(self.model, options):
            return context
        raise ModelUnavailable(f"{self._name} could not be started. Free some memory, or choose a smaller model.")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Have the model to oneself."""
        with self._lock:
            if self._closed:
                raise ModelUnavailable(f"{self._name} has been closed. Load it again to use it.")
            yield

    def close(self) -> None:
        """Free the model once the call in progress has ended. Closing twice is harmless."""
        with self._lock:
            self._closed = True
            self._cleanup.close()

    def field(self, key: str) -> str:
        """A short metadata value as text, or "" if the file has none."""
        value: Any = ctypes.create_string_buffer(128)
        llama.llama_model_meta_val_str(self.model, key.encode(), value, len(value))
        return str(value.value.decode(errors="replace"))

    @property
    def pooling(self) -> int:
        """How the model makes one vector out of its tokens' vectors: one of llama.cpp's pooling types."""
        value = self.field(f"{self.architecture}.pooling_type")
        return int(value) if value.isdigit() else int(llama.LLAMA_POOLING_TYPE_NONE)

    def tokenize(self, text: str, *, framed: bool = False, markup: bool = False) -> list[int]:
        """The text's tokens; `framed` adds those the model expects around an input.

        "</s>" and its like are plain text unless `markup` is set, which it must never be for a user's words.
        """
        if self._strips_accents:
            # llama.cpp decomposes a character to its first part only, which loses most of a Hangul syllable.
            text = unicodedata.normalize("NFD", text)
        data = text.encode(errors="replace")
        room = len(data) + 8
        while True:
            tokens = (llama.llama_token * room)()
            count = llama.llama_tokenize(self.vocabulary, data, len(data), tokens, room, framed, markup)
            if count >= 0:
                return list(tokens[:count])
            room = -count

    def frame(self) -> tuple[list[int], list[int]]:
        """The tokens that the model expects before and after an input."""
        bare, framed = self.tokenize("a"), self.tokenize("a", framed=True)
        start = framed.index(bare[0])
        return framed[:start], framed[start + len(bare) :]

    def pool(self, tokens: Sequence[int], size: int) -> list[float]:
        """The embedding, or the classifier's logits, for one input."""
        self._forget()
        self._run(llama.llama_decode if llama.llama_get_memory(self.context) else llama.llama_encode, tokens)
        return self._finite(llama.llama_get_embeddings_seq(self.context, 0)[:size])

    def next_logits(self, tokens: Sequence[int], candidates: Sequence[int]) -> list[float]:
        """The logit of each candidate as the first token of the answer to `tokens`."""
        self._forget()
        if llama.llama_model_has_encoder(self.model):
            self._run(llama.llama_encode, tokens)
            tokens = [llama.llama_model_decoder_start_token(self.model)]
        self._run(llama.llama_decode, tokens)
        return self.weigh(candidates)

    def read(self, parts: Sequence[Sequence[int]]) -> None:
        """Have a decoder read an input. The parts that it shares with the start of the last one are not read again.

        Each part is read by itself, so the result is the same whatever was read before.
        """
        shared = 0
        while shared < min(len(parts) - 1, len(self._read)) and parts[shared] == self._read[shared]:
            shared += 1
        self._read = []
        if not llama.llama_memory_seq_rm(llama.llama_get_memory(self.context), 0, sum(map(len, parts[:shared])), -1):
            self._forget()  # a recurrent model cannot go back
            shared = 0
        for part in filter(None, parts[shared:]):
            self._run(llama.llama_decode, part)
        self._read = list(parts)

    def weigh(self, candidates: Sequence[int]) -> list[float]:
        """The logit of each candidate as the token after what has just been read."""
        logits = llama.llama_get_logits_ith(self.context, -1)
        return self._finite([logits[candidate] for candidate in candidates])

    def generate(self, most: int, grammar: str | None = None) -> str | None:
        """The likeliest continuation of what has just been read, within a GBNF grammar if one is given.

        None if it has not ended after `most` tokens.
        """
        sampler = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        try:
            if grammar:
                if not (fitting := llama.llama_sampler_init_grammar(self.vocabulary, grammar.encode(), b"root")):
                    raise ModelUnavailable(f"{self._name} cannot follow the grammar of its reply. Choose another.")
                llama.llama_sampler_chain_add(sampler, fitting)
            llama.llama_sampler_chain_add(sampler, llama.llama_sampler_init_greedy())
            text = b""
            piece: Any = ctypes.create_string_buffer(256)
            for _ in range(most):
                token = llama.llama_sampler_sample(sampler, self.context, -1)
                if llama.llama_vocab_is_eog(self.vocabulary, token):
                    return text.decode(errors="replace")
                length = llama.llama_token_to_piece(self.vocabulary, token, piece, len(piece), 0, False)
                text += piece.raw[: max(length, 0)]
                self._run(llama.llama_decode, [token])
            return None
        finally:
            llama.llama_sampler_free(sampler)

    def _forget(self) -> None:
        """Drop what a decoder remembers of the last input."""
        self._read = []
        if memory := llama.llama_get_memory(self.context):
            llama.llama_memory_clear(memory, False)

    def _run(self, step: Callable[[Any, Any], int], tokens: Sequence[int]) -> None:
        buffer = (llama.llama_token * len(tokens))(*tokens)
        if status := step(self.context, llama.llama_batch_get_one(buffer, len(tokens))):
            raise ModelUnavailable(f"{self._name} failed (llama.cpp status {status}). Free some memory and try again.")

    def _finite(self, values: Sequence[Any]) -> list[float]:
        if not all(map(math.isfinite, values)):
            raise ModelUnavailable(f"{self._name} gives no usable numbers, so its weights are damaged. {REMEDY}")
        return list(values)
