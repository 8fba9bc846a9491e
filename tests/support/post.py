"""Mail from a chosen sender, with or without proof, for the engine of tests.support.engine."""

from tests.support.commands import with_header


def sent_by(raw, sender, check="pass", **headers):
    results = f"mx.home.example; dmarc={check} header.from={sender.rpartition('@')[2]}"
    for name, value in {"From": sender, **headers}.items():
        raw = with_header(raw, name.replace("_", "-"), value)
    return with_header(raw, "Authentication-Results", results) if check else raw


class Post:
    """Delivers mail that the stand-in model calls good, unless `kind` says otherwise."""

    def __init__(self, engine, maildir):
        self.engine, self.maildir = engine, maildir

    def __call__(self, sender, check="pass", kind="good", folder="INBOX", **headers):
        return self.again(sent_by(self.engine.write(kind), sender, check, **headers), folder)

    def again(self, raw, folder="INBOX"):
        self.engine.now += 1
        raw = with_header(raw, "Message-ID", f"<{self.engine.now}@post.example>")
        self.maildir.deliver(raw, folder, "", self.engine.now)
        self.engine.settle()
        return raw

    def issue(self, sender="news@shop.example", **options):
        return self(sender, List_Unsubscribe="<https://shop.example/stop>", **options)

    def move(self, raw, folder):
        self.maildir.move(raw, self.maildir.where(raw)[0], folder)
        self.engine.settle()

    def filed(self, raw):
        return self.maildir.where(raw) == ["Junk"]
