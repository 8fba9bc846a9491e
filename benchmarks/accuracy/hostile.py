"""The CPU time from bytes to score for messages made to exhaust a parser.

python -m benchmarks.accuracy.hostile
"""

import time

from junkd.models.filter import Mail, SpamFilter
from junkd.models.mail.extract import extract
from tests.models.mail.hostile import HOSTILE
from tests.models.synthetic_mail import Language

if __name__ == "__main__":
    spam_filter = SpamFilter.build(Language().examples(40).copy)
    for name, (make, _) in HOSTILE.items():
        raw = make()
        start = time.process_time()
        spam_filter.score(Mail(extract(raw)))
        print(f"{name:<36}{1000 * (time.process_time() - start):5.0f} ms")
