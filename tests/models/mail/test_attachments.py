import pytest

from junkd.models.mail.reading.message import extract
from tests.models.mail.composing import attached, calendar, multipart, pdf, text_part, tnef
from tests.models.synthetic_mail import compose

URL = "https://shop.example/x"
PAGE = f'<html><a href="{URL}">Cheap pills</a><p hidden>padding'.encode()
SVG = f"""<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"><script>run()</script>
<a xlink:href="{URL}"><text>Cheap</text><text><![CDATA[pills]]></text></a></svg>""".encode()
MESSAGE = compose(f'<a href="{URL}">pills</a>', "Cheap", kind="html")


def opened(part):
    return extract(multipart(text_part("See attached."), part))


@pytest.mark.parametrize(
    "part",
    [
        attached(PAGE, "a.html", "text/html"),
        attached(PAGE, "a.SHTML", "image/png"),
        attached(PAGE, "a.pdf", "application/pdf"),
        attached(b"\xef\xbb\xbf" + PAGE, ""),
        attached(PAGE.decode().encode("utf-16"), "a"),
        b'Content-Type: text/plain; name="a.htm"\n\n' + PAGE,
        attached(SVG, "a.svg", "image/svg+xml"),
        attached(SVG, "a"),
        attached(pdf("Cheap pills", "second page", link=URL), "a.pdf", "application/pdf"),
        attached(pdf("Cheap pills", link=URL, indexed=False), "a"),
        attached(MESSAGE, "a.eml"),
        attached(MESSAGE.replace(b"\n", b"\r"), "a"),
        attached(MESSAGE, "", "message/rfc822"),
        b"Content-Type: message/rfc822\n\n" + MESSAGE,
        attached(multipart(attached(PAGE, "b.html")), "a.eml"),
        attached(tnef(html=PAGE), "winmail.dat", "application/ms-tnef"),
        attached(tnef(file=(b"a.pdf", pdf("Cheap pills", link=URL))), "winmail.dat"),
    ],
    ids=range(17),
)
def test_the_pitch_and_its_link_are_read(part):
    message = opened(part)
    assert message.shown_text.split() == ["See", "attached.", "Cheap", "pills"]
    assert message.urls == [URL]
    assert not message.defects


@pytest.mark.parametrize(
    "part",
    [
        attached("<p>Дешёвые часы".encode("koi8-r"), "a.html", "text/html; charset=koi8-r"),
        attached(
            calendar("Дешёвые часы").decode().encode("cp1251"), "a", "text/calendar; charset=cp1251"
        ),
        attached(tnef("Дешёвые часы".encode("cp1251"), code_page=1251), "winmail.dat"),
        attached(tnef(html="<p>Дешёвые часы".encode()), "winmail.dat"),
        attached("Дешёвые часы".encode(), "a.txt"),
    ],
    ids=["html", "calendar", "tnef", "tnef-html", "text"],
)
def test_an_attachment_is_read_in_its_own_charset(part):
    assert opened(part).attached_text == "Дешёвые часы"


def test_an_invitation_is_read_even_as_an_alternative():
    invitation = calendar("Your pri\r\n ze", f"Pills, cheap\n{URL}").decode()
    raw = multipart(text_part("Invited"), text_part(invitation, "calendar"), kind="alternative")
    message = extract(raw)
    assert message.shown_text == f"Invited\nYour prize\nPills, cheap\n{URL}"
    assert message.urls == [URL]


def test_a_page_that_only_forwards_has_a_link():
    page = f'<meta http-equiv="Refresh" content="0; URL={URL}">'.encode()
    assert opened(attached(page, "a.html")).urls == [URL]


@pytest.mark.parametrize("content", [b"%PDF-1.4 nothing more", tnef(b"text")[:6] + b"\2" * 40])
def test_a_damaged_attachment_costs_nothing_else(content, capfd):
    message = extract(multipart(attached(content, "a"), attached(PAGE, "b.html")))
    assert (message.shown_text, message.defects) == ("Cheap pills", ("unreadable-attachment",))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("body_chars", "counted"), [(0, 2_000), (100, 1_000), (500, 150)])
def test_the_more_the_body_says_the_less_an_attachment_counts(body_chars, counted):
    raw = multipart(text_part("b" * body_chars), attached(b"a" * 9_000, "notes.txt"))
    assert extract(raw).shown_text.count("a") == counted


def test_pictures_do_not_use_up_the_attachments_that_are_opened():
    pictures = [attached(b"GIF89a", "a.gif", "image/gif")] * 30
    assert extract(multipart(*pictures, attached(PAGE, "a.html"))).shown_text == "Cheap pills"
