"""What a cosine means. Each embedder has its own scale, so every number that is compared with one stands here.

all-MiniLM-L6-v2's numbers were set on labelled examples. `python -m bench.thresholds` carries them over to the others.
"""

from dataclasses import dataclass, replace

from appliance.inference.catalogue import GRANITE, MINILM, PARAPHRASE


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    multilingual: bool  # to an English model all German is much alike, and so is all Chinese
    centred: bool  # what all its vectors have in common is taken out of them for a likeness, and for their signs
    unrelated: float  # the mean cosine of texts on different subjects

    # Cosines.
    same_subject: float  # two notes are worth a look as duplicates or as a conflict
    same_fact: float  # a model's summary, and its source
    already_known: float  # a note is not promoted to a place that has one so near
    about_failure: float  # a note, and the failure that it may tell the fix of
    same_work: float  # two agents' history entries

    # Of a search's hit: its cosine's share of the way from `unrelated` to 1. See librarian/search/relevance.py.
    stray: float  # with less, a hit that shares no word with the query is left out
    stray_from_a_word: float  # the same for a query of one word, which in a large memory seems near to something
    # The same, plus half the share of the query's terms that it holds. `python -m bench.ask` measures the first two.
    related: float
    known: float
    for_a_task: float  # lower, since a note need bear on only one part of a task
    # The same, plus what its words add in librarian/search/prompt_relevance.py. See `python -m bench.prompts`.
    for_a_prompt: float

    # Mean likenesses, which mix the cosine with shared keywords: see dream/topics/similarity.py.
    one_topic: float  # a note, to the notes of a topic
    near_topic: float  # an agent's work, to the same


THRESHOLDS = {
    MINILM: Thresholds(
        multilingual=False,
        centred=False,
        unrelated=0.04,
        same_subject=0.55,
        same_fact=0.68,
        already_known=0.8,
        about_failure=0.6,
        same_work=0.7,
        stray=0.15,
        stray_from_a_word=0.3,
        related=0.48,
        known=1.05,
        for_a_task=0.38,
        for_a_prompt=0.62,
        one_topic=0.25,
        near_topic=0.27,
    ),
    GRANITE: Thresholds(
        multilingual=True,
        centred=True,
        unrelated=0.51,
        same_subject=0.74,
        same_fact=0.82,
        already_known=0.9,
        about_failure=0.8,
        same_work=0.85,
        stray=0.22,
        stray_from_a_word=0.38,
        related=0.44,
        known=1.05,
        for_a_task=0.38,
        for_a_prompt=0.59,
        one_topic=0.25,
        near_topic=0.28,  # calibrated at 0.265 on short texts; whole sections call for about 0.29
    ),
    PARAPHRASE: Thresholds(
        multilingual=True,
        centred=True,
        unrelated=0.03,
        same_subject=0.47,
        same_fact=0.6,
        already_known=0.78,
        about_failure=0.62,
        same_work=0.7,
        stray=0.2,
        stray_from_a_word=0.45,
        related=0.48,
        known=1.05,
        for_a_task=0.38,
        for_a_prompt=0.62,
        one_topic=0.24,
        near_topic=0.26,
    ),
}


def estimate(*, unrelated: float, multilingual: bool) -> Thresholds:
    """For an embedder that is not in the table: all-MiniLM-L6-v2's, at the same share of the way from unrelated to 1.

    The likenesses stay, as centring brings them to about one scale. Those for a hit are on one scale already, and
    are the default embedder's, which were measured on real workspaces.
    """
    known, measured = THRESHOLDS[MINILM], THRESHOLDS[GRANITE]
    scale = max(1 - unrelated, 0.01) / (1 - known.unrelated)

    def carried(cosine: float) -> float:
        return 1 - (1 - cosine) * scale

    return replace(
        known,
        multilingual=multilingual,
        centred=True,
        unrelated=unrelated,
        same_subject=carried(known.same_subject),
        same_fact=carried(known.same_fact),
        already_known=carried(known.already_known),
        about_failure=carried(known.about_failure),
        same_work=carried(known.same_work),
        stray=measured.stray,
        stray_from_a_word=measured.stray_from_a_word,
        related=measured.related,
    )
