"""Reads the attachments that can carry a pitch."""

import io
import logging
import re
import struct
from enum import Enum, auto

from junkd.models.mail.extract import Link
from junkd.models.mail.reading import limits
from junkd.models.mail.reading.charsets import decode
from junkd.models.mail.reading.html import Page
from junkd.models.mail.reading.limits import ReadingBudget

# Its warnings about a damaged file would reach the terminal, and may quote it.
logging.getLogger("pypdf").setLevel(logging.CRITICAL + 1)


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
_PICTURE_TYPES = ("image/jpeg", "image/png", "image/gif")
_PICTURE_ENDINGS = (".jpg", ".jpeg", ".png", ".gif")
_SNIFFED_BYTES = 1024
# A line of an invitation is a name, its parameters, a colon and the value (RFC 5545, section 3.1).
_CALENDAR_TEXT = re.compile(
    r"^(?:SUMMARY|DESCRIPTION|LOCATION|COMMENT|(?:URL|ATTACH)(?=.*://))"
    r'(?:;(?:"[^"\n]*+"|[^":\n])*+)?:(.*)',
    re.IGNORECASE | re.MULTILINE,
)
# Lines and curves, one to a line. A logo has thousands, and pypdf takes its time over each.
_PDF_PATHS = re.compile(rb"\n[-\d. ]++(?:[mlcvy]|re) ?\r?(?=\n)")
_TNEF_HEAD_BYTES = 6
_TNEF_ATTRIBUTE = struct.Struct("<BII")
_TNEF_CODE_PAGE, _TNEF_TEXT, _TNEF_PROPERTIES, _TNEF_FILE = 0x69007, 0x2800C, 0x69003, 0x6800F
# The property that holds an HTML body: its type, its name, a count of one, and its length.
_TNEF_HTML = re.compile(rb"(?:\x02\x01|\x1e\x00)\x13\x10\x01\0\0\0(....)", re.DOTALL)


def named_format(filename: str) -> Format | None:
    return _BY_ENDING.get(filename.lower().rstrip(". ").rpartition(".")[2])


def is_picture(content_type: str, filename: str) -> bool:
    """What both type and name call a picture opens as one, so it need not even be decoded."""
    return content_type in _PICTURE_TYPES and (
        not filename or filename.lower().endswith(_PICTURE_ENDINGS)
    )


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
    text = decode(beginning, "")
    return next((kind for kind, start in _BY_BEGINNING.items() if start.match(text)), labelled)


def read_calendar(source: str, budget: ReadingBudget) -> Page:
    """The title, description, place and links. Dates and time zones are never worked out."""
    budget.allows(limits.MAX_CALENDAR_CHARS - len(source), "attachments")
    unfolded = re.sub(r"\n[ \t]", "", re.sub(r"\r\n?", "\n", source[: limits.MAX_CALENDAR_CHARS]))
    texts = dict.fromkeys(_CALENDAR_TEXT.findall(unfolded))
    return Page(
        re.sub(r"\\(.)", lambda code: "\n" if code[1] in "nN" else code[1], "\n".join(texts))
    )


class _PageTooLongError(BaseException):
    """Stops pypdf, which would catch an `Exception` inside a form and go on."""


def read_pdf(content: bytes, budget: ReadingBudget) -> Page:
    """The text and links of the first page."""
    import pypdf  # It takes 0.1 s to load, and the parser starts anew after each quiet spell.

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
            if (contents := page.get_contents()) is not None:
                page[pypdf.generic.NameObject("/Contents")] = lean = (
                    pypdf.generic.DecodedStreamObject()
                )
                lean.set_data(_PDF_PATHS.sub(b"", contents.get_data()))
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


def unpack_tnef(content: bytes) -> list[tuple[str, bytes]]:
    """The body and the attachments in Outlook's winmail.dat, each as a file name and content.

    The file is a run of attributes, each with a level, a name, a length and a checksum (MS-OXTNEF).
    A body in RTF is passed over: Outlook sends the same text beside it as a plain part.
    """
    body, files, charset, at = [], [], "", _TNEF_HEAD_BYTES
    while at + _TNEF_ATTRIBUTE.size <= len(content):
        _, name, length = _TNEF_ATTRIBUTE.unpack_from(content, at)
        at += _TNEF_ATTRIBUTE.size
        (data,) = struct.unpack_from(f"{length}s", content, at)
        at += length + 2
        if name == _TNEF_CODE_PAGE:
            charset = f"cp{int.from_bytes(data[:4], 'little')}"
        elif name == _TNEF_TEXT:
            body = [("body.txt", decode(data, charset).rstrip("\0").encode())]
        elif name == _TNEF_PROPERTIES and (html := _TNEF_HTML.search(data)):
            body = [("body.html", data[html.end() :][: int.from_bytes(html[1], "little")])]
        elif name == _TNEF_FILE:
            files.append(("", data))
    return body + files


def _storable(text: str) -> str:
    """A font can spell half a character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
