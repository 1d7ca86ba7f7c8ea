"""How much of a prompt a text takes up."""


def estimate_tokens(text: str) -> int:
    """On the high side for common tokenizers: three and a half ASCII characters to a token, and one for any other."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain * 2 // 7) + len(text) - plain
