"""Applies a page's style sheets as a desktop screen in light mode would, with css-inline.

The library has no limits of its own. Deep nesting overflows its stack, and nested `:is()` keeps it
busy for minutes. So it is given only the rules that can hide text, and only within a budget.
"""

import re
from collections.abc import Callable, Iterator

import css_inline
from selectolax.lexbor import LexborHTMLParser

from junkd.models.mail.reading.declarations import (
    SCREEN_PIXELS,
    longhands,
    pixels,
    split_declarations,
    without_opaque,
)
from junkd.models.mail.reading.limits import MAX_STYLED_DEPTH, ReadingBudget

# What stands before a brace, and then: a whole rule, the start of a group, or its end.
_BLOCK = re.compile(r"([^{}]*+)(?:\{([^{}]*+)(?:\}|\Z)|(\{)|\}|\Z)")
_COSTLY_SELECTOR = re.compile(r"\((?![^\s>~(),]*+\))|:has")
_WIDTH_TEST = re.compile(r"(min|max)-(?:device-)?width:(.+)")
_TRUE_OF_THE_SCREEN = {"", "all", "screen", "orientation:landscape", "prefers-color-scheme:light"}
_TOO_DEEP = ">".join("*" * MAX_STYLED_DEPTH)
# A page with fewer tags than this is harmless however deep it is.
_FEW_TAGS = 500
# With this attribute a sender could tell the library to leave an element alone.
_OPT_OUT = re.compile(r"-css-inline(?=\s*+=)", re.IGNORECASE)


def inlined(markup: str, renamed: Callable[[str], str], budget: ReadingBudget) -> LexborHTMLParser:
    """The page, with its rules in its style attributes. `renamed` adapts a selector to the page."""
    tree = LexborHTMLParser(markup)
    rules: list[tuple[str, str]] = []
    for sheet in tree.tags("style"):
        source, media = sheet.text(deep=False), sheet.attrs.sget("media")
        budget.css_chars -= len(source) + len(media)
        if budget.allows(budget.css_chars, "css") and _on_screen(media):
            rules += _rules(source)
    if not rules:
        return tree
    css = "".join(f"{renamed(selectors)}{{{declarations}}}" for selectors, declarations in rules)
    tags = markup.count("<")
    depth = tags if tags < _FEW_TAGS else MAX_STYLED_DEPTH
    # Each rule is tried on each element. A space searches its ancestors, and ~ its siblings.
    selectors = ",".join(selectors for selectors, _ in rules).split(",")
    searches = depth * sum(len(each.split()) > 1 for each in selectors) + tags * css.count("~")
    budget.selector_steps -= 2 * tags * (len(css) + searches)
    if budget.selector_steps < 0 or (depth < tags and tree.css_first(_TOO_DEEP)):
        budget.exceeded.add("css")
        return tree
    styled = css_inline.inline(
        _OPT_OUT.sub("", markup),
        extra_css=css,
        inline_style_tags=False,
        load_remote_stylesheets=False,
        preallocate_node_capacity=2 * tags + 1,
    )
    return LexborHTMLParser(styled)


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors and declarations of each rule that holds on the screen and may hide text."""
    holds = [True]
    for before, body, opens in _BLOCK.findall(without_opaque(sheet)):
        prelude = before.rpartition(";")[2].replace("<!--", "").replace("-->", "").strip()
        if opens:
            holds.append(holds[-1] and _group_holds(prelude.lower()))
        elif not prelude:
            holds = holds[:-1] or holds
        elif holds[-1] and prelude[0] != "@":
            kept = ";".join(filter(longhands, split_declarations(body)))
            if kept and not _COSTLY_SELECTOR.search(prelude):
                yield prelude, kept


def _group_holds(prelude: str) -> bool:
    if prelude.startswith("@media"):
        return _on_screen(prelude.removeprefix("@media"))
    return prelude.startswith(("@supports", "@layer")) and " not" not in prelude


def _on_screen(media_queries: str) -> bool:
    for query in media_queries.lower().split(","):
        tests = re.sub(r"\b(?:only|not)\b|[\s()]", "", re.sub(r"\band\b", "&", query)).split("&")
        if all(map(_is_true, tests)) != query.lstrip().startswith("not"):
            return True
    return False


def _is_true(test: str) -> bool:
    if (found := _WIDTH_TEST.fullmatch(test)) and (width := pixels(found[2][:20])) is not None:
        return width <= SCREEN_PIXELS if found[1] == "min" else width >= SCREEN_PIXELS
    return test in _TRUE_OF_THE_SCREEN
