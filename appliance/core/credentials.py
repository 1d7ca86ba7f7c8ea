"""Text that looks like a credential. Talk about passwords and placeholders for them do not."""

import re

_NOT_AFTER_WORD = r"(?<![A-Za-z0-9_-])"
_TOKENS = {
    "a private key": r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY",
    "a Commonplace key": r"cp_[0-9a-f]{48}",
    "an AWS access key": r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}",
    "a GitLab token": r"glpat-[\w-]{20}",
    "a Slack token": r"xox[abeprs]-\d[\w-]{10}|hooks\.slack\.com/services/T\w{6,14}/B\w{6,14}/\w{20}",
    "a Google API key": r"AIza[\w-]{35}",
    "a Telegram bot token": r"\d{8,10}:AA[\w-]{33}",
    "a signed web token": r"eyJ[\w-]{8,400}\.eyJ[\w-]{8,4000}\.[\w-]{8}",
    "an API key": r"sk-(?=[\w-]{0,60}\d)(?:[\w-]{0,20}[A-Za-z0-9]{20}|(?:ant|proj)-[\w-]{30})"
    r"|[rs]k_(?:live|test)_[A-Za-z0-9]{16}|(?:hf|npm|gsk)_[A-Za-z0-9]{30}|pypi-AgE[\w-]{30}|SG\.[\w-]{20,24}\.[\w-]{20}",
}
_TOKEN = re.compile(_NOT_AFTER_WORD + "(?:" + "|".join(f"({pattern})" for pattern in _TOKENS.values()) + ")")
_IN_URL = re.compile(r"://[^\s/:@]{0,100}:([^\s/@]{3,200})@")
_BEARER = re.compile(r"\bBearer +([\w.~+/=-]{16,400})")
_ASSIGNED = re.compile(
    r"(?:(pass(?:word|wd|phrase|wort))|密码|パスワード|secret|token|api[ _-]?key|(?:access|secret|private)[ _-]?key)"
    r"""(?(1)(?: (?:for|of|on|to)(?: \S{1,40}){1,4}?)?)[*"'`]{0,3} {0,3}(?:[:=：]|\bis\b:?|\bist\b|是|は)"""
    r"""[ *]{0,4}["'`]?([!#-&(-_a-~]{6,400})""",
    re.IGNORECASE,
)
# A variable, a blank to fill in, a mask, or the place where the real one is kept.
_STAND_IN = re.compile(
    r"^[$<{\[(%/~]|^\.{1,2}/|^\w+://|^[A-Z]+(_[A-Z0-9]+)+$|^[\w.]+[(\[]|\*{3}|(?i:x{4}|your|redacted|^1password)|\.{3}"
    r"|^[\d-]{10}(T.*)?$"
)


def credential_in(text: str) -> str | None:
    """What kind of credential the text seems to hold, such as "a GitHub token"; never the credential itself."""
    if found := _TOKEN.search(text):
        return list(_TOKENS)[(found.lastindex or 1) - 1]
    if any(not _STAND_IN.search(one) and one.lower() not in ("pass", "password") for one in _IN_URL.findall(text)):
        return "a password in a URL"
    if any(map(_is_secret, _BEARER.findall(text))):
        return "a bearer token"
    if any(_is_secret(found[2].rstrip(".,;:)")) for found in _ASSIGNED.finditer(text)):
        return "a password or key"
    return None


def _is_secret(value: str) -> bool:
    """Words, such as the "rotated" of "the password is rotated", have no digit or sign among their letters."""
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&+]", value)
    return len(value) >= 6 and bool(mixed) and not _STAND_IN.search(value) and not re.fullmatch(r"\d+-[a-z]+", value)
