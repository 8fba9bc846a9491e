"""Reads HTML or SVG as a person would see it: its text, what it hides, its links and images."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from selectolax.lexbor import LexborHTMLParser, LexborNode

from junkd.models.mail.extract import Link
from junkd.models.mail.reading.appearance import (
    DISPLAY,
    STYLING_ATTRIBUTES,
    Appearance,
    implied_style,
    styled,
)
from junkd.models.mail.reading.armour import without_armour
from junkd.models.mail.reading.declarations import Style, parse_style
from junkd.models.mail.reading.limits import (
    KEPT_LINKS,
    KEPT_NAME_CHARS,
    MAX_ATTRIBUTES,
    ReadingBudget,
    before_nth,
)
from junkd.models.mail.reading.stylesheets import inlined

# The HTML standard has the parser copy unclosed formatting elements into every later paragraph,
# merge repeated html and body tags, and revisit a select for each option. A few kilobytes can so
# become gigabytes. With "x-" before their names they are plain inline elements. So is
# noscript, whose content css-inline would drop.
_COSTLY = "a|b|big|code|em|font|i|nobr|noscript|s|select|small|strike|strong|tt|u"
_COSTLY_START = re.compile(rf"<(?=(?:{_COSTLY}|body|html)[\s/>])", re.IGNORECASE)
_COSTLY_END = re.compile(rf"</(?=(?:{_COSTLY})[\s/>])", re.IGNORECASE)
_COSTLY_SELECTOR = re.compile(rf"(?<![^\s,>+~(])(?=(?:{_COSTLY})(?![\w=-]))", re.IGNORECASE)
_ROOTS = [re.compile(rf"<x-(?={name}[\s/>])", re.IGNORECASE) for name in ("html", "body")]
_NEVER_SHOWN = "datalist desc iframe metadata noembed noframes rp script style title"

_TAG = re.compile(r"""<[a-zA-Z](?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+""")
_ATTRIBUTE = re.compile(r"""[^\s/=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?+""")
_HARMLESS_CHARS = 20_000
_REFRESH_TARGET = re.compile(r"""url\s*=\s*['"]?([^'"]+)""", re.IGNORECASE)


@dataclass
class Page:
    """What was read of a part or an attachment."""

    text: str = ""
    hidden_text: str = ""
    links: list[Link] = field(default_factory=list)
    images: list[str] = field(default_factory=list)


class _Look(NamedTuple):
    """How an element is shown."""

    appearance: Appearance
    readable: bool
    apart: bool
    """It starts a new line."""


# An element's look, and the block and the link that it lies in, each by its `mem_id`. A plain
# tuple, since one is made for each element.
_Place: TypeAlias = tuple[_Look, int, int]
_WINDOW: _Place = _Look(Appearance(), readable=True, apart=False), 0, 0


def read_html(source: str, budget: ReadingBudget) -> Page:
    source = _bounded(source, budget)
    markup = _COSTLY_END.sub("</x-", _COSTLY_START.sub("<x-", source))
    for root in _ROOTS:
        markup = root.sub("<", markup, count=1)
    tree = inlined(markup, lambda selector: _COSTLY_SELECTOR.sub("x-", selector), budget)
    tree.strip_tags(_NEVER_SHOWN.split())
    return _Screen(tree, budget).page()


def _bounded(source: str, budget: ReadingBudget) -> str:
    """Cut the source where it passes a limit: parsing is quadratic in tags and in attributes."""
    kept = before_nth(source[: budget.html_chars], "<", budget.tags)
    for tag in _TAG.findall(kept) if len(kept) > _HARMLESS_CHARS else ():
        if len(tag) > 2 * MAX_ATTRIBUTES and len(_ATTRIBUTE.findall(tag)) > MAX_ATTRIBUTES:
            kept = kept[: kept.index(tag)]
            break
    budget.html_chars -= len(kept)
    budget.tags -= kept.count("<")
    budget.allows(len(kept) - len(source), "html")
    return kept


class _Screen:
    """Sorts the text of a page into shown and hidden. Only elements that matter are styled."""

    def __init__(self, tree: LexborHTMLParser, budget: ReadingBudget) -> None:
        self._tree, self._budget = tree, budget
        self._places: dict[int, _Place] = {}
        self._looks: dict[tuple[object, ...], _Look] = {}

    def page(self) -> Page:
        # Pieces are joined without a separator, so that "vi<b></b>agra" is one word, as on screen.
        shown, hidden = [], []
        in_links: dict[int, list[str]] = {}
        last_block, in_word = 0, False
        for node in self._tree.root.traverse(include_text=True) if self._tree.root else ():
            text = node.text_content
            if not text or text.isspace():
                if in_word and self._parts_words(node, text):
                    shown.append("\n")
                    in_word = False
                continue
            look, block, link = self._place(node.parent)
            if link:
                in_links.setdefault(link, []).append(text if look.readable else "")
            if look.readable:
                shown.append(text if block == last_block else f"\n{text}")
                last_block, in_word = block, text[-1] != "\n"
            else:
                hidden.append(text)
        images = [_target(node, "src") for node in self._tree.css("img[src]")[:KEPT_LINKS]]
        text = _squeezed(without_armour("".join(shown)))
        return Page(text, _squeezed(" ".join(hidden)), self._links(in_links), images)

    def _parts_words(self, node: LexborNode, blank: str | None) -> bool:
        """Whether a blank text, or the start of an element, puts a space on the screen."""
        if blank:
            appearance = self._place(node.parent)[0].appearance
            return appearance.font_pixels > 0 and not appearance.gone
        return node.is_element_node and self._place(node)[0].apart

    def _place(self, node: LexborNode | None) -> _Place:
        places, unstyled = self._places, []
        while node is not None and (key := node.mem_id) not in places:
            unstyled.append(node)
            node = node.parent
        look, block, link = place = _WINDOW if node is None else places[key]
        for node in reversed(unstyled):
            key, tag = node.mem_id, node.tag or ""
            attributes = node.attributes if node.is_element_node else {}
            # Layouts repeat themselves. Each appearance is kept, so its id stays its own.
            case: tuple[object, ...] = (id(look.appearance), tag, attributes.get("style"))
            if not STYLING_ATTRIBUTES.isdisjoint(attributes):
                case += tuple(implied_style(tag, attributes).items())
            look = self._looks.get(case) or self._looks.setdefault(
                case, self._look(look, tag, attributes)
            )
            block, link = key if look.apart else block, key if tag == "x-a" else link
            place = places[key] = look, block, link
        return place

    def _look(self, parent: _Look, tag: str, attributes: dict[str, str | None]) -> _Look:
        appearance, readable, _ = parent
        if appearance.gone:
            return _Look(appearance, readable=False, apart=False)
        style = implied_style(tag, attributes) | self._parsed(attributes.get("style") or "")
        display = style.get("display") or DISPLAY.get(tag, "inline")
        if style and (own := styled(appearance, style, display)) != appearance:
            appearance, readable = own, own.readable
        apart = not (appearance.gone or display.startswith(("inline", "contents")))
        return _Look(appearance, readable, apart)

    def _parsed(self, style: str) -> Style:
        if not style:
            return {}
        self._budget.declarations -= style.count(";") + 1
        return parse_style(style) if self._budget.allows(self._budget.declarations, "css") else {}

    def _links(self, texts: dict[int, list[str]]) -> list[Link]:
        """Where the reader can be taken. A link that is hidden leads nowhere."""
        links = []
        all_hidden = not all(map(any, texts.values()))
        pictured = {self._place(image)[2] for image in self._tree.css("img") if all_hidden}
        for node in self._tree.css("x-a, area, form[action], meta[http-equiv=refresh i]"):
            url = _target(node, "href", "xlink:href", "action")
            if node.tag == "meta":
                url = "".join(_REFRESH_TARGET.findall(_target(node, "content"))[:1])
            text = "".join(texts.get(node.mem_id, ()))
            needs_no_text = node.mem_id not in texts or node.mem_id in pictured
            if url and (text or (needs_no_text and self._place(node)[0].appearance.shown)):
                links.append(Link(url, _squeezed(text[:2000])[:KEPT_NAME_CHARS]))
                if len(links) == KEPT_LINKS:
                    break
        return links


def _target(node: LexborNode, *names: str) -> str:
    attributes = node.attributes
    url = next(filter(None, map(attributes.get, names)), "")
    # A browser ignores line ends and tabs anywhere in an address.
    return url.replace("\n", "").replace("\t", "").strip()[:KEPT_NAME_CHARS]


def _squeezed(text: str) -> str:
    return " ".join(text.split())
