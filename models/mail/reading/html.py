"""Reads HTML or SVG as a person would see it: its text, what it hides, its links and images."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from junkd.models.mail.extract import Link
from junkd.models.mail.reading.appearance import Cascade, ComputedStyle
from junkd.models.mail.reading.armour import without_armour
from junkd.models.mail.reading.limits import (
    KEPT_LINKS,
    KEPT_NAME_CHARS,
    MAX_ATTRIBUTES,
    ReadingBudget,
    before_nth,
)
from junkd.models.mail.reading.stylesheets import StyleSheets

# The HTML standard has the parser copy unclosed formatting elements into every later paragraph,
# merge repeated html and body tags, and revisit a select for each option. A few kilobytes can so
# become gigabytes. With "x-" before their names they are plain inline elements.
_COSTLY = "a|b|big|body|code|em|font|html|i|nobr|s|select|small|strike|strong|tt|u"
_COSTLY_START = re.compile(rf"<(?=(?:{_COSTLY})[\s/>])", re.IGNORECASE)
_COSTLY_END = re.compile(rf"</(?!body|html)(?=(?:{_COSTLY})[\s/>])", re.IGNORECASE)
_ROOTS = [re.compile(rf"<x-(?={name}[\s/>])", re.IGNORECASE) for name in ("html", "body")]
_ORIGINAL_NAMES = {f"x-{name}": name for name in _COSTLY.split("|")}
_SELECTORS = {name: f":is({name},x-{name})" for name in _COSTLY.split("|")}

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


class _Place(NamedTuple):
    """An element as the text within it needs to know it. Elements are named by `mem_id`."""

    appearance: ComputedStyle
    block: int = 0
    link: int = 0


def read_html(source: str, budget: ReadingBudget) -> Page:
    source = _bounded(source, budget)
    markup = _COSTLY_END.sub("</x-", _COSTLY_START.sub("<x-", source))
    for root in _ROOTS:
        markup = root.sub("<", markup, count=1)
    tree = LexborHTMLParser(markup)
    sheets = StyleSheets(tree, source, _SELECTORS, budget)
    tree.strip_tags(["iframe", "noembed", "noframes", "script", "style", "title"])
    return _Screen(tree, sheets, budget).page()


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

    def __init__(self, tree: LexborHTMLParser, sheets: StyleSheets, budget: ReadingBudget) -> None:
        self._tree, self._sheets = tree, sheets
        self._cascade = Cascade(budget)
        self._places: dict[int, _Place] = {}
        self._window = _Place(ComputedStyle())

    def page(self) -> Page:
        # Pieces are joined without a separator, so that "vi<b></b>agra" is one word, as on screen.
        shown, hidden = ["\n"], []
        in_links: dict[int, list[str]] = {}
        block = 0
        for node in self._tree.root.traverse(include_text=True) if self._tree.root else ():
            text = node.text_content
            if not text or text.isspace():
                if shown[-1][-1] != "\n" and (gap := self._gap(node, text)):
                    shown.append(gap)
                continue
            place = self._place(node.parent)
            readable = place.appearance.readable
            if place.link:
                in_links.setdefault(place.link, []).append(text if readable else "")
            if not readable:
                hidden.append(text)
                continue
            shown.append(text if place.block == block else f"\n{text}")
            block = place.block
        images = [_target(node, "src") for node in self._tree.css("img[src]")[:KEPT_LINKS]]
        text = _squeezed(without_armour("".join(shown)))
        return Page(text, _squeezed(" ".join(hidden)), self._links(in_links), images)

    def _gap(self, node: LexborNode, text: str | None) -> str:
        """The space that a blank text, or the start of an element, puts between two words."""
        if text:
            appearance = self._place(node.parent).appearance
            return "" if appearance.gone or not appearance.font_pixels else text
        if not node.is_element_node:
            return ""
        place = self._place(node)
        return "\n" if place.block == node.mem_id and not place.appearance.gone else ""

    def _links(self, texts: dict[int, list[str]]) -> list[Link]:
        """Where the reader can be taken. A link that is hidden leads nowhere."""
        links = []
        all_hidden = not all(map(any, texts.values()))
        pictured = {self._place(image).link for image in self._tree.css("img") if all_hidden}
        for node in self._tree.css("x-a, area, form[action], meta[http-equiv=refresh i]"):
            url = _target(node, "href", "xlink:href", "action")
            if node.tag == "meta":
                url = "".join(_REFRESH_TARGET.findall(_target(node, "content"))[:1])
            text = "".join(texts.get(node.mem_id, ()))
            needs_no_text = node.mem_id not in texts or node.mem_id in pictured
            if url and (text or (needs_no_text and self._place(node).appearance.shown)):
                links.append(Link(url, _squeezed(text[:2000])[:KEPT_NAME_CHARS]))
                if len(links) == KEPT_LINKS:
                    break
        return links

    def _place(self, node: LexborNode | None) -> _Place:
        unstyled = []
        while node is not None and node.mem_id not in self._places and node.is_element_node:
            unstyled.append(node)
            node = node.parent
        place = self._places.get(node.mem_id if node is not None else 0) or self._window
        for node in reversed(unstyled):
            key, tag = node.mem_id, node.tag or ""
            appearance, apart = self._cascade.appearance(
                _ORIGINAL_NAMES.get(tag, tag),
                node.attributes,
                self._sheets.of.get(key, []),
                place.appearance,
            )
            place = self._places[key] = _Place(
                appearance, key if apart else place.block, key if tag == "x-a" else place.link
            )
        return place


def _target(node: LexborNode, *names: str) -> str:
    attributes = node.attributes
    url = next(filter(None, map(attributes.get, names)), "")
    # A browser ignores line ends and tabs anywhere in an address.
    return url.replace("\n", "").replace("\t", "").strip()[:KEPT_NAME_CHARS]


def _squeezed(text: str) -> str:
    return " ".join(text.split())
