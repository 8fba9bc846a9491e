"""Judge a message for `junkd filter` or `junkd score`, with the model that the daemon holds."""

import os
from pathlib import Path

from junkd.daemon.config import parse_config
from junkd.daemon.engine.session import Shared
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.model.building import wanted_settings
from junkd.daemon.model.deciding import Decider
from junkd.daemon.model.history import to_mail, to_stored
from junkd.daemon.policy.facts import DAY
from junkd.daemon.store.store import Store
from junkd.models.mail.extract import Extract


def judge_request(state_dir: Path, shared: Shared, request: bytes) -> bytes:
    """Answer client.RemoteJudge. It judges alone if the answer is empty."""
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
            packed = shared.parser.parse(raw, truncated=truncated == b"1", keep_ready=DAY)
            fingerprint, extract = identify(raw).fingerprint or "", Extract.from_bytes(packed)
            mail = to_mail(to_stored(store, fingerprint, extract, shared.clock(), packed))
            with shared.model.borrow() as spam_filter:
                decision = Decider(config, store).decide(spam_filter, fingerprint, mail)
                ready = bool(spam_filter.ready)
    except Exception:  # judging alone meets the same failure, and words it
        return b""
    figures = f"{float(decision.score)} {float(decision.probability)}"
    return f"{decision.verdict} {figures} {decision.reason} {ready}".encode()
