"""Goes through the parts of a message as a mail client does, and makes its extract."""

import re
from collections.abc import Iterable, Iterator

from junkd.models.mail.extract import MAX_MESSAGE_BYTES, URL, Extract, Link, Part
from junkd.models.mail.reading import attachments, limits
from junkd.models.mail.reading.armour import without_armour
from junkd.models.mail.reading.attachments import Format
from junkd.models.mail.reading.charsets import decode
from junkd.models.mail.reading.header_values import authors, header_text, raw_text, sender
from junkd.models.mail.reading.html import Page, read_html
from junkd.models.mail.reading.limits import ReadingBudget
from junkd.models.mail.reading.mime import MimePart, parse

# A bounce should give its reason in the text, but some give it only in the status.
_PLAIN = ("text/plain", "message/delivery-status")
# Any other type of text that has no file name is shown as plain text.
_NOT_PROSE = ("calendar", "css", "headers", "html", "vcard", "xml")
_QUOTED_ID = re.compile(r"\n[> ]{0,8}message-id:\s{0,20}(<[^<>\s]{1,250}>)", re.IGNORECASE)
_QUOTED_BYTES, _MOST_QUOTED_IDS = 32_000, 3


def extract(raw: bytes, *, truncated: bool = False, open_attachments: bool = True) -> Extract:
    budget = ReadingBudget() if open_attachments else ReadingBudget(attachments=0)
    if truncated or len(raw) > MAX_MESSAGE_BYTES:
        budget.exceeded.add("size")
    return _Reading(raw[:MAX_MESSAGE_BYTES], budget).extract()


class _Reading:
    """One message, sorted into what is shown, passed over and attached."""

    def __init__(self, raw: bytes, budget: ReadingBudget) -> None:
        self._budget = budget
        self._parts = parse(raw, budget)
        # Raw bytes in a header are in the charset of the body.
        charsets = (part.declared_charset for part in self._parts)
        self._charset = next(
            (name for name in charsets if name.lower() not in ("", "us-ascii")), ""
        )
        self._plain: list[str] = []
        self._alternatives: list[str] = []
        self._html: list[str] = []
        self._files: list[tuple[str, MimePart]] = []
        self._described_within: list[Part] = []
        self._show(self._parts[0])

    def extract(self) -> Extract:
        root, budget = self._parts[0], self._budget
        body = [read_html(source, budget) for source in self._html]
        attached = [
            page
            for filename, part in self._files
            if not attachments.is_picture(part.kind, filename)
            for page in self._open(part.content(), part.kind, filename, part.declared_charset)
        ]
        pages = body + attached
        links = [link for page in pages for link in page.links]
        attached_text = _joined(page.text for page in attached)
        known = {link.url for link in links}
        urls = (url[: limits.KEPT_NAME_CHARS] for url in URL.findall(attached_text))
        links += [Link(url, "") for url in dict.fromkeys(urls) if url not in known]
        name, address = sender(self._header(root.get("from", "")))
        address = address[-limits.KEPT_NAME_CHARS :]  # the end says whose domain it is
        froms = [self._header(value) for key, value in root.fields if key.lower() == "from"]
        parts = [*map(self._described, self._parts), *self._described_within]
        return Extract(
            headers=tuple(
                (key[: limits.KEPT_NAME_CHARS], self._header(value[: limits.KEPT_HEADER_CHARS]))
                for key, value in root.fields
            ),
            sender=address,
            other_senders=tuple(other for other in authors(froms) if other != address),
            sender_name=name[: limits.KEPT_NAME_CHARS],
            subject=header_text(self._header(root.get("subject", "")))[: limits.KEPT_HEADER_CHARS],
            text=_joined(self._plain),
            html="\n".join(self._html)[: limits.KEPT_HTML_CHARS],
            html_text=_joined(page.text for page in body),
            hidden_text=_joined(page.hidden_text for page in pages),
            links=tuple(links[: limits.KEPT_LINKS]),
            images=tuple([image for page in pages for image in page.images][: limits.KEPT_LINKS]),
            parts=tuple(parts[: limits.MAX_PARTS]),
            defects=tuple(sorted(budget.defects)),
            limits_exceeded=tuple(sorted(budget.exceeded)),
            alternative_text=_joined(self._alternatives),
            attached_text=attached_text,
            quoted_ids=self._quoted_ids(),
        )

    def _quoted_ids(self) -> tuple[str, ...]:
        """A bounce attaches the message or its headers, or has them in its text."""
        attached = (
            part.content()[:_QUOTED_BYTES].decode("latin-1")
            for _, part in self._files
            if part.kind.startswith(("message/", "text/rfc822"))
        )
        return tuple(
            _QUOTED_ID.findall("\n".join(["", *attached, *self._plain]))[:_MOST_QUOTED_IDS]
        )

    def _show(self, part: MimePart, *, passed_over: bool = False) -> None:
        if not part.children:
            self._show_leaf(part, passed_over)
            return
        only = _only_child_shown(part)
        for child in part.children:
            self._show(child, passed_over=passed_over or (only is not None and child is not only))

    def _show_leaf(self, part: MimePart, passed_over: bool) -> None:
        if part.kind.startswith("multipart/"):
            # With no part to be found, a mail client shows the body as it is.
            self._budget.defects.add("no-parts")
            self._plain.append(self._text(part))
        elif not _is_inline(part):
            if not (passed_over and part.kind.endswith("-html")):  # For a watch, or AMP.
                self._files.append((self._filename(part), part))
        elif part.kind != "text/html":
            (self._alternatives if passed_over else self._plain).append(self._text(part))
        elif not passed_over:
            self._html.append(decode(part.content(), part.declared_charset).replace("\r", ""))

    def _open(self, content: bytes, kind: str, filename: str, charset: str = "") -> Iterator[Page]:
        budget = self._budget
        found = attachments.format_of(content, kind, filename)
        if found is None:
            return
        budget.attachments -= 1
        if not budget.allows(budget.attachments, "attachments"):
            return
        if found is Format.PAGE:
            yield read_html(decode(content, charset), budget)
        elif found is Format.TEXT:
            yield Page(without_armour(decode(content, charset)))
        elif found is Format.CALENDAR:
            yield attachments.read_calendar(decode(content, charset), budget)
        elif found is Format.MESSAGE:
            inner = _Reading(content, budget).extract()
            self._described_within += inner.parts
            text = _joined([inner.subject, inner.html_text, inner.text, inner.attached_text])
            yield Page(text, inner.hidden_text, list(inner.links), list(inner.images))
        else:
            yield from self._open_binary(content, found)

    def _open_binary(self, content: bytes, found: Format) -> list[Page]:
        try:
            if found is Format.PDF:
                return [attachments.read_pdf(content, self._budget)]
            files = attachments.unpack_tnef(content)
        except Exception:  # On a damaged file pypdf raises errors of every type.
            self._budget.defects.add("unreadable-attachment")
            return []
        return [page for name, data in files for page in self._open(data, "", name)]

    def _text(self, part: MimePart) -> str:
        text = decode(part.content(), part.declared_charset).replace("\r", "")
        if " \n" in text and part.get_param("delsp", "").lower() == "yes":
            text = text.replace(" \n", "")  # Flowed text may break a line within a word (RFC 3676).
        return without_armour(text)

    def _header(self, value: str) -> str:
        return raw_text(value, self._charset)

    def _filename(self, part: MimePart) -> str:
        return header_text(self._header(part.filename))

    def _described(self, part: MimePart) -> Part:
        most = limits.KEPT_NAME_CHARS
        return Part(part.kind[:most], self._filename(part)[:most], len(part.source))


def _is_inline(part: MimePart) -> bool:
    """Whether a mail client shows this part as text, without the reader opening it."""
    if part.get_content_disposition() == "attachment":
        return False
    if part.kind in _PLAIN:
        return attachments.named_format(part.filename) in (None, Format.TEXT)
    is_prose = part.kind.startswith("text/") and not part.kind.endswith(_NOT_PROSE)
    return part.kind == "text/html" or (is_prose and not part.filename)


def _only_child_shown(part: MimePart) -> MimePart | None:
    """The child whose text is shown in place of the others', if they are not all shown."""
    if part.kind == "multipart/alternative":
        return max(reversed(part.children), key=_richness)
    if part.kind == "multipart/related":
        start = part.get_param("start", "")
        named = [child for child in part.children if start and start in child.get("content-id", "")]
        return max(named or part.children, key=_richness)
    return None


def _richness(part: MimePart) -> int:
    """Of several forms of one text, a mail client shows HTML, else plain text."""
    if part.children:
        return max(map(_richness, part.children))
    if not _is_inline(part) or not part.source.strip():
        return 0
    return 2 if part.kind == "text/html" else 1


def _joined(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, texts)).strip()[: limits.KEPT_TEXT_CHARS]
