"""Put back what junkd filed. The holder of the state lock does the moving."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from junkd.daemon.app.fetching import fetch_pruned_text
from junkd.daemon.app.mistakes import rank_junk
from junkd.daemon.app.running import CatchUp
from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.engine.model.building import current_model
from junkd.daemon.policy.facts import Copy, Flag, Origin, Purpose
from junkd.daemon.policy.lessons import STRONG, Cause, Label
from junkd.daemon.store.filings import Filing
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store


class Fate(StrEnum):
    """What an undo did with a message. Scripts read these values."""

    PUT_BACK = "put-back"
    UNFLAGGED = "unflagged"
    ALREADY_BACK = "already-back"
    MOVED = "moved"
    """The user has moved it elsewhere."""
    CONFIRMED = "confirmed"
    """The user has said that it is junk."""
    GONE = "gone"
    PENDING = "pending"
    """It is asked for, but the mailbox has not done it yet."""
    NO_ACCOUNT = "no-account"


@dataclass(frozen=True)
class Result:
    """What became of one message."""

    message: StoredMessage
    account: str
    outcome: Fate
    folder: str | None
    """Where it is now."""


@dataclass(frozen=True)
class Undone:
    """What an undo did, and whether it taught that the message is good."""

    results: list[Result]
    rescued: bool


@dataclass(frozen=True)
class Choice:
    """The filings that the user asks to undo."""

    filings: list[Filing]
    single: bool
    """Undoing one message says that it is good. Undoing many says nothing of each."""


Chooser = Callable[[Store], Choice]


def last(store: Store) -> Choice:
    """The last filing; if that was part of a sweep, the sweep."""
    filings = _filed(store)
    if filings and filings[-1].purpose is Purpose.SWEEP:
        return last_sweep(store)
    return Choice([f for f in filings if f.fingerprint == filings[-1].fingerprint], single=True)


def last_sweep(store: Store) -> Choice:
    swept = store.arrivals.last_sweep()
    return Choice([filing for filing in _filed(store) if filing.copy_id in swept], single=False)


def filed_since(start: float) -> Chooser:
    return lambda store: Choice(_filed(store, start), single=False)


def dragged_along(config: Config, catch_up: CatchUp) -> Chooser:
    def choose(store: Store) -> Choice:
        catch_up(config)  # the drag may have been taken back just now
        ranking = rank_junk(config, store, current_model(store, config).filter)
        copies = {each.place.copy_id for each in ranking.suspects if each.dragged_along}
        return Choice([each for each in _filed(store) if each.copy_id in copies], single=False)

    return choose


def by_id(typed_id: str) -> Chooser:
    def choose(store: Store) -> Choice:
        fingerprint = store.messages.resolve(typed_id)
        filings = [filing for filing in _filed(store) if filing.fingerprint == fingerprint]
        if not filings and not any(f.fingerprint == fingerprint for f in _unfinished(store)):
            raise JunkdError(
                f"junkd has not filed {message_id(fingerprint)}, or that is undone already",
                "To correct it, move it in your mail client.",
            )
        return Choice(filings, single=True)

    return choose


def put_back(config: Config, choose: Chooser, catch_up: CatchUp) -> Undone:
    with Store.open(config.state_dir) as store:
        if any(filing.purpose is not Purpose.UNDO for filing in store.filings.unfinished()):
            catch_up(config)  # the last filing may be one of these
        # Chosen before catching up, in which a running daemon files what has arrived meanwhile:
        # "the last" is the one that the user knows of.
        requests = _unfinished(store)
        # Trying again after a failure must not undo one message more.
        retrying = requests and choose in (last, last_sweep)
        choice = Choice([], single=False) if retrying else choose(store)
        if not choice.filings and not requests:
            return Undone([], rescued=False)
        catch_up(config)
        if choice.single and choice.filings:
            fetch_pruned_text(config, store, choice.filings[0].fingerprint)

        with store.transaction(durable=True):
            asked, refused = _request_all(config, store, choice)
        if asked:
            catch_up(config)
        results = [_result(store, each, _progress(store, each)) for each in requests + asked]
        return Undone(results + refused, rescued=choice.single and bool(asked))


def _request_all(config: Config, store: Store, choice: Choice) -> tuple[list[Filing], list[Result]]:
    asked, refused = [], []
    accounts = {account.name for account in config.accounts}
    undoable = {filing.id for filing in _filed(store)}  # another undo may have been faster
    for filing in (filing for filing in choice.filings if filing.id in undoable):
        copy = store.copies.get(filing.copy_id)
        if filing.account not in accounts:
            refused.append(_result(store, filing, Fate.NO_ACCOUNT))
        elif copy is None or copy.gone_at is not None:
            refused.append(_result(store, filing, Fate.GONE))
        elif obstacle := _obstacle(store, filing, copy, single=choice.single):
            refused.append(_result(store, filing, obstacle))
        else:
            asked.append(_request(store, filing, copy))
            _teach(store, filing, single=choice.single)
    return asked, refused


def _filed(store: Store, start: float = 0) -> list[Filing]:
    """Good mail that junkd took out of Junk was not filed, and no undo sends it back there."""
    return [f for f in store.filings.undoable(start) if f.purpose is not Purpose.RETURN]


def still_filed(store: Store, fingerprint: str | None = None, since: float = 0) -> list[Filing]:
    """What an undo would move. Oldest first."""
    return [
        filing
        for filing in _filed(store, since)
        if fingerprint in (None, filing.fingerprint)
        and (copy := store.copies.get(filing.copy_id))
        and copy.gone_at is None
        and not _obstacle(store, filing, copy, single=False)
    ]


def _unfinished(store: Store) -> list[Filing]:
    return [filing for filing in store.filings.unfinished() if filing.purpose is Purpose.UNDO]


def _obstacle(store: Store, filing: Filing, copy: Copy, *, single: bool) -> Fate | None:
    if copy.folder != filing.target:
        return Fate.ALREADY_BACK if copy.folder == filing.source else Fate.MOVED
    if filing.purpose is Purpose.FLAG:
        if Flag.JUNK not in copy.flags:
            return Fate.ALREADY_BACK
    elif not single and copy.origin is Origin.MOVED:
        return Fate.MOVED
    if not single and store.examples.user_said_junk(filing.fingerprint):
        return Fate.CONFIRMED
    return None


def _request(store: Store, filing: Filing, copy: Copy) -> Filing:
    number = store.filings.request(filing.account, copy, Purpose.UNDO, filing.source, time.time())
    request = store.filings.get(number)
    assert request is not None
    return request


def _teach(store: Store, filing: Filing, *, single: bool) -> None:
    fingerprint, now = filing.fingerprint, time.time()
    if single and store.messages.has_extract(fingerprint):
        store.examples.teach(fingerprint, Label(False, STRONG), Cause.UNDO, filing.account, now)
    elif (label := store.examples.label(fingerprint)) and label.junk:
        store.examples.withdraw_weak(fingerprint, Cause.UNDO, filing.account, now)


def _progress(store: Store, request: Filing) -> Fate:
    now = store.filings.get(request.id)
    if now is None:  # it left its folder before its turn came
        copy = store.copies.get(request.copy_id)
        return Fate.MOVED if copy and copy.gone_at is None else Fate.GONE
    if now.state not in ("sent", "done"):
        return Fate.PENDING
    return Fate.UNFLAGGED if request.source == request.target else Fate.PUT_BACK


def _result(store: Store, filing: Filing, outcome: Fate) -> Result:
    copy = store.copies.get(filing.copy_id)
    message = store.messages.get(filing.fingerprint)
    message = message or StoredMessage(filing.fingerprint, "", "", filing.at, False, None)
    folder = copy.folder if copy and copy.gone_at is None else None
    return Result(message, filing.account, outcome, folder)
