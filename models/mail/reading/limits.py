"""How much of one message is read. Past a limit the rest is ignored, and the extract names it."""

from dataclasses import dataclass, field

MAX_LINES = 250_000
MAX_HEADERS = 500
MAX_HEADER_BYTES = 32 * 1024
MAX_PARAMETERS = 100
MAX_PARAMETER_BYTES = 1_000
MAX_PARTS = 200
MAX_NESTING = 100
MAX_LINES_TIMES_NESTING = 5_000_000
MAX_HTML_CHARS = 512 * 1024
MAX_TAGS = 10_000
MAX_ATTRIBUTES = 1_000
MAX_CSS_CHARS = 128 * 1024
MAX_SELECTOR_STEPS = 100_000_000
MAX_STYLED_DEPTH = 100
MAX_DECLARATIONS = 30_000
MAX_ATTACHMENTS = 10
MAX_CALENDAR_CHARS = 64 * 1024
MAX_PDF_STREAM_BYTES = 4 * 1024 * 1024
MAX_PDF_OPERATIONS = 20_000

# What is kept. Ordinary mail can be longer than this, so the excess is no signal.
KEPT_HEADER_CHARS = 2_000
KEPT_TEXT_CHARS = 24_000
KEPT_HTML_CHARS = 32_000
KEPT_NAME_CHARS = 200
KEPT_LINKS = 100


@dataclass
class ReadingBudget:
    """What is left of the limits that all parts of a message share, and what went wrong so far."""

    lines: int = MAX_LINES
    parts: int = MAX_PARTS
    attachments: int = MAX_ATTACHMENTS
    html_chars: int = MAX_HTML_CHARS
    tags: int = MAX_TAGS
    css_chars: int = MAX_CSS_CHARS
    selector_steps: int = MAX_SELECTOR_STEPS
    declarations: int = MAX_DECLARATIONS
    pdf_operations: int = MAX_PDF_OPERATIONS
    exceeded: set[str] = field(default_factory=set)
    defects: set[str] = field(default_factory=set)

    def allows(self, left: int, limit: str) -> bool:
        """Whether a count is still not overdrawn. If it is, the limit is noted by that name."""
        if left < 0:
            self.exceeded.add(limit)
        return left >= 0


def before_nth(text: str, mark: str, count: int) -> str:
    """The longest beginning of the text that holds the mark no more than `count` times."""
    if text.count(mark) <= count:
        return text
    return mark.join(text.split(mark, max(count, 0) + 1)[:-1])
