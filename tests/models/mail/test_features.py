import numpy as np
import pytest

from junkd.models.filter import Mail
from junkd.models.mail import dictionary
from junkd.models.mail.authentication import authentication_failed
from junkd.models.mail.dictionary import UNK, Dictionary
from junkd.models.mail.fields import Field
from junkd.models.mail.reading.message import extract
from tests.models.synthetic_mail import compose, mail

RECEIVED = "Received: from a.example ([192.0.2.1])\n\tby mx.example.net; 1 Mar 2025 10:00 +0000"
RAW = compose("Lunch on Friday?\nBring the plans.", "Plans", headers=[RECEIVED])


def tokens(raw):
    return Mail(extract(raw)).tokens.tolist()


def signals(raw):
    return Mail(extract(raw)).fields[Field.SIGNALS].split()


@pytest.mark.parametrize(
    "copy",
    [
        RAW.replace(b"\n", b"\r\n"),
        b"From ann@example.org Sat Mar  1 10:00:00 2025\n" + RAW,
        b"\xef\xbb\xbf" + RAW,
        RAW.replace(b"\n\n", b"\nX-TUID: abcdefghijkl\n\n"),
    ],
    ids=["CRLF", "mbox", "BOM", "mbsync"],
)
def test_how_a_message_was_saved_changes_no_token(copy):
    assert tokens(copy) == tokens(RAW)


@pytest.mark.parametrize(
    "header",
    [
        "X-Spam-Flag: YES",
        "X-Spam-Status: Yes, score=12.1",
        "X-Bogosity: Spam",
        "X-Rspamd-Action: add header",
        "X-Gmail-Labels: Spam,Unread",
        "X-Mozilla-Status: 0001",
        "X-Keywords: $Junk",
        "Status: RO",
        "X-MS-Exchange-Organization-SCL: 9",
        "X-Microsoft-Antispam-Mailbox-Delivery: dest:J",
        "X-Never-Heard-Of: Junk",
    ],
)
def test_no_header_gives_the_folder_away(header):
    above, below = f"{header}\n".encode() + RAW, RAW.replace(b"\n\n", f"\n{header}\n\n".encode())
    assert tokens(above) == tokens(below) == tokens(RAW)


@pytest.mark.parametrize("tag", ["[SPAM] ", "***SPAM*** ", "{Spam?} ", "[Possible Spam 7.1] "])
def test_no_tag_in_the_subject_gives_the_folder_away(tag):
    assert tokens(RAW.replace(b"Subject: ", f"Subject: {tag}".encode())) == tokens(RAW)


def test_no_tag_in_the_delivery_address_gives_the_folder_away():
    plain, tagged = (f"Delivered-To: me{tag}@example.net\n".encode() for tag in ("", "+spam"))
    assert tokens(tagged + RAW) == tokens(plain + RAW) != tokens(RAW)


def test_the_date_is_no_feature():
    def dated(date, year):
        headers = [f"Received: by mx.example.net; {date}", f"Date: {date}"]
        return tokens(compose(f"Copyright {year}", headers=headers))

    assert dated("Mon, 3 Mar 2014 10:00:01 +0100", 2014) == dated(
        "Fri, 21 Nov 2025 23:15:59 +0100", 2025
    )


@pytest.mark.parametrize("disguised", ["chеаp pіlls", "ｃｈｅａｐ 𝐩𝐢𝐥𝐥𝐬", "ch\u200beap pílls"])
def test_disguised_letters_read_as_plain_ones(disguised):
    assert mail(disguised).fields[Field.TEXT] == mail("cheap pills").fields[Field.TEXT]


@pytest.mark.parametrize(
    ("raw", "signal"),
    [
        (compose(subject="Pаypal"), "disguised_letters"),
        (compose(sender='"bank.example" <x@thief.example>'), "display-name-domain-differs"),
        (
            compose('<a href="https://thief.example">www.paypal.com</a>', kind="html"),
            "misleading_link",
        ),
        (compose("see http://192.0.2.7/login"), "numeric_link"),
        (compose('<img src="https://example.com/a.png">', kind="html"), "nearly-all-image"),
        (b'Content-Type: application/x-msdownload; name="a.pdf.EXE"\n\nMZ', "attachment=exe"),
        (compose(headers=["DKIM-Signature: v=1;\n d=mail.example.org"]), "signer-matches"),
        (b"A: b\n" * 600 + compose(), "over-limit=header-count"),
    ],
)
def test_signals(raw, signal):
    assert signal in signals(raw)
    assert signal not in signals(compose())


@pytest.mark.parametrize(
    ("results", "failed"),
    [
        ([], False),
        (["mx.example.net; spf=pass; dkim=pass; dmarc=fail"], True),
        (["mx.example.net; spf=fail; dkim=pass"], False),
        (["mx.example.net; spf=fail (dmarc=pass)"], True),
        (["spf=fail; dkim=none; dmarc=fail action=none"], True),
        (["mx.example.net; dmarc=fail", "mx.example.net; dmarc=pass"], True),
        (["mx.example.net; spf=fail", "mx.example.net; dmarc=pass"], True),
        (["mx.example.net; spf=fail", "thief.example; dkim=pass"], True),
        (["mx.example.net; spf=fail", "mx.example.net; dkim=pass"], False),
    ],
)
def test_only_the_receiving_server_is_believed(results, failed):
    headers = [f"Authentication-Results: {result}" for result in results]
    assert authentication_failed(extract(compose(headers=headers))) == failed


def test_results_from_before_the_last_hop_are_not_believed():
    ours, forged = (
        f"Authentication-Results: mx.example.net; {r}" for r in ("spf=fail", "dkim=pass")
    )
    assert authentication_failed(extract(compose(headers=[ours, RECEIVED, forged])))


def random_tokens(seed, count):
    return np.unique(np.random.default_rng(seed).integers(0, 2**31, count, dtype=np.uint32))


def test_the_dictionary_gives_each_token_a_column_for_good():
    old, new = random_tokens(0, 500), random_tokens(1, 500)
    words = Dictionary.choose([old])
    assert (words.columns(new) == UNK).all()
    admitted = words.admit(new, words.columns(new))
    assert admitted.tolist() == words.columns(new).tolist()
    assert len({UNK, *admitted, *words.columns(old)}) == 1 + len(old) + len(new)
    assert words.were_chosen(words.columns(old)).all()
    assert not words.were_chosen(admitted).any()


def test_a_full_dictionary_says_so_and_loses_nothing():
    old, flood = random_tokens(0, 500), random_tokens(1, 200_000)
    words = Dictionary.choose([old])
    before = words.columns(old).tolist()
    assert not words.full
    assert UNK in words.admit(flood, words.columns(flood))
    assert words.full
    assert words.columns(old).tolist() == before


def test_a_bounded_dictionary_keeps_the_common_and_the_recent(monkeypatch):
    monkeypatch.setattr(dictionary, "MAX_TOKENS", 1_500)
    common = random_tokens(1_000, 100)
    rare = [random_tokens(seed, 10) for seed in range(400)]
    words = Dictionary.choose([np.union1d(common, own) for own in rare])
    assert UNK not in words.columns(np.union1d(common, rare[-1]))
    assert (words.columns(rare[0]) == UNK).all()
