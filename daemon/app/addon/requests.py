"""All that the add-on may ask. thunderbird/addon/protocol.d.ts has the answers.

Each request has an `id` and the name of its kind under `ask`. Messages come in base64.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

from junkd.daemon.app.addon.accounts import Offer, Short

PROTOCOL = 1
"""In every reply. Raise it, here and in host.js, when either side could mistake the other."""

_Number = Annotated[int, Meta(ge=0, lt=2**53)]


class _Request(Struct, tag_field="ask", rename="camel", forbid_unknown_fields=True):
    """The reply has the same id."""

    id: _Number


class AskStatus(_Request, tag="status"):
    """junkd's health, and which mail it doubts."""


class AskVerdict(_Request, tag="verdict"):
    """What junkd makes of one message, and why."""

    raw: bytes


class AskReview(_Request, tag="review"):
    """The lists of the review page."""


class Press(_Request, tag="press"):
    """The user's verdict on these messages, and with `for_sender` on their senders too."""

    raws: Annotated[list[bytes], Meta(max_length=500)]
    junk: bool
    for_sender: bool


class Settle(_Request, tag="settle"):
    """The user's verdict on a line of the review page. The daemon does the moving."""

    copy: _Number
    junk: bool


class PutBack(_Request, tag="undo"):
    """Undo junkd's filing of these messages."""

    raws: Annotated[list[bytes], Meta(max_length=500)]


class RemoveRule(_Request, tag="remove-rule"):
    """Take a sender's rule away."""

    sender: Short
    allowed: bool


class Resume(_Request, tag="resume"):
    """Release the brake."""


class TellContacts(_Request, tag="contacts"):
    """Every address in the address books. None are left once the permission is withdrawn."""

    addresses: Annotated[list[Short], Meta(max_length=200_000)]


class TellAccounts(_Request, tag="accounts"):
    """Thunderbird's accounts, each with the headers of a few of its newest messages."""

    accounts: Annotated[list[tuple[Offer, list[bytes]]], Meta(max_length=100)]


class TellChange(_Request, tag="changed"):
    """Something has happened in an account that is switched on."""


class CallResult(_Request, tag="result"):
    """The add-on's answer to the mailbox's call of that id. It gets no reply."""

    result: Any = None
    error: str | None = None


Question = AskStatus | AskVerdict | AskReview
Act = Press | Settle | PutBack | RemoveRule | Resume | TellContacts
Request = Question | Act | TellAccounts | TellChange | CallResult
