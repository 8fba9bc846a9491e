"""One web request: to sign in, to find a server, or to push a notification."""

import http.client
import urllib.error
import urllib.request
from collections.abc import Mapping

MAX_REPLY_BYTES = 256 * 1024


def fetch(
    url: str,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    *,
    seconds: float,
    allow_plain_http: bool = False,
) -> tuple[int, bytes]:
    """GET, or POST a body. Returns the reply's status and body.

    With no reply it raises an OSError that does not quote the address, which may be a secret.
    """
    opener = urllib.request.OpenerDirector()
    opener.addheaders = [("User-Agent", "junkd")]
    for handler in (
        urllib.request.ProxyHandler,
        urllib.request.HTTPSHandler,
        urllib.request.HTTPErrorProcessor,
        urllib.request.HTTPDefaultErrorHandler,
        urllib.request.UnknownHandler,
    ):
        opener.add_handler(handler())
    if allow_plain_http:  # without this an http: address fails, in a redirect too
        opener.add_handler(urllib.request.HTTPHandler())
    if body is None:  # a redirected POST would be repeated without its body
        opener.add_handler(urllib.request.HTTPRedirectHandler())
    try:
        try:
            reply = opener.open(
                urllib.request.Request(url, body, {**(headers or {})}), None, seconds
            )
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, reply.read(MAX_REPLY_BYTES)
    except urllib.error.URLError as error:
        raise OSError(str(error.reason)) from error
    except (http.client.HTTPException, ValueError) as error:
        raise OSError(f"the address or reply is not HTTP ({type(error).__name__})") from error
