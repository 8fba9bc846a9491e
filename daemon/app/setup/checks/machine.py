"""Checks of this machine: file permissions, the database, the model and the service."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from junkd.daemon.app.running import follows_other_settings, is_running, live_problems
from junkd.daemon.app.setup import units, user_service
from junkd.daemon.app.setup.checks import Finding
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.engine import collapse
from junkd.daemon.engine.model import model_file, stored_mail
from junkd.daemon.store import database
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.store import Store
from junkd.models.evidence import MIN_NOT_JUNK, enough_to_file


def check_permissions(config_file: Path, config: Config) -> list[Finding]:
    found = []
    if _mode(config_file) & 0o002:
        message = f"Anyone can change {config_file}, and with it the commands that junkd runs."
        found.append(Finding("permissions", "problem", message, _chmod("600", config_file)))
    for account in config.accounts:
        found += check_secret_file(account)
    state = config.state_dir
    nearest = next(path for path in (state, *state.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        message = f"junkd cannot keep its state in {state}: {nearest} is no writable directory."
        fix = "Make it yours and writable, or set another `state_dir`."
        found.append(Finding("permissions", "problem", message, fix))
    elif _mode(state) & 0o077:
        message = f"Other users can look into {state}, which holds text from your mail."
        found.append(Finding("permissions", "problem", message, _chmod("700", state)))
    return found or [Finding("permissions", "ok", "Passwords and state are yours alone.")]


def check_secret_file(account: Account) -> Iterator[Finding]:
    if (file := account.password_file or account.oauth_token_file) and _mode(file) & 0o077:
        kind = "password" if account.password_file else "token"
        message = f"Other users can get at the {kind} file {file}."
        yield Finding("permissions", "problem", message, _chmod("600", file))


def check_state(config: Config) -> Iterator[Finding]:
    state, path = config.state_dir, config.state_dir / database.DATABASE_NAME
    troubles = live_problems(state, [account.name for account in config.accounts])
    for name, problem in troubles.items():
        yield replace(Finding.from_error("service", problem), account=name)
    try:
        # Store.read would create or migrate it.
        connection = database.open_for_reading(state)
        if connection is None:
            step = "brings it up to date" if path.exists() else "makes it"
            yield Finding("database", "ok", f"The next run {step}: {path}.")
            yield from _check_embeddings(config)
            return
        with contextlib.closing(connection), database.reporting(state):
            store = Store(state, connection)
            store.check_integrity()
            if os.access(path, os.W_OK):
                yield Finding("database", "ok", f"{path} is sound.")
            else:
                fix = f"Make it yours. {_chmod('600', path)}"
                yield Finding("database", "problem", f"{path} is not writable.", fix)
            yield from _check_embeddings(config)
            yield from _check_examples(store)
            yield _check_model(store)
            yield from _check_brakes(store, config)
    except JunkdError as error:
        yield Finding.from_error("database", error)


def _check_embeddings(config: Config) -> Iterator[Finding]:
    if config.embeddings and not config.embedding_dir.is_dir():
        message = "The config turns embeddings on, but their model is not there."
        fix = "Run `junkd download-embeddings`, or set `embeddings = false`."
        yield Finding("model", "problem", message, fix)


def _check_examples(store: Store) -> Iterator[Finding]:
    if damaged := stored_mail.damaged_examples(store):
        ids = ", ".join(map(message_id, damaged[:10]))
        message = f"Damaged stored examples: {len(damaged):,} ({ids})."
        yield Finding("database", "warning", message, "`junkd retrain` sets them aside.")


def _check_model(store: Store) -> Finding:
    junk, good = store.examples.counts()
    learned = f"{junk:,} junk and {good:,} good messages"
    if not junk + good and not any(state.first_scan_at for state in store.accounts.all()):
        return Finding("model", "ok", "The first run learns from the mail that you have.")
    if not enough_to_file(junk, good):
        return Finding(
            "model",
            "warning",
            f"It has learned {learned}, and files nothing below {MIN_NOT_JUNK} good ones.",
            "Read or archive good mail, or run `junkd learn --not-junk`.",
        )
    if sentence := collapse.describe(store):
        return Finding("model", "problem", sentence, collapse.ADVICE)
    if model_file.load(store) is None:
        return Finding(
            "model",
            "warning",
            "The saved model is missing, damaged or out of date.",
            "junkd builds it again when it starts; `junkd retrain` does so now.",
        )
    return Finding("model", "ok", f"It has learned {learned}.")


def _check_brakes(store: Store, config: Config) -> Iterator[Finding]:
    for account in config.accounts:
        if (state := store.accounts.find(account.name)) and state.paused_since is not None:
            message = f"Filing is paused: {state.pause_reason}."
            fix = "Wait for arrivals to be normal again, or run `junkd resume`."
            yield Finding("service", "warning", message, fix, account.name)


def _mode(path: Path) -> int:
    """0 for a file that cannot be reached, which another check reports."""
    with contextlib.suppress(OSError):
        return path.stat().st_mode
    return 0


def _chmod(mode: str, path: Path) -> str:
    return f"Run `chmod {mode} {shlex.quote(str(path))}`."


def check_service(config_file: Path, config: Config) -> Iterator[Finding]:
    running = False
    with contextlib.suppress(OSError):  # a state directory that another check reports
        running = is_running(config.state_dir)
        if follows_other_settings(config):
            message = "The running junkd follows other settings than the config has now."
            yield Finding("service", "warning", message, "Reload or restart junkd.")
    if (unit := units.find(config_file)) is None:
        if running:
            yield Finding("service", "ok", "junkd is running, though not as a systemd service.")
        elif user_service.manager_environment() is None:
            message = "junkd is not running, and there is no systemd for this user to start it."
            fix = "Run `junkd run`; `junkd service install` says how to keep it running."
            yield Finding("service", "warning", message, fix)
        else:
            message = "junkd is not running, and its service is not installed."
            yield Finding("service", "warning", message, "Run `junkd service install`.")
        return
    if unit.running:
        yield Finding("service", "ok", f"The service {unit.name} is running.")
    else:
        yield Finding.from_error("service", unit.why_down())
    if not unit.enabled:
        message = "The service does not start by itself."
        yield Finding("service", "warning", message, f"Run {unit.command('enable')}.")
    if unit.of_user:
        yield from _check_user_unit(config_file)
    elif (own := units.user_unit()) and own.enabled:
        message = f"Your own service is enabled beside {unit.name}; only one can serve a config."
        yield Finding("service", "warning", message, "Run `junkd service uninstall`.")


def _check_user_unit(config_file: Path) -> Iterator[Finding]:
    file = user_service.unit_file(user_service.manager_environment() or {})
    wanted = user_service.render_unit(user_service.daemon_command(config_file))
    if user_service.is_ours(file) and file.read_bytes() != wanted.encode():
        message = f"{file} was written for another junkd, version, config or state directory."
        yield Finding("service", "warning", message, "Run `junkd service install` again.")
    if not user_service.reads_config_alike(config_file):
        message = f"A path in {config_file} uses a variable that the service does not share."
        yield Finding("service", "problem", message, "Write that path out, or start it with ~.")
    if not user_service.lingers():
        message = "The service runs only while you are logged in."
        yield Finding("service", "warning", message, "Run `loginctl enable-linger`.")
