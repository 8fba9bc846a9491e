import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from junkd.daemon.mailboxes.identity import identify, recipients

RAW = (
    b"Received: by mx id 1; Mon, 1 Jan 2024 00:00:00 -0000\n"
    b"From: a@b.example\nTo: me@home.example\nSubject: a long\n subject\n"
    b"Date: Mon, 1 Jan 2024 00:00:00 +0000\nMessage-ID: <1@b.example>\n\nHello,\nworld.\n"
)


def test_the_stored_form_never_changes():
    assert identify(RAW).fingerprint == "1:a95be4ddd71bb18479ba00a550b6f05e"
    assert identify(RAW).delivered_at == 1_704_067_200


@pytest.mark.parametrize(
    "copy",
    [
        RAW.replace(b"\n", b"\r\n"),
        b"From a@b.example Mon Jan  1 00:00:00 2024\n" + RAW + b"\n",
        b"\xef\xbb\xbf" + RAW,
        RAW.replace(b"\n\n", b"\nX-TUID: Zm9vYmFyYmF6\n\n"),
        RAW.replace(b"\n\n", b"\nX-OfflineIMAP: 1-2\nStatus: RO\nContent-Length: 14\n\n"),
        RAW.replace(b"long\n subject", b"long subject").replace(b"Message-ID", b"Message-Id"),
    ],
)
def test_moving_and_syncing_keep_the_identity(copy):
    one, other = identify(RAW), identify(copy)
    assert (one.fingerprint, one.digest, one.trace) == (
        other.fingerprint,
        other.digest,
        other.trace,
    )


@pytest.mark.parametrize("part", [b"a@b", b"me@", b"long", b"+0000", b"<1@", b"world"])
def test_other_mail_has_another_fingerprint(part):
    assert identify(RAW.replace(part, part + b"x")).fingerprint != identify(RAW).fingerprint


def test_a_second_delivery_differs_only_in_its_trace():
    one, other = identify(RAW), identify(RAW.replace(b"id 1", b"id 2"))
    assert one.fingerprint == other.fingerprint and one.trace != other.trace


_PIECES = st.sampled_from(
    [b"\n", b"\n\n", b" ", b"To:", b"Date:", b"Received:;", b"(", b"<a@b>", b"1 Jan ", b"99999 "]
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(_PIECES | st.binary(max_size=8), max_size=30).map(b"".join))
def test_any_bytes_have_one_identity_with_either_line_end(raw):
    assert identify(raw) == identify(raw.replace(b"\n", b"\r\n"))
    assert all("@" in address for address in recipients(raw)[0])


def test_a_lone_cr_ends_a_line_only_where_nothing_else_does():
    mac, other = (raw.replace(b"\n", b"\r") for raw in (RAW, RAW.replace(b"world", b"spam")))
    assert identify(mac) == identify(mac + b"\n") == identify(RAW)
    for added in (b"", b"Return-Path: <a@b.example>\n"):
        assert identify(added + mac).fingerprint != identify(added + other).fingerprint
    assert identify(RAW.replace(b"world", b"wor\rld").replace(b"long", b"lo\rng")) == identify(RAW)


def test_both_spellings_of_a_domain_are_one_recipient():
    raw = "To: Ann@Bücher.example, ann@xn--bcher-kva.example\n\nHello".encode()
    assert recipients(raw)[0] == {"ann@xn--bcher-kva.example"}
