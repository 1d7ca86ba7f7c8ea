"""How alike texts are in subject, and the groups that they form. This imports NumPy, so it belongs in the child."""

import functools
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from appliance.core.language import is_english
from appliance.dream.topics.vector_space import Meaning
from appliance.librarian.views import terms

WORD_SLOTS = 1024
# The embedder's share of a likeness; the rest is shared keywords.
MEANING_IF_READ = 0.7  # in a language that the embedder reads
MEANING_OTHERWISE = 0.2
UNSHARED = 0.35  # the weight of a keyword that no other text has, which says little about a text's subject

Vectors = NDArray[np.float32]

keywords = functools.lru_cache(4096)(terms.keywords)  # a place's sample is weighed, and then counted for its names


class Likeness:
    """Makes texts into vectors whose products say how alike they are, from about 0 to 1."""

    def __init__(self, sample: Iterable[str], meaning: Meaning) -> None:
        self._meaning = meaning
        texts = [keywords(text) for text in sample]
        counts = Counter(word for text in texts for word in text)
        self._weights = {word: math.log(2 + len(texts) / count) for word, count in counts.items() if count > 1}
        self._unshared = UNSHARED * math.log(2 + len(texts))

    def of(self, texts: Sequence[str], embeddings: Sequence[bytes]) -> Vectors:
        """`embeddings` are in signed bytes, as the index has them."""
        meaning = unit(np.frombuffer(b"".join(embeddings), np.int8).reshape(len(texts), -1).astype(np.float32))
        if self._meaning.common is not None:
            common = np.array(self._meaning.common, np.float32)
            meaning = unit(meaning - np.outer(meaning @ common, common))
        wording = np.zeros((len(texts), WORD_SLOTS), np.float32)
        for row, text in enumerate(texts):
            for word in sorted(keywords(text)):
                slot = zlib.crc32(word.encode())
                wording[row, (slot >> 1) % WORD_SLOTS] += self._weights.get(word, self._unshared) * (slot % 2 * 2 - 1)
        read = (self._meaning.thresholds.multilingual or is_english(text) for text in texts)
        share = np.array([[MEANING_IF_READ if is_read else MEANING_OTHERWISE] for is_read in read], np.float32)
        return np.hstack([meaning * np.sqrt(share), unit(wording) * np.sqrt(1 - share)])


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def groups(vectors: Vectors, *, likeness: float) -> list[list[int]]:
    """Rows in groups, the largest first, each with its most typical row first.

    Groups join while their members' mean likeness is at least `likeness` (average linkage, by a chain of nearest
    neighbours). Nothing is left to chance, and one more row seldom changes more than its own group.
    """
    between = vectors @ vectors.T
    np.fill_diagonal(between, -np.inf)
    growing = {row: [row] for row in range(len(vectors))}
    done: list[list[int]] = []
    chain: list[int] = []
    while growing:
        chain = chain or [next(iter(growing))]
        last = chain[-1]
        nearest = int(between[last].argmax())
        if between[last, nearest] < likeness:
            done.append(growing.pop(chain.pop()))
            between[:, last] = -np.inf
        elif chain[1:] and between[last, chain[-2]] >= between[last, nearest] - 1e-6:
            other, chain = chain[-2], chain[:-2]
            share = len(growing[last]) / (len(growing[last]) + len(growing[other]))
            between[other] = between[:, other] = share * between[last] + (1 - share) * between[other]
            between[:, last] = -np.inf
            growing[other] += growing.pop(last)
        else:
            chain.append(nearest)
    return [_typical_first(vectors, sorted(rows)) for rows in sorted(done, key=lambda rows: (-len(rows), min(rows)))]


def _typical_first(vectors: Vectors, rows: list[int]) -> list[int]:
    closeness = vectors[rows] @ vectors[rows].mean(axis=0)
    return [rows[at] for at in np.argsort(-closeness.round(5), kind="stable")]
