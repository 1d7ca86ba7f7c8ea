"""Keeping credentials off the board: refused in what an agent says, masked in what a program printed."""

import re

from appliance.core.credentials import credential_in
from appliance.core.errors import Invalid

MAX_DETAIL = 2000  # characters
MASK = "[redacted]"

_SCREENED = 20_000  # enough that a private key which reaches into the kept part is seen from its first line
_CONTEXT_WORDS = 10
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z)", re.DOTALL)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def refuse_credentials(text: str, what: str) -> None:
    if kind := credential_in(text):
        raise Invalid(f"{what} seems to hold {kind}, and others will read it. Say where it is kept instead.")


def masked_detail(detail: str | None) -> str | None:
    """The end of a program's output, which is where the error is. A report is never refused over its detail."""
    text = _NOT_TEXT.sub("\ufffd", (detail or "").strip())
    if len(text) > _SCREENED:
        text = re.sub(r"^\S*", "…", text[-_SCREENED:])  # half a credential would not be recognised
    if credential_in(text):
        words = re.findall(r"\s*\S+", _PRIVATE_KEY.sub(MASK, text))
        for at, word in enumerate(words):
            if credential_in("".join(words[max(0, at - _CONTEXT_WORDS) : at + 1])):
                words[at] = word.removesuffix(word.lstrip()) + MASK
        text = "".join(words)
    text = text if len(text) <= MAX_DETAIL else "…" + text[1 - MAX_DETAIL :]
    return MASK if credential_in(text) else text or None
