"""The options of a dataset."""

from __future__ import annotations

import enum
from types import SimpleNamespace


class AutoShardPolicy(enum.IntEnum):
    """How a dataset would be shared among workers. tinytf has one."""

    OFF = -1
    AUTO = 0
    FILE = 1
    DATA = 2
    HINT = 3


class Options:
    """Hints on speed, distribution and freedom of order. None of them changes the elements."""

    def __init__(self) -> None:
        self.deterministic = self.experimental_deterministic = self.experimental_slack = None
        self.autotune = SimpleNamespace()
        self.experimental_distribute = SimpleNamespace(auto_shard_policy=AutoShardPolicy.AUTO)
        self.experimental_optimization = SimpleNamespace()
        self.threading = self.experimental_threading = SimpleNamespace()
