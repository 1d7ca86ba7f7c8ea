"""The models that can be fetched by name."""

import functools
from importlib import resources
from typing import Literal

import msgspec

Role = Literal["embedder", "reranker", "judge", "grader", "advisor", "checker"]
NIGHT_MODEL = "granite-3.3-2b-instruct"  # the one that is recommended for the role "advisor"
CHAT_MODELS = (NIGHT_MODEL, "Qwen2.5-1.5B-Instruct")  # the first that has been pulled is used, unless one is named
CHECKER = "mDeBERTa-v3-base-xnli"  # it must agree to each of a night model's merges, and so comes with one
GRANITE = "granite-embedding-107m-multilingual"
MINILM = "all-MiniLM-L6-v2"
PARAPHRASE = "paraphrase-multilingual-MiniLM-L12-v2"
SHRUNK = ":Q4_0"  # after the name of a judge or grader, it asks for the 4-bit copy
Quantization = Literal["F16", "Q8_0", "Q4_0", "Q4_K_M"]


class File(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One of the publisher's files."""

    name: str
    size: int
    sha256: str


class Measured(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a night model and its checker were seen to take, in bytes."""

    disk: int
    memory: int  # the whole box, at the peak of a night


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A model as its publisher released it, and the precision it is converted to."""

    name: str
    role: Role
    repository: str
    revision: str
    licence: str
    quantization: Quantization
    files: tuple[File, ...]
    default: bool = True
    window: int | None = None  # tokens, where a BERT was trained on fewer than it has positions for
    pooling: Literal["MEAN", "CLS"] = "MEAN"  # how an embedder makes one vector of its tokens
    half_precision: bool = False  # the publisher's weights take 16 bits each, not 32
    measured: Measured | None = None
    copy_of: "Model | None" = None  # it is made from this one's converted file, and needs no download of its own

    def shrunk(self) -> "Model":
        return msgspec.structs.replace(self, quantization="Q4_0", copy_of=self)

    @property
    def is_ready_made(self) -> bool:
        """Whether the publisher's file is GGUF already, and is used as it comes."""
        return self.files[0].name.endswith(".gguf")

    @property
    def download_size(self) -> int:
        """Bytes to fetch."""
        return sum(file.size for file in self.files)


def catalogue(*, everything: bool = False) -> list[Model]:
    """The default model of each role, or with `everything` all that `pull` knows."""
    return [model for model in _entries() if everything or model.default]


def list_with_companions(model: Model) -> list[Model]:
    """What to fetch when the owner asks for this model."""
    if model.role != "advisor":
        return [model]
    return [model, next(other for other in _entries() if other.name == CHECKER)]


@functools.cache
def _entries() -> list[Model]:
    text = resources.files("appliance.inference").joinpath("catalogue.toml").read_bytes()
    return msgspec.toml.decode(text, type=dict[str, list[Model]])["models"]
