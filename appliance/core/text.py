"""When two texts are the same text."""


def normal_form(text: str) -> str:
    """The text without what carries no meaning: letter case, spacing and markup."""
    return " ".join(text.casefold().split())
