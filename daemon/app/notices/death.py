"""Tell that the daemon has died. Its database and even its config may be unusable."""

import contextlib
import time
import zlib
from pathlib import Path

from junkd.daemon.app.notices import notifications
from junkd.daemon.base.config import Config, default_config_path, load_config, parse_config
from junkd.daemon.base.durations import DAY
from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.paths import expand

_MAX_LINES_OF_A_VALUE = 50


def tell_of_death(config_file: Path | None, cause: str) -> None:
    file = expand(config_file or default_config_path())
    try:
        config = load_config(config_file)
        advice = "`junkd status` shows whether it is back, and `junkd doctor` what is wrong."
    except UsageError:
        config, cause = _notifying_part_of_config(file), "Its config has a mistake"
        advice = "It files nothing until that is corrected; `junkd doctor` shows where."
    # A faulty config may not give its state directory, so configs can meet in the default one.
    note = config.state_dir / f"last-death-{zlib.crc32(bytes(file)):08x}"
    with contextlib.suppress(OSError):
        if abs(time.time() - note.stat().st_mtime) < DAY and note.read_text() in (cause, ""):
            return  # systemd restarts it every half minute; on a full disk the note is empty
    if notifications.send_or_log(config, "", "stopped", f"junkd has stopped. {cause}. {advice}"):
        with contextlib.suppress(OSError):
            config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            note.touch(mode=0o600)
            note.write_text(cause)


def _notifying_part_of_config(file: Path) -> Config:
    """A mistake in the config stops junkd for good, so it is the death that most needs telling.

    The file may not be TOML as a whole, so each key is read by itself, from the line it starts on.
    """
    lines, keys = file.read_bytes().splitlines(keepends=True), {}
    for start, line in enumerate(lines):
        for key in ("state_dir", "notify_command", "notify_url"):
            if key in keys or line.partition(b"=")[0].strip(b"\xef\xbb\xbf \t\"'") != key.encode():
                continue
            for end in range(start + 1, start + _MAX_LINES_OF_A_VALUE):
                with contextlib.suppress(UsageError):
                    keys[key] = getattr(parse_config(b"".join(lines[start:end]), file), key)
                    break
    return Config(**keys)
