"""How far a search's hit bears on what was asked. A search returns something for any query, so rank cannot tell."""

from typing import Literal

from appliance.index.search import Hit

Bearing = Literal["known", "related", "nothing"]


def bearing(question: str, hit: Hit, *, whole: bool = True) -> Bearing:
    closeness = hit.coverage + (hit.coverage if hit.cosine is None else hit.cosine)
    return "known" if closeness > 1.2 else "related" if closeness > 0.6 else "nothing"
