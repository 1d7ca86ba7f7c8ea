"""A form that is sent twice acts once, and both requests get the same answer."""

import asyncio
import copy
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from litestar.types import Message, Send

from appliance.web.console.visit import Notice, Visit, remember

KEPT = 500  # answers
SECRET_SECONDS = 60  # for which a repeated answer still shows a new key


@dataclass
class _Answer:
    at: float
    notices: dict[str, Notice]  # by session
    messages: list[Message] = field(default_factory=list)

    @property
    def is_success(self) -> bool:
        starts = [message["status"] for message in self.messages if message["type"] == "http.response.start"]
        return bool(starts) and starts[0] < 400 and not any(notice.bad for notice in self.notices.values())


class Answers:
    """Only a success is remembered, so what was refused can be tried again."""

    def __init__(self) -> None:
        self._given: dict[str, _Answer] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def knows(self, key: str) -> bool:
        return key in self._given or key in self._turns

    async def give(self, key: str, visit: Visit, act: Callable[[Send], Awaitable[None]], send: Send) -> None:
        async with self._turns.setdefault(key, asyncio.Lock()):
            now = visit.library.clock.monotonic()
            self._forget_secrets(before=now - SECRET_SECONDS)
            if answer := self._given.get(key):
                visit.shared.notices.update(answer.notices)
            else:
                answer = _Answer(now, visit.told)

                async def record(message: Message) -> None:
                    answer.messages.append(message)

                await act(record)
                if answer.is_success:
                    remember(self._given, key, answer, most=KEPT)
        for message in answer.messages:
            await send(copy.deepcopy(message))

    def _forget_secrets(self, *, before: float) -> None:
        said = "That key was made earlier, and is not shown again. If you did not get it, replace it."
        for answer in self._given.values():
            for session, notice in answer.notices.items():
                if notice.secret and answer.at < before:
                    answer.notices[session] = replace(notice, text=said, secret=None, warn=True)
