"""The client for agents' machines. It needs Python 3.9 or later and nothing else, and is served as commonplace.pyz."""

from .connection import Client
from .errors import ClientError, Refused, Unreachable
from .folders import state_folder

__all__ = ["Client", "ClientError", "Refused", "Unreachable", "state_folder"]
