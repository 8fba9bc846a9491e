"""Reads the attachments that can carry a pitch. Each library is loaded when it is first needed."""

import io
import logging
import re
from enum import Enum, auto

from junkd.models.mail.extract import Link
from junkd.models.mail.reading import limits
from junkd.models.mail.reading.charsets import decode
from junkd.models.mail.reading.html import Page
from junkd.models.mail.reading.limits import ReadingBudget

# Their warnings about a damaged file would reach the terminal, and may quote it.
for _library in ("pypdf", "tnefparse"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


class Format(Enum):
    """The kinds of attachment that are opened."""

    PDF = auto()
    TNEF = auto()
    CALENDAR = auto()
    PAGE = auto()
    MESSAGE = auto()
    TEXT = auto()


_BY_TYPE = {
    **dict.fromkeys(["text/html", "application/xhtml+xml", "image/svg+xml"], Format.PAGE),
    **dict.fromkeys(["message/rfc822", "message/global"], Format.MESSAGE),
    "text/plain": Format.TEXT,
}
_BY_ENDING = {
    **dict.fromkeys(["htm", "html", "shtm", "shtml", "xht", "xhtml", "hta", "svg"], Format.PAGE),
    **dict.fromkeys(["eml", "mht", "mhtml"], Format.MESSAGE),
    "txt": Format.TEXT,
}
_BY_BEGINNING = {
    Format.CALENDAR: re.compile(r"\s*+begin:vcalendar", re.IGNORECASE),
    Format.PAGE: re.compile(
        r"\s*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+"
        r"<(?:!doctype\s++)?(?:html|svg|head|body|script|meta|div|table|form|iframe|p|a|h1)[\s>]",
        re.IGNORECASE | re.DOTALL,
    ),
    Format.MESSAGE: re.compile(r"(?:received|return-path|from|subject|mime-version):", re.I),
}
_SNIFFED_BYTES = 1024
_CALENDAR_TEXTS = ("SUMMARY", "DESCRIPTION", "LOCATION", "COMMENT")
_CALENDAR_LINKS = ("URL", "ATTACH")


def named_format(filename: str) -> Format | None:
    return _BY_ENDING.get(filename.lower().rstrip(". ").rpartition(".")[2])


def format_of(content: bytes, content_type: str, filename: str) -> Format | None:
    """Senders mislabel on purpose, and a file opens by its name, so the type counts last."""
    beginning = content[:_SNIFFED_BYTES]
    if beginning.startswith(b"\x78\x9f\x3e\x22"):
        return Format.TNEF
    labelled = named_format(filename) or _BY_TYPE.get(content_type)
    if labelled in (Format.PAGE, Format.MESSAGE) and not beginning.startswith(b"%PDF-"):
        return labelled
    if b"%PDF-" in beginning:
        return Format.PDF
    if content_type == "text/rfc822-headers":
        return None
    text = decode(beginning, "").removeprefix("\xef\xbb\xbf")
    return next((kind for kind, start in _BY_BEGINNING.items() if start.match(text)), labelled)


def read_calendar(source: str, budget: ReadingBudget) -> Page:
    """The title, description, place and links. Dates and time zones are never worked out."""
    from icalendar.parser import Contentlines

    budget.allows(limits.MAX_CALENDAR_CHARS - len(source), "attachments")
    texts, links = [], []
    source = re.sub(r"\r\n?", "\n", source[: limits.MAX_CALENDAR_CHARS])
    for line in Contentlines.from_ical(source):  # type: ignore[no-untyped-call]
        if not line.upper().startswith(_CALENDAR_TEXTS + _CALENDAR_LINKS):
            continue
        try:
            name, _, value = line.parts()
        except ValueError:
            budget.defects.add("unreadable-attachment")
            continue
        if name.upper() in _CALENDAR_TEXTS:
            texts.append(value)
        elif "://" in value:
            links.append(Link(value[: limits.KEPT_NAME_CHARS], ""))
    return Page("\n".join(dict.fromkeys(texts)), links=links)


class _PageTooLongError(BaseException):
    """Stops pypdf, which would catch an `Exception` inside a form and go on."""


def read_pdf(content: bytes, budget: ReadingBudget) -> Page:
    """The text and links of the first page."""
    import pypdf

    if b"startxref" not in content[-_SNIFFED_BYTES:]:
        # Viewers rebuild a missing index. pypdf rebuilds only one that is said to be there.
        content += b"\nstartxref\n0\n%%EOF"
    texts: list[str] = []

    def count_operation(*_: object) -> None:
        budget.pdf_operations -= 1
        if budget.pdf_operations < 0:
            raise _PageTooLongError

    with pypdf.apply_configuration(
        zlib_maximum_output_length=limits.MAX_PDF_STREAM_BYTES,
        lzw_maximum_output_length=limits.MAX_PDF_STREAM_BYTES,
        run_length_maximum_output_length=limits.MAX_PDF_STREAM_BYTES,
        array_based_stream_maximum_output_length=limits.MAX_PDF_STREAM_BYTES,
        stream_parsing_work_maximum_count=10 * limits.MAX_PDF_OPERATIONS,
        jbig2dec_binary=None,  # It would be run on the sender's data.
    ):
        page = pypdf.PdfReader(io.BytesIO(content)).pages[0]
        try:
            count_operation()
            page.extract_text(
                visitor_operand_before=count_operation,
                visitor_text=lambda text, *_: texts.append(text),
            )
        except (_PageTooLongError, pypdf.errors.LimitReachedError):
            budget.pdf_operations = 0
            budget.exceeded.add("attachments")
        notes = [note.get_object() for note in (page.annotations or [])[: limits.KEPT_LINKS]]
        actions = [note["/A"] for note in notes if isinstance(note, dict) and "/A" in note]
        urls = [_storable(str(action["/URI"])) for action in actions if "/URI" in action]
    links = [Link(url[: limits.KEPT_NAME_CHARS], "") for url in urls]
    return Page(_storable("".join(texts)), links=links)


def unpack_tnef(content: bytes, budget: ReadingBudget) -> list[tuple[str, bytes]]:
    """The body and the attachments in Outlook's winmail.dat, each as a file name and content."""
    from compressed_rtf import decompress
    from striprtf.striprtf import rtf_to_text
    from tnefparse import TNEF

    packed = TNEF(content, do_checksum=False)
    body = packed.htmlbody or packed.body or ""
    # The library's `rtfbody` would decompress it whatever its size.
    rtf = packed._rtfbody or b""
    if rtf and not body and budget.allows(limits.MAX_RTF_BYTES - len(rtf), "attachments"):
        body = rtf_to_text(decompress(rtf + b"\0").decode("latin-1"), errors="replace")
    if isinstance(body, bytes):
        body = decode(body, packed.codepage or "")
    name = "body.html" if packed.htmlbody else "body.txt"
    files = [(str(file.long_filename()), file.data) for file in packed.attachments]
    return [(name, _storable(body).rstrip("\0").encode()), *files]


def _storable(text: str) -> str:
    """Fonts and RTF escapes can spell half a character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
