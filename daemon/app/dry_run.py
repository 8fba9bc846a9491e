"""A throw-away copy of the state, on which a dry run learns and decides as a real one would."""

import contextlib
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from junkd.daemon.base.config import Config
from junkd.daemon.engine.model.model_file import MODEL_NAME
from junkd.daemon.store.database import DATABASE_NAME
from junkd.daemon.store.store import Store


@contextlib.contextmanager
def copied_state(config: Config) -> Iterator[Config]:
    with tempfile.TemporaryDirectory(prefix="junkd-") as scratch:
        silent = dict.fromkeys(("notify_command", "notify_url", "heartbeat_command"))
        copy = replace(config, state_dir=Path(scratch), digest="off", inbox_alarms=False, **silent)
        with contextlib.suppress(FileNotFoundError):
            shutil.copy(config.state_dir / MODEL_NAME, scratch)
        copy.embedding_dir.symlink_to(config.embedding_dir)
        if (config.state_dir / DATABASE_NAME).exists():
            with (
                Store.read(config.state_dir) as store,
                contextlib.closing(sqlite3.connect(copy.state_dir / DATABASE_NAME)) as target,
            ):
                store.sql.backup(target)
        yield copy
