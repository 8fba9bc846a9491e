"""The choices that `init` puts to the user, each with its trade-off. Enter takes the usual one."""

import shutil
from typing import Any

import msgspec

from junkd.daemon.app.notices import notifications
from junkd.daemon.app.setup.user_service import as_a_service
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.commands.asking.prompts import ask, choose, confirm, tell, tell_lines

UNSURE_FOLDER = "Unsure"

# Per cent, from the tables in internals/accuracy.md and setup.md. A test keeps them equal.
BOLDNESS = {
    # name: (tolerance, good mail filed, spam missed)
    "Careful": (0.0003, 0.0, 18.1),
    "Balanced": (None, 0.0, 9.5),
    "Bold": (0.005, 0.76, 3.3),
}
DOUBTFUL = (1.4, 80.6)
"""Of good mail, and of the spam that was not filed."""
SURELY_GOOD = (93.0, 0.0)
"""Of good mail, and of spam."""


def ask_all(
    account: Account, settings: dict[str, Any], *, first_account: bool
) -> tuple[Account, dict[str, Any]]:
    """Complete the account and the top-level settings. What an option gave is not asked."""
    if first_account and "tolerance" not in settings:
        settings = settings | _ask_boldness()
    if account.action == "move":
        account = _ask_about_moves(account)
    if first_account and "digest" not in settings:
        settings = settings | _ask_digest()
    if first_account:
        settings = settings | _ask_notifications()
    tell()
    return account, settings


def _ask_about_moves(account: Account) -> Account:
    if account.folders.unsure is None:
        tell_lines(
            f"\nDoubtful mail stays in the inbox, unless it gets a folder, {UNSURE_FOLDER}.\n"
            f"On test mail that took {DOUBTFUL[1]:.0f}% of the missed spam, but also\n"
            f"{_one_in(DOUBTFUL[0])}: you would have to look there."
        )
        if confirm("Give doubtful mail its own folder?", default=False):
            folders = msgspec.structs.replace(account.folders, unsure=UNSURE_FOLDER)
            account = msgspec.structs.replace(account, folders=folders)
    if not account.return_good_mail:
        tell_lines(
            "\nYour provider's own filter may put good mail in Junk. junkd can bring back what it\n"
            f"is sure of. On test mail, that was {SURELY_GOOD[0]:.0f}% of good mail "
            f"and {SURELY_GOOD[1]:g}% of spam."
        )
        if confirm("Bring good mail back from Junk?", default=False):
            account = msgspec.structs.replace(account, return_good_mail=True)
    return account


def _ask_boldness() -> dict[str, Any]:
    options = {
        f"{name + ':':<9} it missed {missed:.0f}% of spam, and filed {_one_in(filed)}": tolerance
        for name, (tolerance, filed, missed) in BOLDNESS.items()
    }
    tell()
    tolerance = choose("How bold should junkd be? On test mail:", options, default=2)
    return {"tolerance": tolerance} if tolerance else {}


def _ask_digest() -> dict[str, Any]:
    tell()
    question = (
        "junkd can put a short note in your inbox: good mail that may be in Junk, and trouble."
    )
    options = {"Weekly, if there is something to say": "weekly", "Daily": "daily", "Never": "off"}
    return {"digest": choose(question, options)}


def _ask_notifications() -> dict[str, Any]:
    """Only a way whose test the user has seen is kept."""
    options = {"Not at all": "", "On my phone, through a push service such as ntfy": "notify_url"}
    if shutil.which("notify-send"):
        options["On this desktop"] = "notify_command"
    tell()
    while key := choose(
        "If junkd can no longer log in, or stops, how should it tell you?", options
    ):
        value = notifications.DESKTOP_COMMAND
        if key == "notify_url":
            value = ask("The address to post to, such as https://ntfy.sh/A-SECRET-NAME", "")
        try:
            _send_test({key: value})
        except JunkdError as error:
            tell(f"{error.cause.rstrip('.')}.")
            continue
        if confirm("A test is on its way. Did it arrive?", default=True):
            return {key: value}
    return {}


def _send_test(keys: dict[str, Any]) -> None:
    """As the service would, which may lack what this shell has."""
    try:
        config = msgspec.convert(keys, Config)
    except msgspec.ValidationError as error:
        raise JunkdError(str(error), "Correct it.") from error
    with as_a_service():
        notifications.send_test(config)


def _one_in(per_cent: float) -> str:
    if not per_cent:
        return "no good message"
    return f"1 good message in {float(f'{100 / per_cent:.1g}'):,.0f}"
