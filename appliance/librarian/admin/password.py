"""The owner's password, and the one-time code that claims a box which has none yet."""

import hashlib
import hmac
import re
import secrets
import threading
import unicodedata

from appliance.core.access import Caller
from appliance.core.errors import Invalid, Unauthenticated
from appliance.librarian.library import Library
from appliance.nervous import sessions
from appliance.nervous.database import Nervous

SHORTEST, LONGEST = 8, 1000
_PASSWORD, _CODE = "password", "claim_code"
_CODE_LETTERS = "ABCDEFGHJKMNPQRSTVWXYZ23456789"  # none that is mistaken for another
# scrypt's N, r and p. It takes just over 32 MiB, which glibc always gives back; less would stay with each thread.
_COST = (2**15, 8, 3)
_one_hash = threading.Lock()


def is_claimed(library: Library) -> bool:
    return bool(library.nervous.recall(_PASSWORD))


def find_salt(library: Library) -> str:
    """It changes whenever a password is set."""
    stored = library.nervous.recall(_PASSWORD)
    return stored.split("$")[4] if stored else ""


def claim_code(library: Library, caller: Caller) -> str | None:
    """The same code until it is used, and None from then on."""
    caller.require_owner("see the claim code")
    return library.nervous.insist(lambda: _find_or_make_code(library))


def _find_or_make_code(library: Library) -> str | None:
    with library.nervous.transaction():
        if is_claimed(library):
            return None
        if not (code := library.nervous.recall(_CODE)):
            code = "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(4)) for _ in range(3))
            library.nervous.remember(_CODE, code)
        return code


def claim(library: Library, code: str, password: str) -> None:
    hashed = _new_hash(password)

    def use_code() -> None:
        with library.nervous.transaction():
            expected = library.nervous.recall(_CODE)
            if not expected or not hmac.compare_digest(_bare(code), _bare(expected)):
                raise Unauthenticated("That is not this box's code. `commonplace status` on the box shows it.")
            _store(library.nervous, hashed)

    library.nervous.insist(use_code)


def set_password(library: Library, caller: Caller, password: str) -> None:
    """It also claims the box, and signs every browser out."""
    caller.require_owner("set the password")
    hashed = _new_hash(password)
    library.nervous.insist(lambda: _store(library.nervous, hashed))


def check(library: Library, password: str) -> None:
    if stored := library.nervous.recall(_PASSWORD):
        _, n, r, p, salt, _ = stored.split("$")
        if hmac.compare_digest(_hash(password, salt, int(n), int(r), int(p)), stored):
            return
    raise Unauthenticated("That is not the password. If it is lost, run `commonplace password` on the box.")


def carry_over(library: Library, restored: Nervous) -> None:
    """Whoever restores a backup in the browser stays signed in, with the password that they chose for this box."""
    _store(restored, library.nervous.recall(_PASSWORD) or "")
    sessions.copy(library.nervous, restored)


def _store(nervous: Nervous, hashed: str) -> None:
    with nervous.transaction():
        nervous.remember(_PASSWORD, hashed)
        nervous.remember(_CODE, "")
        sessions.end_all(nervous)


def check_length(password: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise Invalid(f"A password has {SHORTEST} to {LONGEST:,} characters. A few words in a row do well.")


def _new_hash(password: str) -> str:
    check_length(password)
    return _hash(password, secrets.token_hex(16), *_COST)


def _hash(password: str, salt: str, n: int, r: int, p: int) -> str:
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")  # keyboards differ in how they spell é
    with _one_hash:
        hashed = hashlib.scrypt(typed, salt=salt.encode(), n=n, r=r, p=p, maxmem=256 * n * r)
    return f"scrypt${n}${r}${p}${salt}${hashed.hex()}"


def _bare(code: str) -> bytes:
    return re.sub(r"[\s-]", "", code).upper().encode(errors="replace")
