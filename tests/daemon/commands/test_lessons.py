from tests.daemon.commands.hostile import hostile, is_plain
from tests.support.commands import id_of, with_header


def test_a_slip_is_listed_with_its_act_heads_the_doubtful_and_is_corrected(run, maildir, writer):
    run.junkd.configure(maildir)
    assert "nothing yet" in run("lessons").stderr
    run.settle_in(maildir, writer)
    assert "none is at odds" in run("lessons", "--doubtful").stderr
    slip = maildir.deliver(hostile(writer.spam()))
    run.catch_up()
    maildir.move(slip, "Junk", "INBOX")
    run.catch_up()

    *first, last = run.json("lessons")
    assert [lesson["reason"] for lesson in first] == ["first-run"] * 50
    assert (last["id"], last["verdict"], last["reason"]) == (id_of(slip), "not-junk", "move")
    assert run.json("lessons", "--limit", 1) == [last]
    (worst,) = run.json("lessons", "--doubtful")
    assert worst["id"] == id_of(slip) and worst["probability"] > 0.5
    said = run("lessons", "--doubtful").stdout
    assert "not-junk (you moved or marked it), but looks" in said and is_plain(said)

    run("learn", "--junk", worst["id"])
    assert run.json("lessons", "--doubtful") == []
    assert len(run.json("lessons")) == 51


def test_a_withheld_lesson_says_why(run, maildir, writer):
    run.settle_in(maildir, writer)
    swiped = maildir.deliver(with_header(writer.spam(), "From", "new@pills.test"))
    run.catch_up()
    maildir.move(swiped, "Junk", "Archive")
    run.catch_up()
    assert run.json("lessons")[-1]["withheld"] == run.json("log")[-1]["withheld"] == "tidying"
    assert run.json("lessons", "--doubtful") == []
    for command in (["lessons"], ["log"], ["explain", id_of(swiped)]):
        assert "taken for tidying" in run(*command).stdout


def test_many_slips_do_not_vouch_for_each_other(run, maildir, writer):
    run.settle_in(maildir, writer)
    slips = [writer.spam() for _ in range(40)]
    run("learn", "--not-junk", "-", stdin=b"".join(b"From -\n" + raw for raw in slips))
    assert {lesson["id"] for lesson in run.json("lessons", "--doubtful")} == set(map(id_of, slips))
