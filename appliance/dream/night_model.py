"""The night model: the chat model on the box, or the owner's model server. Passes ask either in the same way."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from appliance.client.credentials import mask
from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.inference import cache
from appliance.inference.night_models import ask_model
from appliance.inference.task import Task
from appliance.librarian.credentials.mask import is_shared
from appliance.librarian.library import Library
from appliance.nervous.examined import cache_verdict


class NightModel:
    """Answers are cached by prompt and model, so work that the deadline cuts short costs nothing to take up again.

    `about` is the records that the text was taken from. A server is not asked about private or held ones, and the
    answer is then None, as it is for a text that is too long. `question` follows the text, and several questions in a
    row about one text cost one reading of it. Both calls raise `ModelUnavailable` once the model has failed or the
    night is over. The dream's report then says why, so a caller need only go on without it.
    """

    def __init__(self, library: Library, call: Callable[..., Any]) -> None:
        self._library = library
        self._call = call
        server = library.settings.model_server
        self._server = server if server.url else None
        self.name = (server.model or "the model server") if server.url else Path(library.models.chat() or "").name
        self.trouble: str | None = None

    def choose(
        self, task: Task, text: str, options: Sequence[str], *, about: Sequence[Note], question: str = ""
    ) -> list[float] | None:
        """Each option's probability. The options must begin differently, as yes and no do."""
        return self._ask("choose", task, text, question, list(options), about)  # type: ignore[no-any-return]

    def write(
        self, task: Task, text: str, *, about: Sequence[Note], question: str = "", most_tokens: int = 80
    ) -> str | None:
        """The model's words on one line, or None if it has not finished by then. Check them against the source."""
        written = self._ask("write", task, text, question, most_tokens, about)
        return " ".join(mask(written or "").split()) or None

    def may_read(self, notes: Sequence[Note]) -> bool:
        """A held note is private, and the index masks only what is shared."""
        return not self._server or all(is_shared(note.place) for note in notes)

    def _ask(self, method: str, task: Task, text: str, question: str, limit: object, about: Sequence[Note]) -> Any:
        if not self.may_read(about):
            return None
        arguments = (task, mask(text), mask(question), limit)
        threads = self._library.settings.dream.threads
        try:
            source = self._server or self._library.models.path("advisor")
            model = cache.fingerprint(source) if isinstance(source, Path) else [source.url, source.model]
            return cache_verdict(
                self._library.nervous,
                [model, method, task.list_turns(), *arguments[1:]],
                lambda: self._call(ask_model, "advisor", source, threads, method, arguments),
            )
        except ModelUnavailable as error:
            self.trouble = f"{error.detail} The night went on without it."
            raise
