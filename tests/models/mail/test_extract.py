import base64
import subprocess
import sys

import pytest

from junkd.models.filter import Mail
from junkd.models.mail.extract import Extract, Link, Part
from junkd.models.mail.fields import Field, fields
from junkd.models.mail.reading.message import extract
from tests.models.mail.composing import attached, multipart, text_part
from tests.models.mail.hostile import HOSTILE
from tests.models.synthetic_mail import compose


def test_sender_and_subject_are_decoded():
    message = extract(
        compose(subject="=?utf-8?q?Gr=C3=BC=C3=9Fe?=\n aus Wien", sender="Ann <ANN@Example.org>")
    )
    assert (message.sender, message.sender_name) == ("ann@example.org", "Ann")
    assert message.subject == "Grüße aus Wien"


@pytest.mark.parametrize(
    ("declared", "codec", "text"),
    [
        ("iso-8859-1", "latin-1", "déjà vu"),
        ("windows-874", "cp874", "สวัสดี"),
        ("ks_c_5601-1987", "cp949", "안녕 똠"),
        ("gb2312", "gbk", "你好 喆"),
        ("iso-2022-jp", "iso-2022-jp", "こんにちは"),
        ("us-ascii", "utf-8", "déjà vu"),
        ("koi8-r", "koi8-r", "привет"),
        ("iso-8859-8-i", "iso-8859-8", "שלום"),
        ("unicode-1-1-utf-7", "utf-7", "plain words"),
        ("unknown-8bit", "utf-8", "déjà vu"),
        ("utf-16", "utf-16", "déjà vu"),
        ("punycode", "ascii", "plain words"),
    ],
)
def test_charsets(declared, codec, text):
    head = f"Content-Type: text/plain; charset={declared}\n\n"
    assert extract(head.encode() + text.encode(codec)).text == text


def test_a_page_cannot_garble_itself_by_naming_a_charset():
    raw = b"Content-Type: text/html\n\n<meta charset=unicode><p>the pitch"
    assert extract(raw).shown_text == "the pitch"


def test_a_footer_after_base64_costs_no_text():
    body = base64.b64encode(b"the pitch itself") + b"\n\n-- \nTo leave the list, write to us."
    broken = b"Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\n" + body
    message = extract(multipart(broken, b"\nthe other part"))
    assert "the pitch itself" in message.text
    assert "the other part" in message.text
    assert "undecodable-part" in message.defects


@pytest.mark.parametrize(
    "body",
    [
        b"SGku\nIHRoZSBwaXRjaA",
        b"SGkuIA==\ndGhlIHBpdGNo",
        b"SGkuIA==dGhlIA==\n\ncGl0Y2g",
        b"SG!kuIH*RoZSBwaXRjaA==",
    ],
)
def test_all_blocks_of_base64_are_read(body):
    assert extract(b"Content-Transfer-Encoding: BASE64 \n\n" + body).text == "Hi. the pitch"


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b"\r\r\n"])
def test_line_ends_change_nothing(line_end):
    raw = multipart(text_part("one\ntwo"), attached(b"<p>three</p>", "a.html"))
    assert extract(raw.replace(b"\n", line_end)) == extract(raw)
    assert extract(raw).shown_text == "one\ntwo\nthree"


def test_flowed_text_is_joined_within_a_word():
    raw = b"Content-Type: text/plain; format=flowed; DelSp=Yes\n\ncheap  \npi \nlls\ntoday"
    assert extract(raw).text == "cheap pills\ntoday"


def test_a_file_of_cr_line_ends_may_end_in_a_line_feed():
    assert extract(compose().replace(b"\n", b"\r") + b"\n") == extract(compose())


DECOY = (
    "Thanks for the notes from our meeting. I tried your patch on my laptop and the build works "
    "again, so I will update that wiki page on Thursday. https://decoy.example/"
)
PITCH = text_part("<p>Cheap pills</p>", "html")
PICTURE = attached(b"GIF89a", "a.gif", "image/gif")


@pytest.mark.parametrize(
    "raw",
    [
        multipart(text_part(DECOY), PITCH, kind="alternative"),
        multipart(PITCH, text_part(DECOY), kind="alternative"),
        multipart(text_part(DECOY), text_part(DECOY, "html"), PITCH, kind="alternative"),
        multipart(text_part(DECOY), multipart(PITCH, PICTURE, kind="related"), kind="alternative"),
        multipart(multipart(text_part(DECOY), PITCH, kind="alternative"), PICTURE),
        multipart(PITCH, text_part(DECOY), kind="related"),
    ],
)
def test_the_part_that_is_not_shown_counts_only_for_disagreeing(raw):
    message = extract(raw)
    assert (message.shown_text, message.urls) == ("Cheap pills", [])
    assert "decoy" not in " ".join(fields(message))
    assert "decoy_alternative" in Mail(message).signals


def test_a_decoy_adds_no_signal_but_its_own():
    decoyed = multipart(text_part(DECOY), PITCH, kind="alternative")
    with_decoy, without = (
        Mail(extract(raw)).fields[Field.SIGNALS].split() for raw in (decoyed, PITCH)
    )
    assert set(with_decoy) ^ set(without) == {"decoy_alternative"}


@pytest.mark.parametrize("plain", [DECOY, "Your mail client cannot show this message."])
def test_honest_alternatives_do_not_disagree(plain):
    raw = multipart(text_part(plain), text_part(f"<p>{DECOY}", "html"), kind="alternative")
    assert "decoy_alternative" not in Mail(extract(raw)).signals


def test_a_plain_body_is_read_beside_an_html_footer():
    raw = multipart(text_part("the body"), text_part("<p>a footer that the list added", "html"))
    assert "the body" in fields(extract(raw))[Field.TEXT]


def test_the_plain_alternative_is_shown_if_the_other_is_empty():
    raw = multipart(text_part("the body"), text_part(" ", "html"), kind="alternative")
    assert extract(raw).shown_text == "the body"


@pytest.mark.parametrize(
    "content_type",
    ["text/enriched", "nonsense", "multipart/mixed; boundary=absent", "text/html charset=x"],
)
def test_a_body_of_an_odd_type_is_read(content_type):
    assert extract(f"Content-Type: {content_type}\n\nthe body".encode()).shown_text == "the body"


def test_reading_plain_mail_loads_no_heavy_library():
    script = (
        "import sys; from junkd.models.mail.reading.message import extract;"
        "extract(b'A: b\\n\\nc');"
        "print({'numpy', 'pypdf', 'disarm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_reason_for_a_bounce_is_read():
    raw = (
        b'Content-Type: multipart/report; boundary="b"\n\n'
        b"--b\nContent-Type: message/delivery-status\n\nThe mailbox is full.\n--b--\n"
    )
    assert extract(raw).text == "The mailbox is full."


def test_attachments_are_described_and_not_kept():
    attached = b'Content-Type: application/zip; name="bill.zip"\n\nSECRET'
    message = extract(multipart(b"\nsee this", attached))
    assert message.parts[-1] == Part("application/zip", "bill.zip", 6)
    assert "SECRET" not in repr(message)


@pytest.mark.parametrize(
    "raw", [b"just some words", b"Subject: hi\njust some words", b"\nNote: just some words"]
)
def test_text_without_a_proper_head_is_kept(raw):
    assert "just some words" in extract(raw).text


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_mail_is_read_as_far_as_it_fits(name):
    make, limit = HOSTILE[name]
    message = extract(make())
    assert message.subject == "still read"
    assert limit in message.limits_exceeded if limit else not message.limits_exceeded
    assert len(message.to_bytes()) < 100_000


def test_a_download_that_was_cut_short_counts_as_too_large():
    assert extract(compose(), truncated=True).limits_exceeded == ("size",)


def test_the_stored_form_of_version_1_stays_readable():
    stored = bytes.fromhex(
        "01789c6b5d9e919a98925a543c71d212b7a2fcdcd5890e497aa91589b90539a9cb8a53f38052c8424b4a522b"
        "4a1665642ecdc9cccb06ead998515252506ca5af0f57b130696941625149f1c4c9ab406af50b721233f31630"
        "010055ad2d22"
    )
    assert Extract.from_bytes(stored) == Extract(
        headers=(("From", "a@b.example"),),
        sender="a@b.example",
        text="hi",
        links=(Link("https://b.example", "b"),),
        parts=(Part("text/plain", "", 2),),
    )


@pytest.mark.parametrize(("kind", "shown"), [("alternative", "seen"), ("mixed", "seen\nplain")])
def test_version_1_kept_the_plain_alternative_among_the_text(kind, shown):
    parts = (Part(f"multipart/{kind}", "", 0),)
    stored = Extract(text="plain", html="<p>seen", html_text="seen", parts=parts).to_bytes()
    assert Extract.from_bytes(b"\1" + stored[1:]).shown_text == shown


@pytest.mark.parametrize("data", [b"", b"\x09abc", b"\x01not zlib"])
def test_a_damaged_stored_form_is_refused(data):
    with pytest.raises(ValueError, match="extract"):
        Extract.from_bytes(data)
