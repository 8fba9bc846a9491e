"""Messages made to exhaust a parser, each with the limit that it must be found to pass."""

from tests.models.mail.composing import attached, multipart, pdf

_HEAD = b"From: ann@example.org\nSubject: still read\n"
_HTML = _HEAD + b"Content-Type: text/html\n\n"
_MULTIPART = b'Content-Type: multipart/mixed; boundary="%d"\n\n--%d\n'


def _styled(sheet, body):
    return _HTML + b"<style>%s</style>%s" % (sheet, body)


HOSTILE = {
    "100 MB": (lambda: _HEAD + b"\n" + b"word " * 20_000_000, "size"),
    "200,000 headers": (lambda: b"A: b\n" * 200_000 + _HEAD + b"\nbody", "header count"),
    "a header of 4 MB": (lambda: _HEAD + b"To: " + b"a@b," * 2**20 + b"\n\nbody", "header length"),
    "an open quote": (
        lambda: _HEAD + b'Content-Type: text/plain; a="' + b";" * 80_000 + b"\n\nbody",
        "header length",
    ),
    "5,000 nested parts": (
        lambda: _HEAD + b"".join(_MULTIPART % (n, n) for n in range(5_000)) + b"\nbody",
        "nesting",
    ),
    "100,000 parts": (lambda: _HEAD + _MULTIPART % (0, 0) + b"\nx\n--0\n" * 100_000, "parts"),
    "unfinished encoded words": (
        lambda: _HEAD + _MULTIPART % (0, 0) + b"Content-Type: a/b; name=" + b"=?a" * 600_000,
        "header length",
    ),
    "a million lines in 90 nested parts": (
        lambda: _HEAD + b"".join(_MULTIPART % (n, n) for n in range(90)) + b"\n" * 1_000_000,
        "lines",
    ),
    "1,000 nested messages": (
        lambda: _HEAD + b"Content-Type: message/rfc822\n\n" * 1_000 + b"body",
        "attachments",
    ),
    "selectors that backtrack": (
        lambda: (
            _HTML
            + b"<style>p div div div div{color:red}</style><p>" * 50
            + b"<div>" * 5_000
            + b"<p>"
        ),
        "css",
    ),
    "10,000 nested brackets": (lambda: _HTML + b"<style>" + b"@media all{" * 10_000, None),
    "styled tags 9,000 deep": (lambda: _styled(b"p{top:0}", b"<div>" * 9_000), "css"),
    "nested :is()": (
        lambda: _styled(b":is(:is(:is(:is(p a) a) a) a) a{top:0}", b"<a>" * 140),
        None,
    ),
    "900 rules for each of 9,000 tags": (
        lambda: _styled(b"*{top:0}" * 900, b"<br>" * 9_000),
        "css",
    ),
    "as many rules as are allowed": (lambda: _styled(b"*{top:0}" * 650, b"<br>" * 9_000), None),
    "as many ancestors as are allowed": (
        lambda: _styled(b":empty *{top:0}" * 45, b"<div>" * 90 + b"<br>" * 9_000),
        None,
    ),
    "as many siblings as are allowed": (lambda: _styled(b"[a]~*{top:0}", b"<br>" * 7_000), None),
    "5,000 selectors and a long class": (
        lambda: (
            _HTML
            + b"<style>%s{top:0}</style><p class='%s'>"
            % (b",".join(b".b%d" % n for n in range(5_000)), b"a " * 150_000)
        ),
        None,
    ),
    "ten endless PDF pages": (
        lambda: _HEAD + multipart(*[attached(pdf("a", operations=b"(a) Tj " * 200_000), "a")] * 10),
        "attachments",
    ),
    "a million nested tags": (lambda: _HTML + b"<div>" * 1_000_000, "html"),
    "a million unclosed styles": (lambda: _HTML + b"<b><p>" * 500_000, "html"),
    "100,000 attributes": (
        lambda: _HTML + b"<p " + b" ".join(b"a%d" % n for n in range(100_000)) + b">",
        "html",
    ),
    "nested links": (lambda: _HTML + b'<a href="x" hidden>some words ' * 20_000, "html"),
    "NUL bytes": (lambda: _HEAD + b"To: \0\0\n\n" + b"\0" * 1_000_000, None),
}
