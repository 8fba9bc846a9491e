import base64

import pytest

from junkd.daemon.policy.verdicts import Reason, SenderLists
from junkd.models.mail.reading.message import extract
from tests.models.mail.composing import multipart
from tests.models.synthetic_mail import compose


def word(data, charset):
    return f"=?{charset}?B?{base64.b64encode(data).decode()}?="


@pytest.mark.parametrize(
    ("header", "name", "address"),
    [
        ("Notice: Desk <a@b.example>", "Notice: Desk", "a@b.example"),
        ("Parcels, Inc. <a@b.example>", "Parcels, Inc.", "a@b.example"),
        ("[Shop]; Sale :-( <a@b.example>", "[Shop]; Sale :-(", "a@b.example"),
        ("Магазин: часы, очки <a@b.example>", "Магазин: часы, очки", "a@b.example"),
        ('"Boss <boss@c.example>" <a@b.example>', "Boss <boss@c.example>", "a@b.example"),
        (r'"A \"B\" <boss@c.example>" <a@b.example>', 'A "B" <boss@c.example>', "a@b.example"),
        ("boss@c.example <a@b.example>", "boss@c.example", "a@b.example"),
        ("a@b.example (Boss <boss@c.example>)", "Boss <boss@c.example>", "a@b.example"),
        ("=?utf-8?q?<boss@c.example>?= <a@b.example>", "<boss@c.example>", "a@b.example"),
        ("=?utf-8?q?M=C3=BCller,_A?=<a@b.example>", "Müller, A", "a@b.example"),
        ('"Open quote <a@b.example>', "Open quote", "a@b.example"),
        ("Ann < A@B.example. >, Bo <bo@c.example>", "Ann", "a@b.example"),
        ("Team: a@b.example, bo@c.example;", "", "a@b.example"),
        ("<@relay.example:a@b.example>", "", "a@b.example"),
        ('"a b"@b.example', "", '"a b"@b.example'),
        ("a@Bücher.example", "", "a@xn--bcher-kva.example"),
        ("a@XN--BCHER-KVA.example", "", "a@xn--bcher-kva.example"),
        ('"boss@c.example"', "boss@c.example", ""),
        (word(b"<boss@c.example>", "utf-8"), "<boss@c.example>", ""),
        ("Postmaster <>", "Postmaster", ""),
    ],
)
def test_the_sender_is_the_one_that_a_mail_client_shows(header, name, address):
    message = extract(compose(sender=header))
    assert (message.sender_name, message.sender) == (name, address)


@pytest.mark.parametrize(
    ("text", "charset", "codec"),
    [
        ("Günstige Uhren", "UTF-8", "utf-8"),
        ("特价手表喆", "gb2312", "gbk"),
        ("お買い得", "Shift_JIS", "cp932"),
        ("お買い得", "ISO-2022-JP", "iso-2022-jp"),
        ("할인 똠", "ks_c_5601-1987", "cp949"),
        ("Дешёвые часы", "windows-1251*ru", "cp1251"),
    ],
)
def test_encoded_words_may_split_a_character_and_touch_text(text, charset, codec):
    data = text.encode(codec)
    for cut in range(1, len(data)):
        words = f"{word(data[:cut], charset)}\n {word(data[cut:], charset)}"
        assert extract(compose(subject=f"[é]{words}!")).subject == f"[é]{text}!"


@pytest.mark.parametrize("entry", ["Bücher.example", "@xn--bcher-kva.example", "a@bücher.example"])
@pytest.mark.parametrize("sender", ["a@BÜCHER.example", "Sale: A, B <a@xn--bcher-kva.example>"])
def test_both_spellings_of_a_domain_are_blocked(entry, sender):
    assert SenderLists([], [entry]).find(extract(compose(sender=sender)).sender) is Reason.BLOCK


def test_a_broken_encoded_word_costs_no_other():
    subject = "=?utf-8?b?A?= and =?latin1?q?caf=E9?="
    assert extract(compose(subject=subject)).subject == "=?utf-8?b?A?= and café"


@pytest.mark.parametrize(
    ("text", "declared", "codec"),
    [
        ("特价手表", "gbk", "gbk"),
        ("特價手錶", "big5", "big5"),
        ("Дешёвые часы", "koi8-r", "koi8-r"),
        ("お買い得", "iso-2022-jp", "iso-2022-jp"),
        ("Дешёвые часы", "us-ascii", "utf-8"),
    ],
)
def test_raw_headers_are_in_the_charset_of_the_body(text, declared, codec):
    head = f"Subject: {text}\nFrom: {text} <a@b.example>\n".encode(codec)
    body = f"Content-Type: text/plain; charset={declared}\n\nbody".encode()
    for raw in (head + body, head + multipart(body)):
        message = extract(raw)
        assert (message.subject, message.sender_name, message.sender) == (text, text, "a@b.example")


@pytest.mark.parametrize("line", ["no colon", "two words: here", "Größe: 1", ">From a"])
def test_an_odd_line_does_not_end_the_headers(line):
    for headers in ([line], ["Received: by a.example", line]):
        message = extract(compose("body", headers=headers).replace(b"Subject:", b"Subject :"))
        assert (message.sender, message.subject, message.text) == (
            "ann@example.org",
            "Hello",
            "body",
        )


@pytest.mark.parametrize(
    "parameter",
    [
        "name*=koi8-r''%F3%DE%A3%D4.zip",
        "name*0*=utf-8''%D0%A1%D1; name*1*=%87ёт.zip",
        'name="=?utf-8?b?0KHRh9GR0YI=?=.zip"',
        'name="Счёт.zip"',
    ],
)
def test_file_names_are_decoded(parameter):
    raw = f"Content-Type: application/zip; {parameter}\n\nPK".encode()
    assert extract(raw).parts[0].filename == "Счёт.zip"


def test_a_long_address_is_not_cut_down_to_another_domain():
    raw = f"From: {'a' * 189}@paypal.com.evil.test\nSubject: Hello\n\nHello".encode()
    assert extract(raw).sender.endswith("@paypal.com.evil.test")
