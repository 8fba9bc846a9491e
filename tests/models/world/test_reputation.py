import pytest

from junkd.models.world import brands, is_shared
from junkd.models.world.build import build
from junkd.models.world.reputation import DATA, DomainKind, link_kind, randomness, sender_kind

UNKNOWN, WELL_KNOWN, FREE_MAIL, SHARED_HOST, SHORTENER, SERVICE, DOCUMENT_HOST = DomainKind


@pytest.mark.parametrize(
    ("host", "as_sender", "as_link", "shared"),
    [
        ("mail.paypal.com", WELL_KNOWN, WELL_KNOWN, False),
        ("paypal.com.thief.example", UNKNOWN, UNKNOWN, False),
        ("notpaypal.com", UNKNOWN, UNKNOWN, False),
        ("yahoo.com", FREE_MAIL, WELL_KNOWN, True),
        ("dropbox.com", WELL_KNOWN, DOCUMENT_HOST, True),
        ("www.weebly.com", WELL_KNOWN, WELL_KNOWN, True),
        ("ann.weebly.com", SHARED_HOST, SHARED_HOST, True),
        ("ann.pages.dev", SHARED_HOST, SHARED_HOST, True),
        ("bit.ly", WELL_KNOWN, SHORTENER, True),
        ("shop.zendesk.com", SERVICE, SERVICE, True),
        ("example.com", UNKNOWN, UNKNOWN, False),
        ("", UNKNOWN, UNKNOWN, False),
    ],
)
def test_what_a_host_is_taken_for(host, as_sender, as_link, shared):
    assert (sender_kind(host), link_kind(host), is_shared(host)) == (as_sender, as_link, shared)


def test_the_search_finds_both_ends_of_the_table():
    rows = (DATA / "domains.tsv").read_text(encoding="utf-8").splitlines()
    for row in rows[:2] + rows[-2:]:
        host = row.split()[0]
        assert (sender_kind(host), link_kind(host)) != (UNKNOWN, UNKNOWN)


@pytest.mark.parametrize("name", ["krzyzewski", "llwyngwril", "xiaozhuqiu", "mhlw", "xn--q9jyb4c"])
def test_names_in_any_language_are_not_random(name):
    assert randomness(name) == 0


@pytest.mark.parametrize(
    ("host", "imitates"),
    [
        ("rnicrosoft.com", True),
        ("dhl-parcel.com", True),
        ("apple-support.net", True),
        ("xn--pypal-4ve.com", True),
        ("paypal.top", True),
        ("paypal.com.be", False),
        ("apple-orchard.com", False),
        ("lowestoft.org", False),
        ("amazonia-tours.com", False),
    ],
)
def test_look_alike_domains(host, imitates):
    assert brands.imitates_brand(host) == imitates


def test_the_data_is_small():
    assert sum(path.stat().st_size for path in DATA.iterdir()) < 5_000_000


def test_the_build_merges_the_lists(tmp_path):
    lists = {
        "tranco_top_50k.csv": "\ufeff1,post.test\r\n2,Bücher.test\r\n3,example.com\r\n",
        "free_email_providers.txt": "post.test\n",
        "free_subdomain_hosts.txt": " \npages.test\n",
        "free_file_hosts.txt": "pages.test\n",
        "url_shorteners.txt": "go.test",
    }
    for name, text in lists.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    build(tmp_path, tmp_path)
    rows = (tmp_path / "domains.tsv").read_text().splitlines()
    assert rows == sorted(rows)
    ours = [row for row in rows if ".test" in row or "example" in row]
    assert ours == ["go.test\t16", "pages.test\t12", "post.test\t3", "xn--bcher-kva.test\t1"]
    assert (tmp_path / "letters.bin").stat().st_size == (DATA / "letters.bin").stat().st_size
