"""Works out from an element's style, and its parent's, whether its text can be read."""

import re
from collections.abc import Mapping
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from junkd.models.mail.reading.declarations import (
    FAINT,
    FONT_PIXELS,
    OFF_SCREEN_PIXELS,
    UNRESOLVED,
    Colour,
    Declaration,
    Scale,
    attribute_colour,
    parse_declarations,
    style_pieces,
)
from junkd.models.mail.reading.limits import ReadingBudget

Style: TypeAlias = dict[str, Any]

_SMALLEST_FONT_PIXELS = 3
_BLACK, _LINK_BLUE = Colour(0, 0, 0), Colour(0, 0, 0.93)
_BLOCKS = (
    "address article aside blockquote body br caption center dd details div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main marquee nav ol "
    "option p pre section summary text textarea ul"
)
_DISPLAY = {
    **dict.fromkeys(_BLOCKS.split(), "block"),
    **dict.fromkeys(["datalist", "desc", "dialog", "metadata", "rp"], "none"),
    "table": "table",
    "tr": "table-row",
    "td": "table-cell",
    "th": "table-cell",
}
_HAS_BGCOLOR = {"body", "table", "tbody", "thead", "tfoot", "tr", "td", "th", "marquee"}
_SVG_ATTRIBUTES = ("display", "visibility", "opacity", "font-size")
_MAY_REMOVE = {
    *("content-visibility", "clip", "clip-path", "transform", "filter", "position"),
    *("overflow-x", "overflow-y", "text-indent", "margin-left", "margin-top"),
}
_VAR = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]|\([^()]*+\))*+))?\)", re.IGNORECASE)
_VARIABLE_CHARS = 200
_VARIABLES = 200


class ComputedStyle(NamedTuple):
    """What an element hands down to the text and the elements within it."""

    gone: bool = False
    """Nothing within it is on the screen, whatever its own style."""
    invisible: bool = False
    opacity: float = 1.0
    font_pixels: float = FONT_PIXELS
    ink: Colour = _BLACK
    ground: Colour | None = Colour(1, 1, 1)
    """None on a picture, whose colours are not known."""
    variables: Mapping[str, str] = {}

    @property
    def shown(self) -> bool:
        return not (self.gone or self.invisible) and self.opacity > FAINT

    @property
    def readable(self) -> bool:
        if not self.shown or self.font_pixels < _SMALLEST_FONT_PIXELS:
            return False
        ink, ground = self.ink, self.ground
        contrast = max(abs(ink[at] - ground[at]) for at in range(3)) if ground else 1
        return contrast * ink.alpha * self.opacity > FAINT


class Cascade:
    """Applies the styles of one page."""

    def __init__(self, budget: ReadingBudget) -> None:
        self._budget = budget
        self._inline: dict[str, list[Declaration]] = {"": []}
        self._known: dict[tuple[object, ...], tuple[ComputedStyle, bool]] = {}
        self._link_colour = _LINK_BLUE

    def appearance(
        self,
        tag: str,
        attributes: Mapping[str, str | None],
        from_sheets: list[Declaration],
        parent: ComputedStyle,
    ) -> tuple[ComputedStyle, bool]:
        """An element's appearance, and whether it stands apart from the text around it."""
        display = _DISPLAY.get(tag, "inline")
        if parent.gone:
            return parent, display != "inline"
        weaker = (*self._implied(tag, attributes), *from_sheets)
        inline = attributes.get("style") or ""
        if not (weaker or inline or display == "none"):
            return parent, display != "inline"
        # Layouts repeat themselves. Each parent lives as long as the page, so its id is its own.
        key = (id(parent), display, weaker, inline)
        if key not in self._known:
            style = self._style([*weaker, *self._parsed(inline)], display, parent)
            appearance = _styled(style, parent)
            apart = not style["display"].startswith(("inline", "contents"))
            self._known[key] = parent if appearance == parent else appearance, apart
        return self._known[key]

    def _style(self, declared: list[Declaration], display: str, parent: ComputedStyle) -> Style:
        """The winning value of each property, with the custom ones gathered as "variables"."""
        declared.sort(key=attrgetter("important"))
        variables = parent.variables
        if own := {
            name: value[:_VARIABLE_CHARS] for name, value, _ in declared if name[:2] == "--"
        }:
            variables = {**variables, **own} if len(variables) < _VARIABLES else own
        style: Style = {"display": display, "variables": variables}
        for name, value, _ in declared:
            if name != UNRESOLVED:
                style[name] = value
            elif self._spend(len(value)):
                resolved = self._parsed(_substituted(value, variables))
                style.update(declaration[:2] for declaration in resolved)
        return style

    def _parsed(self, style: str) -> list[Declaration]:
        if style not in self._inline:
            pieces = style_pieces(style)
            if not self._spend(sum(map(len, pieces))):
                return []
            self._inline[style] = [each for piece in pieces for each in parse_declarations(piece)]
        return self._inline[style]

    def _spend(self, chars: int) -> bool:
        self._budget.css_chars -= chars
        return self._budget.allows(self._budget.css_chars, "css")

    def _implied(self, tag: str, attributes: Mapping[str, str | None]) -> list[Declaration]:
        """What HTML's own attributes say of an element's style."""
        if not attributes:
            return []
        implied: Style = {}
        if "hidden" in attributes:
            implied["display"] = "none"
        elif tag == "dialog" and "open" in attributes:
            implied["display"] = "block"
        if tag in _HAS_BGCOLOR:
            implied["background-color"] = attribute_colour(attributes.get("bgcolor") or "")
            implied["background-image"] = "picture" if attributes.get("background") else None
        if tag == "body":
            implied["color"] = attribute_colour(attributes.get("text") or "")
            self._link_colour = attribute_colour(attributes.get("link") or "") or _LINK_BLUE
        elif tag == "a" and "href" in attributes:
            implied["color"] = self._link_colour
        elif tag == "font":
            implied["color"] = attribute_colour(attributes.get("color") or "")
            implied["font-size"] = "medium" if attributes.get("size") else None
        elif tag in ("g", "text", "tspan"):
            named = (name for name in _SVG_ATTRIBUTES if name in attributes)
            return self._parsed(";".join(f"{name}:{attributes[name]}" for name in named))
        return [Declaration(name, value) for name, value in implied.items() if value]


def _substituted(source: str, variables: Mapping[str, str]) -> str:
    for _ in range(3):  # A variable may refer to another.
        source = _VAR.sub(lambda use: variables.get(use[1], use[2] or ""), source[:_VARIABLE_CHARS])
    return source


def _styled(style: Style, parent: ComputedStyle) -> ComputedStyle:
    ink = parent.ink
    for colour in (style.get("color"), style.get("-webkit-text-fill-color")):
        ink = colour if isinstance(colour, Colour) else _BLACK if colour == "initial" else ink
    ground = parent.ground
    for layer in (style.get("background-color"), style.get("background-image")):
        if layer:
            ground = _painted(ink if layer == "currentcolor" else layer, ground)

    size = style.get("font-size", "inherit")
    if isinstance(size, Scale):
        size = size.factor * parent.font_pixels
    elif isinstance(size, str):
        size = parent.font_pixels if size in ("inherit", "unset", "revert") else FONT_PIXELS
    visibility = style.get("visibility")
    return ComputedStyle(
        gone=_is_gone(style),
        invisible=visibility in ("hidden", "collapse")
        or (parent.invisible and visibility not in ("visible", "initial")),
        opacity=parent.opacity * _number(style, "opacity", 1),
        font_pixels=size,
        ink=ink,
        ground=ground,
        variables=style["variables"],
    )


def _painted(layer: Colour | str, ground: Colour | None) -> Colour | None:
    if isinstance(layer, str):
        return None if layer == "picture" else ground
    if layer.alpha == 1:
        return layer
    if ground is None:
        return None
    return Colour(*(layer.alpha * layer[at] + (1 - layer.alpha) * ground[at] for at in range(3)))


def _is_gone(style: Style) -> bool:
    display, position = style["display"], style.get("position")
    if display == "none":
        return True
    if _MAY_REMOVE.isdisjoint(style):
        return False
    lifted = position in ("absolute", "fixed")
    is_box = lifted or display != "inline" or style.get("float") in ("left", "right")
    shifts = ["margin-left", *(["margin-top", "text-indent"] if is_box else [])]
    offsets = ["left", "top", "right", "bottom"] if lifted or position == "relative" else []
    effects = ["clip-path", "filter", *(["transform"] * is_box), *(["clip"] * lifted)]
    return (
        style.get("content-visibility") == "hidden"
        or any(style.get(effect) == "blank" for effect in effects)
        or any(_number(style, name, 0) <= -OFF_SCREEN_PIXELS for name in shifts + offsets)
        or any(_number(style, name, 0) >= 2 * OFF_SCREEN_PIXELS for name in offsets)
        # A table grows to fit its content, whatever size it is given.
        or (is_box and "table" not in display and _is_clipped_away(style))
    )


def _is_clipped_away(style: Style) -> bool:
    if all(style.get(name, "visible") == "visible" for name in ("overflow-x", "overflow-y")):
        return False
    unbounded = float("inf")
    return any(
        min(_number(style, side, natural), _number(style, f"max-{side}", unbounded)) <= 1
        and _number(style, f"min-{side}", 0) <= 1
        for side, natural in (
            ("width", unbounded),
            ("height", 0 if style.get("line-height") == 0 else unbounded),
        )
    )


def _number(style: Style, name: str, otherwise: float) -> float:
    value = style.get(name)
    return value if isinstance(value, int | float) else otherwise
