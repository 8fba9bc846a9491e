"""Finds the style-sheet rules that apply to each element, on a desktop screen in light mode."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from junkd.models.mail.reading.declarations import (
    SCREEN_PIXELS,
    Declaration,
    Token,
    declarations,
    pixels,
    significant,
)
from junkd.models.mail.reading.limits import ReadingBudget

# A selector as its compounds, each with the combinator before it: [(" ", "p.a"), (">", "b")].
Selector: TypeAlias = list[tuple[str, str]]
# A selector's specificity, the elements that it selects, and what its rule declares.
Match: TypeAlias = tuple[int, list[LexborNode], tuple[Declaration, ...]]

_TRUE_OF_THE_SCREEN = {
    *("all", "screen", "color", "hover", "hover:hover", "pointer:fine", "orientation:landscape"),
    *("prefers-color-scheme:light", "width", "height"),
}
_SIZE_TEST = re.compile(r"(min-|max-)?(?:device-)?(width|height)(:|[<>]=?)(.+)")
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "min-:": operator.ge,
    ">=": operator.ge,
    ">": operator.gt,
    "max-:": operator.le,
    "<=": operator.le,
    "<": operator.lt,
}
# Pseudo-classes whose argument holds no combinator.
_CHEAP_FUNCTION = re.compile(
    r"(?:not|is|where)\((?:[^\s>+~():]|(?<=,)\s)*+\)|nth-[a-z-]++\([\dnodev\s+-]*+\)", re.IGNORECASE
)
# Most of a style sheet is rules for other screens, and tinycss2 is slow. Such a rule is emptied
# beforehand if nothing in it could open or close a string, a comment or a bracket.
_INERT = r"""(?:[^{}()\[\]"'\\/@]++|\([\w\s:.,%#-]*+\)|\[[\w^*$~|=-]++(?:"[\w\s-]*+")?\])*+"""
_MEDIA_RULE = re.compile(rf"@media\s((?![^{{@]*;){_INERT})\{{(?:{_INERT}\{{{_INERT}\}})*+\s*+\}}")
_COUNTS_SIBLINGS = re.compile("nth-|-of-type", re.IGNORECASE)


class StyleSheets:
    """The rules of a page's style sheets, matched to its elements.

    lexbor matches each compound. Combinators are followed here, within a budget, because lexbor
    backtracks: `p div div div` takes it a second on 300 nested elements.
    """

    def __init__(
        self, tree: LexborHTMLParser, source: str, aliases: dict[str, str], budget: ReadingBudget
    ) -> None:
        self._tree, self._aliases, self._budget = tree, aliases, budget
        self._tags, self._chars = source.count("<"), len(source)
        self._compounds: dict[str, list[LexborNode]] = {}
        matches: list[Match] = []
        for sheet in tree.css("style"):
            try:
                matches += self._matches(sheet)
            except (RecursionError, ValueError):  # Thousands of brackets, or of digits.
                budget.exceeded.add("css")
        self.of: dict[int, list[Declaration]] = defaultdict(list)
        """By an element's `mem_id`: its declarations, the weakest first."""
        for _, nodes, declared in sorted(matches, key=operator.itemgetter(0)):
            for node in nodes:
                self.of[node.mem_id] += declared

    def _matches(self, sheet: LexborNode) -> Iterator[Match]:
        source = sheet.text(deep=False)
        media = sheet.attrs.sget("media")
        self._budget.css_chars -= len(source) + len(media)
        if not self._budget.allows(self._budget.css_chars, "css") or not _on_screen(media):
            return
        source = _MEDIA_RULE.sub(
            lambda rule: rule[0] if _on_screen(rule[1]) else "@media{}", source
        )
        for rule in _rules(tinycss2.parse_stylesheet(source, skip_comments=True)):
            declared = declarations(rule.content)
            for tokens in _split(rule.prelude, ",") if declared else ():
                selector, specificity = self._selector(tokens)
                nodes = self._select(selector)
                if nodes and self._spend(len(nodes) * (1 + len(declared))):
                    yield specificity, nodes, declared

    def _selector(self, tokens: list[Token]) -> tuple[Selector, int]:
        """The selector and its specificity. One that is too costly to match is empty."""
        selector: Selector = []
        combinator, specificity = " ", 0
        for token in tokens:
            text = token.serialize()
            if token.type == "whitespace" or text in (">", "+", "~"):
                combinator = text.strip() or combinator or " "
                continue
            if token.type == "function" and not _CHEAP_FUNCTION.fullmatch(text):
                return [], 0
            if token.type == "ident" and combinator:
                text = self._aliases.get(token.lower_value, text)
                specificity += 1
            elif token.type == "hash":
                specificity += 1_000_000
            elif text[0] in ".:[":
                specificity += 1_000
            if combinator:
                selector.append((combinator, ""))
            selector[-1], combinator = (selector[-1][0], selector[-1][1] + text), ""
        return selector, specificity

    def _select(self, selector: Selector) -> list[LexborNode]:
        nodes: list[LexborNode] = []
        for at, (combinator, compound) in enumerate(selector):
            earlier = {node.mem_id for node in nodes}
            nodes = self._compound(compound)
            if not self._spend(len(nodes)):
                return []
            if at:
                nodes = [node for node in nodes if self._follows(node, combinator, earlier)]
            if not nodes:
                break
        return nodes

    def _compound(self, compound: str) -> list[LexborNode]:
        if compound not in self._compounds:
            # lexbor visits each element and scans its attributes. A step is a hundred such visits.
            visits = len(compound) * (self._tags + self._chars // 30)
            visits += len(_COUNTS_SIBLINGS.findall(compound)) * self._tags**2
            self._compounds[compound] = []
            if self._spend(visits // 100):
                try:
                    self._compounds[compound] = self._tree.css(compound.replace(":link", "[href]"))
                except SelectolaxError:  # A pseudo-element, or no selector at all.
                    return []
        return self._compounds[compound]

    def _follows(self, node: LexborNode, combinator: str, earlier: set[int]) -> bool:
        step = operator.attrgetter("parent" if combinator in " >" else "prev")
        while (node := step(node)) is not None and self._spend(1):
            if node.mem_id in earlier:
                return True
            if combinator in ">+" and node.is_element_node:
                break
        return False

    def _spend(self, steps: int) -> bool:
        self._budget.selector_steps -= steps
        return self._budget.allows(self._budget.selector_steps, "css")


def _rules(nodes: list[Token]) -> Iterator[Token]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield node
        elif node.type == "at-rule" and node.content and _holds(node):
            yield from _rules(tinycss2.parse_rule_list(node.content, skip_comments=True))


def _holds(rule: Token) -> bool:
    if rule.lower_at_keyword == "supports":
        return not tinycss2.serialize(rule.prelude).strip().lower().startswith("not")
    return rule.lower_at_keyword == "layer" or (
        rule.lower_at_keyword == "media" and _on_screen(tinycss2.serialize(rule.prelude))
    )


def _on_screen(media_queries: str) -> bool:
    for query in _split(significant(tinycss2.parse_component_value_list(media_queries)), ","):
        terms = [
            tinycss2.serialize(significant(t.content) if t.type == "() block" else [t]).lower()
            for t in query
        ]
        tests = [term for term in terms if term not in ("only", "and", "not")]
        if all(map(_is_true, tests)) != (terms[:1] == ["not"]):
            return True
    return False


def _is_true(test: str) -> bool:
    if found := _SIZE_TEST.fullmatch(test):
        bound, side, sign, length = found.groups("")
        compare = _COMPARISONS.get(bound + sign)
        limit = pixels(tinycss2.parse_one_component_value(length))
        return compare is not None and limit is not None and compare(SCREEN_PIXELS[side], limit)
    return test in _TRUE_OF_THE_SCREEN


def _split(tokens: Iterable[Token], separator: str) -> list[list[Token]]:
    groups: list[list[Token]] = [[]]
    for token in tokens:
        if token == separator:
            groups.append([])
        else:
            groups[-1].append(token)
    return groups
