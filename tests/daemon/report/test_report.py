import re
import stat
from types import SimpleNamespace

import pytest

from junkd.daemon.app.synthetic_mail import SEMINARS, Writer
from junkd.daemon.store.store import Store
from tests.daemon.commands.hostile import MARKUP, hostile, is_plain
from tests.support.browser import chromium
from tests.support.clients import MaildirClient
from tests.support.commands import Commands, id_of, with_header
from tests.support.junkd import Junkd


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root, writer = tmp_path_factory.mktemp("report"), Writer()
    client, run = MaildirClient(root / "Maildir"), Commands(Junkd(root / "home"))
    lost_long_ago = client.deliver(writer.good(), "Junk")
    run.settle_in(client, writer, block=["pest.example"])

    tower = "W" * 150 + "\u0301" * 50
    lost = [
        lost_long_ago,
        client.deliver(hostile(writer.good()), "Junk"),
        client.deliver(with_header(writer.good(), "Subject", tower), "Junk"),
    ]
    blocked, rescued = (
        client.deliver(with_header(writer.good(), "From", f"{name}@pest.example"))
        for name in ("ann", "bob")
    )
    client.deliver(writer.spam())
    deleted = client.deliver(writer.good(), "Junk")
    missed = with_header(writer.write(SEMINARS), "From", "planning@office.example")
    client.deliver(missed)
    run.catch_up()
    client.move(missed, "INBOX", "Junk")
    client.move(rescued, "Junk", "INBOX")
    client.delete(deleted, "Junk")
    run.catch_up()

    path = root / "report.html"
    path.write_text("an older report, which everybody may read" * 10_000)
    path.chmod(0o644)
    run("report", "--output", path)
    unwanted = [blocked, missed, rescued, deleted]
    return SimpleNamespace(run=run, path=path, lost=lost, unwanted=unwanted)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def texts(browser, selector):
    return browser.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => e.innerText)")


def test_good_mail_in_junk_leads_and_the_totals_agree_with_status(report, browser):
    assert stat.S_IMODE(report.path.stat().st_mode) == 0o600
    browser.open(report.path, 1100, "light")
    assert texts(browser, "h2")[0] == "Likely mistakes in Junk"
    ids = [command.split()[-1] for command in texts(browser, ".mail code")]
    assert set(ids[:3]) == set(map(id_of, report.lost))
    assert not set(ids) & set(map(id_of, report.unwanted))

    recent = report.run.json("status")[0]["recent"]
    assert recent["rescued"] == 1
    expected = [recent["arrivals"] + 3, recent["filed"], recent["missed"], recent["rescued"]]
    assert texts(browser, ".totals dd") == list(map(str, expected))


def test_hostile_text_stays_text_and_nothing_is_loaded(report, browser):
    browser.open(report.path, 1100, "light")
    assert any(MARKUP in subject for subject in texts(browser, ".subject"))
    assert is_plain(report.path.read_text())
    assert texts(browser, "script, a, [href], .mail img") == []
    assert browser.requests == [report.path.as_uri()]
    assert browser.complaints == []

    # Had markup slipped through, the policy would not let it run.
    browser.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))"
    )
    assert browser.evaluate("typeof ran") == "undefined"


@pytest.mark.parametrize("width", [320, 1100])
def test_it_fits_the_screen_in_light_and_dark(report, browser, width):
    def brightness(style, selector="body"):
        colour = browser.evaluate(f"getComputedStyle(document.querySelector('{selector}')).{style}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    for scheme, sign in (("light", 1), ("dark", -1)):
        browser.open(report.path, width, scheme)
        page = brightness("backgroundColor")
        assert sign * (page - brightness("color")) > 150
        for shape in ("svg text", "rect.good", "rect.junk", "circle.good"):
            assert sign * (page - brightness("fill", shape)) > 100
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
        widths = browser.evaluate("[...document.querySelectorAll('svg')].map(e => e.clientWidth)")
        assert len(widths) == 3 and min(widths) > 250


def test_the_bars_read_against_their_axis_give_the_totals(report, browser):
    browser.open(report.path, 1100, "light")
    volume, corrections = browser.evaluate(
        """[...document.querySelectorAll('svg')].slice(0, 2).map(chart => {
            const [zero, next] = chart.querySelectorAll('text')
            const unit = (zero.getBBox().y - next.getBBox().y) / next.textContent
            return [...chart.querySelectorAll('rect')].map(bar => bar.getBBox().height / unit)
        })"""
    )
    arrived, _, missed, rescued = map(int, texts(browser, ".totals dd"))
    assert sum(volume) == pytest.approx(arrived, abs=0.05)
    assert sum(corrections) == pytest.approx(missed + rescued, abs=0.05)


def test_a_report_before_any_mail_and_to_a_wrong_path(junkd):
    run = Commands(junkd)
    junkd.configure()
    page = run("report", "--output", "-").stdout
    assert "too few examples" in page and "nothing to plot" in page
    assert "no folder" in run("report", "--output", junkd.home / "no/such.html", status=2).stderr


def test_the_count_is_the_number_that_it_expects(report, browser):
    browser.open(report.path, 1100, "light")
    assert texts(browser, "#mistakes strong") == ["About 3 of 24 messages"]
    assert all(reason.endswith(".") for reason in texts(browser, ".reason"))


def test_a_failing_account_and_a_brake_head_the_page(junkd, maildir, writer, browser, tmp_path):
    def troubles(**state):
        with Store.open(run.junkd.state_dir) as store, store.transaction():
            store.accounts.update("home", **state)
        run("report", "--output", path := tmp_path / "report.html")
        browser.open(path, 320, "dark")
        assert browser.evaluate("document.documentElement.scrollWidth") <= 320
        assert texts(browser, "script, a, #health img") == []
        return texts(browser, "main > :first-child .trouble")

    run = Commands(junkd)
    run.settle_in(maildir, writer)
    (paused,) = troubles(paused_since=1e9, pause_reason="50 of the last 50 look like junk")
    assert "home: paused" in paused and "junkd resume" in paused
    (failing,) = troubles(failing_since=1e9, problem=f"The server says {MARKUP} `<img>`")
    assert "home: failing" in failing and MARKUP in failing
