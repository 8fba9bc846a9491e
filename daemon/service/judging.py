"""Judge a message for `junkd filter` or `junkd score`, with the model that the daemon holds."""

import os
from pathlib import Path

from junkd.daemon.app.judging import judge, parse
from junkd.daemon.base.config import parse_config
from junkd.daemon.base.durations import DAY
from junkd.daemon.engine.model.building import wanted_settings
from junkd.daemon.engine.session import Shared
from junkd.daemon.mailboxes.files import MessageFile
from junkd.daemon.store.store import Store


def judge_request(state_dir: Path, shared: Shared, request: bytes) -> bytes:
    """Answer socket_client.RemoteJudge. It judges alone if the answer is empty."""
    try:
        file, config_text, truncated, raw = request.split(b"\0", 3)
        config = parse_config(config_text, Path(os.fsdecode(file)))
        if not config.state_dir.samefile(state_dir):
            return b""
        with Store.read(state_dir) as store:
            while shared.model.catch_up(store):
                pass
            if shared.model.needs_rebuild(store, wanted_settings(store, config)):
                return b""
            given = MessageFile("-", raw, truncated == b"1")
            message = parse(store, shared.parser, given, keep_ready=DAY)
            with shared.model.borrow() as spam_filter:
                return " ".join(map(str, judge(config, store, spam_filter, message))).encode()
    except Exception:  # judging alone meets the same failure, and words it
        return b""
