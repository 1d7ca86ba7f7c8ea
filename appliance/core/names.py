"""Names that become folders, and the ids that the box makes up."""

import hashlib
import re
import secrets
import unicodedata

from appliance.core.errors import Invalid

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
ID_LENGTH = 12

_NAME = re.compile(r"\w(?:[\w .@+-]{0,62}[\w+])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def new_id(seed: str | None = None) -> str:
    """59 bits: random, or the same for the same seed. It starts with a letter, so it is never read as a number."""
    entropy = secrets.token_bytes(ID_LENGTH) if seed is None else hashlib.sha256(seed.encode()).digest()
    return ID_ALPHABET[10 + entropy[0] % 22] + "".join(ID_ALPHABET[byte % 32] for byte in entropy[1:ID_LENGTH])


def fold_name(text: str) -> str:
    """Names ignore letter case, so that a notebook means the same on a disk that does too."""
    return unicodedata.normalize("NFC", text).lower()


def checked_name(text: str, what: str) -> str:
    """The name of a project, agent, task or the like, folded, if it is safe as a file name everywhere."""
    name = fold_name(text)
    if not _NAME.fullmatch(name) or len(name.encode()) > 200:
        raise Invalid(
            f"{text[:80]!r} cannot be the name of {what}. Use 1 to 64 letters, digits, spaces and . _ - + @, "
            "with a letter or digit at each end."
        )
    if _WINDOWS_DEVICE.fullmatch(name):
        raise Invalid(f"{text!r} cannot be the name of {what}: Windows forbids such a file. Choose another name.")
    return name
