"""Files as people save them, for learn, score and explain."""

import gzip
import io
import random
import tarfile

import pytest

from junkd.daemon.app.synthetic_mail import SEMINARS, Writer
from junkd.daemon.mailboxes.files import Mark, MessageFile, read_messages
from tests.support.commands import id_of, with_header

DATED = b"From ann@home.example Thu Mar  5 10:00:00 2026\n"
PROSE = (
    b"\nFrom 10:00 to 12:00 on 5 May 2026\nWhere: room 5\n\nFrom the archive:\nSubject: minutes\n"
    b"\nFrom \nme to you\n"
)
MESSAGES = [Writer(seed).good(at=1e9) + PROSE for seed in range(3)]


def mbox(messages, separator=DATED, gap=b"\n"):
    return b"".join(separator + raw + gap for raw in messages)


def read(path, content):
    path.write_bytes(content)
    return [file.raw.rstrip() for file in read_messages([str(path)], pytest.fail)]


def tar(content):
    packed, entry = io.BytesIO(), tarfile.TarInfo("Subject: one.eml")
    entry.size = len(content)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


@pytest.mark.parametrize("gap", [b"\n", b""])
@pytest.mark.parametrize(
    "separator",
    [
        DATED,
        b"From \n",
        b"From\n",
        b"From -\n",
        b"From ann\n",
        b"From ann@home.example\n",
        b"From - Thu Mar 05 10:00:00 2026\n",
        b"From 1826@xxx Thu Mar 05 10:00:00 +0000 2026\n",
        b"\xef\xbb\xbf" + DATED,
    ],
)
def test_an_mbox_is_split_at_its_separators_and_not_at_prose(tmp_path, separator, gap):
    found = read(tmp_path / "mbox", mbox(MESSAGES, separator, gap))
    assert found == [raw.rstrip() for raw in MESSAGES]


@pytest.mark.parametrize(
    "save",
    [
        gzip.compress,
        lambda raw: b"\n \n" + raw,
        lambda raw: raw.replace(b"\n", b"\r"),
        lambda raw: raw.decode().encode("utf-8-sig"),
        lambda raw: gzip.compress(raw.decode().encode("utf-8-sig")),
    ],
)
def test_the_way_of_saving_makes_no_difference(tmp_path, save):
    assert read(tmp_path / "one", save(MESSAGES[0])) == [MESSAGES[0].rstrip()]
    assert read(tmp_path / "all", save(mbox(MESSAGES))) == [raw.rstrip() for raw in MESSAGES]


def test_apple_mails_file_holds_one_message(tmp_path):
    raw = MESSAGES[0]
    assert read(tmp_path / "1.emlx", b"%-10d\n%b<?xml?><plist/>" % (len(raw), raw)) == [
        raw.rstrip()
    ]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n", "empty"),
        (b"%PDF-1.7\nSubject: x\n", "PDF"),
        (b"BEGIN:VCARD\r\nFN:Ann\r\nEND:VCARD\r\n", "vCard"),
        (b"viagra\nlottery\n", "not mail"),
        (b"name: ann\ndate: today\n", "not mail"),
        (b"From here on, a story.\nIt is long.\n", "not mail"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "Outlook .msg"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "picture"),
        (MESSAGES[0].decode().encode("utf-16"), "UTF-16"),
        (b"PK\x03\x04", "Unpack"),
        (gzip.compress(tar(MESSAGES[0])), "tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_mail_is_refused_by_name_and_the_rest_goes_on(run, tmp_path, content, said):
    run.junkd.configure()
    (odd := tmp_path / "odd").write_bytes(content)
    (mail := tmp_path / "mail").write_bytes(MESSAGES[0])
    done = run("learn", "--junk", odd, mail, status=2)
    assert str(odd) in done.stderr and said in done.stderr and "Learned 1 message" in done.stdout
    assert run("score", odd, status=2).stdout == ""


def test_a_gzip_that_is_cut_short_is_named(run, tmp_path):
    run.junkd.configure()
    (cut := tmp_path / "cut.gz").write_bytes(gzip.compress(mbox(MESSAGES))[:-30])
    assert f"{cut} is damaged" in run("score", cut, status=1).stderr


def test_no_damage_to_a_file_crashes_the_reading(tmp_path):
    chance, path = random.Random(0), tmp_path / "file"
    whole = mbox([b"X-Gmail-Labels: =?UTF-8?B?U3BhbQ==?=\nX-Mozilla-Status: 1\n" + MESSAGES[0]] * 2)
    outcomes = set()
    for _ in range(500):
        content = bytearray(chance.choice([whole, gzip.compress(whole), b"\xff\xfe" + whole]))
        for _ in range(chance.randrange(6)):
            at = chance.randrange(120)
            content[at : at + chance.randrange(3)] = chance.randbytes(chance.randrange(3))
        path.write_bytes(content)
        files = read_messages([str(path)], lambda _: outcomes.add("refused"))
        outcomes.update([file.mark for file in files])
    assert {"refused", Mark.JUNK} <= outcomes


@pytest.mark.parametrize(
    ("header", "mark"),
    [
        ("X-Gmail-Labels: Unread,\r\n Spam", Mark.JUNK),
        ("X-Gmail-Labels: =?UTF-8?Q?=C3=85pnet,S=C3=B8ppelpost?=", Mark.JUNK),
        ("X-Gmail-Labels: Спам", Mark.JUNK),
        ("X-Gmail-Labels: Inbox,Spam reports", Mark.GOOD),
        ("X-Keywords: $Junk", Mark.JUNK),
        ("X-Mozilla-Keys: nonjunk   ", Mark.GOOD),
        ("X-Mozilla-Status: 0009", Mark.DELETED),
        ("X-Mozilla-Status: 0001", None),
        ("X-Spam-Flag: YES", None),
        ("Subject: x\r\n\r\nX-Gmail-Labels: Spam", None),
    ],
)
def test_marks(header, mark):
    assert MessageFile("-", f"{header}\r\n".encode() + MESSAGES[0], False).mark is mark


def test_a_takeout_teaches_only_the_class_that_was_asked_for(run, writer, tmp_path):
    run.junkd.configure()
    good = [with_header(writer.good(), "X-Gmail-Labels", "Inbox,Opened") for _ in range(4)]
    spam = [with_header(writer.spam(), "X-Gmail-Labels", "Spam,Unread") for _ in range(3)]
    (takeout := tmp_path / "All mail Including Spam and Trash.mbox").write_bytes(mbox(good + spam))
    said = run("learn", "--not-junk", takeout).stdout
    assert "Learned 4 messages" in said and "Skipped 3 messages" in said
    assert "Skipped 4 messages" in run("learn", "--junk", takeout).stdout
    assert run.json("status")[0]["learned"] == {"junk": 3, "not_junk": 4}

    run("learn", "--not-junk", "-", stdin=spam[0])
    assert run.label(spam[0]) == ("good", "verdict")
    run("learn", "--not-junk", "--ignore-labels", takeout)
    assert run.json("status")[0]["learned"] == {"junk": 0, "not_junk": 7}


def test_a_mail_clients_folder_is_learned_without_its_junk_and_its_indexes(run, writer, tmp_path):
    run.junkd.configure()
    (profile := tmp_path / "Local Folders").mkdir()
    (profile / "Inbox").write_bytes(mbox(MESSAGES))
    (profile / "Inbox.msf").write_bytes(b"// <!-- <mdb:mork")
    (profile / "Junk").write_bytes(mbox([writer.spam(), writer.spam()]))
    assert "Skipped 2 messages" in run("learn", "--not-junk", profile).stdout
    assert "Learned 2 messages" in run("learn", "--not-junk", profile / "Junk").stdout


def test_a_bulk_lesson_that_contradicts_the_model_is_remarked_on(run, maildir, writer):
    run.settle_in(maildir, writer)
    assert not run("learn", "--not-junk", "-", stdin=mbox(writer.good() for _ in range(9))).stderr
    mixed = [write() for write in (writer.good, writer.spam) * 6]
    assert "6 of 12 contradict" in run("learn", "--not-junk", "-", stdin=mbox(mixed)).stderr


def test_correcting_slips_by_their_ids_is_not_called_a_slip(run, maildir, writer):
    run.settle_in(maildir, writer)
    slips = [writer.spam() for _ in range(60)]
    run("learn", "--not-junk", "-", stdin=mbox(slips))
    corrected = run("learn", "--junk", *map(id_of, slips))
    assert "Learned 60 messages" in corrected.stdout and not corrected.stderr


def test_an_id_stands_for_its_message(run, maildir, writer):
    run.settle_in(maildir, writer)
    missed, filed = maildir.deliver(writer.write(SEMINARS)), maildir.deliver(writer.spam())
    run.catch_up()
    assert run.json("score", id_of(filed))[0]["verdict"] == "junk"
    run("learn", "--junk", id_of(missed)[:6].upper())
    assert "is still in Junk" in run("learn", "--not-junk", id_of(filed)).stderr
    assert (run.label(missed), run.label(filed)) == (("junk", "verdict"), ("good", "verdict"))
    assert "No message has the id" in run("learn", "--junk", "0" * 10, status=1).stderr


def test_a_big_lesson_is_one_line_of_the_log(run, writer):
    run.junkd.configure()
    run("learn", "--junk", "-", stdin=mbox(writer.spam() for _ in range(25)))
    (line,) = run("log").stdout.splitlines()
    assert "25 junk" in line and len(run.json("log")) == 25


def test_an_mbox_in_an_index_is_all_its_messages(run, writer, tmp_path):
    run.junkd.configure()
    (tmp_path / "spam.gz").write_bytes(gzip.compress(mbox(writer.spam() for _ in range(4))))
    (tmp_path / "good").write_bytes(mbox(MESSAGES, b"From \n"))
    (index := tmp_path / "index").write_text("spam spam.gz\nham good\n")
    run("evaluate", index, "--results", tmp_path / "results")
    truths = [line.split()[0] for line in (tmp_path / "results").read_text().splitlines()]
    assert truths == ["spam"] * 4 + ["ham"] * 3

    (tmp_path / "good").write_bytes(b"%PDF-1.7\n")
    assert "is a PDF, not mail, on line 2" in run("evaluate", index, status=2).stderr
