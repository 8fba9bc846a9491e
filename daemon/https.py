"""One HTTPS request, for signing in and for finding a server. Nothing falls back to plain HTTP."""

import http.client
import urllib.error
import urllib.request

MAX_REPLY_BYTES = 256 * 1024


def fetch(url: str, *, form: str | None = None, seconds: float) -> tuple[int, bytes]:
    """GET, or POST a form. Returns the status and the body, and raises OSError on no reply."""
    # Without a handler for it, an http: address fails, in a redirect too.
    opener = urllib.request.OpenerDirector()
    for handler in (
        urllib.request.ProxyHandler(),
        urllib.request.HTTPSHandler(),
        urllib.request.HTTPRedirectHandler(),
        urllib.request.HTTPErrorProcessor(),
        urllib.request.HTTPDefaultErrorHandler(),
        urllib.request.UnknownHandler(),
    ):
        opener.add_handler(handler)
    opener.addheaders = [("User-Agent", "junkd")]
    try:
        try:
            reply = opener.open(url, form.encode() if form else None, seconds)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, reply.read(MAX_REPLY_BYTES)
    except urllib.error.URLError as error:
        raise OSError(str(error.reason)) from error
    except (http.client.HTTPException, ValueError) as error:
        raise OSError(f"the reply is not HTTP ({type(error).__name__})") from error
