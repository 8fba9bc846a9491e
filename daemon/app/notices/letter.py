"""A notice as plain text, as HTML, and as a mail message."""

import email.utils
import re
import socket
import textwrap
from dataclasses import dataclass
from html import escape

from junkd.daemon.base.text import printable
from junkd.daemon.engine import seal

BREAK = "\u200b"
"""A space of no width. A mail client makes no link of an address that has one inside."""

_LINK_PARTS = re.compile(r"(?<=\S)(?=[.。．｡@:]\S)|(?<=[.。．｡@:])(?=\S)")
_PHONE_NUMBER = re.compile(r"\d(?:[ ().-]{0,3}\d){6,}")

# No colours but a grey rule, so that the client's own light or dark ones apply.
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="format-detection" content="telephone=no, date=no, address=no, email=no">
<title>{title}</title></head>
<body style="margin:0">
<div style="max-width:36em;margin:auto;padding:4px 16px;font:16px/1.45 system-ui,sans-serif;\
overflow-wrap:anywhere;word-break:break-word">
{content}
</div></body></html>
"""
_RULED = "margin:0;padding:12px 0;border-top:1px solid #888;overflow:hidden"
_SMALL = "font-size:14px;opacity:.8"


def inert(text: str, limit: int) -> str:
    """Text from a message, on one line, with nothing left that a client would make a link of."""
    line = " ".join(printable(text, limit).split())
    return _LINK_PARTS.sub(BREAK, _PHONE_NUMBER.sub(lambda found: BREAK.join(found[0]), line))


@dataclass(frozen=True)
class Item:
    """A message that the digest lists."""

    subject: str
    sender: str
    when_and_where: str
    reason: str


@dataclass(frozen=True)
class Passage:
    """A heading with its paragraphs, and then its messages."""

    heading: str
    paragraphs: tuple[str, ...] = ()
    items: tuple[Item, ...] = ()


@dataclass(frozen=True)
class Letter:
    """What a notice says. Whatever came from a message has been through `inert`."""

    subject: str
    passages: tuple[Passage, ...]
    counts: str
    about: str
    """Why the user gets it, and how to turn it off."""

    @property
    def _signature(self) -> str:
        return f"From junkd, your spam filter on {printable(socket.gethostname())}. {self.about}"

    def as_text(self, width: int | None = None) -> str:
        """Without a width the lines are left for the mail client to wrap."""
        blocks = []
        for passage in self.passages:
            blocks += [passage.heading.upper(), *passage.paragraphs]
            blocks += [
                f"* {item.subject}\n  {item.sender}\n  {item.when_and_where}\n  {item.reason}"
                for item in passage.items
            ]
        text = "\n\n".join(filter(None, [*blocks, self.counts, self._signature]))
        if width is not None:
            text = "\n".join(_wrap(line, width) for line in text.replace(BREAK, "").split("\n"))
        return text + "\n"

    def as_html(self) -> str:
        parts = []
        for passage in self.passages:
            heading = escape(passage.heading)
            parts.append(f'<h2 style="font-size:19px;margin:20px 0 8px">{heading}</h2>')
            parts += [f'<p style="margin:0 0 12px">{_with_code(p)}</p>' for p in passage.paragraphs]
            parts += [
                f'<p style="{_RULED}"><b dir="auto">{escape(item.subject)}</b><br>'
                f"{escape(item.sender)}<br>"
                f'<span style="{_SMALL}">{escape(item.when_and_where)}</span><br>'
                f"{escape(item.reason)}</p>"
                for item in passage.items
            ]
        if self.counts:
            parts.append(f'<p style="{_RULED}">{escape(self.counts)}</p>')
        parts.append(f'<p style="{_RULED};{_SMALL}">{_with_code(self._signature)}</p>')
        return _PAGE.format(title=escape(self.subject), content="\n".join(parts))

    def as_mail(self, token: str, recipient: str | None, now: float) -> bytes:
        # These take 1.4 MiB, which a daemon that sends no notice is spared.
        from email.message import EmailMessage
        from email.policy import SMTP

        message = EmailMessage(SMTP)
        message["From"] = f"junkd <junkd@{seal.DOMAIN}>"
        if recipient and re.fullmatch(
            r"[\w+-]+(\.[\w+-]+)*@[\w-]+(\.[\w-]+)+", recipient, re.ASCII
        ):
            message["To"] = recipient
        message["Subject"] = printable(self.subject, 120)
        message["Date"] = email.utils.formatdate(now, localtime=True)
        message["Message-ID"] = seal.unsealed_id(token)
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(self.as_text(), cte="quoted-printable")
        message.add_alternative(self.as_html(), subtype="html", cte="quoted-printable")
        return seal.seal(message.as_bytes())


def _wrap(line: str, width: int) -> str:
    indent = "  " * line.startswith(("* ", "  "))
    return textwrap.fill(line, width, subsequent_indent=indent, break_on_hyphens=False)


def _with_code(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
