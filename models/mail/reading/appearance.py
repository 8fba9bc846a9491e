"""Works out from an element's style, and its parent's, whether its text can be read."""

from collections.abc import Mapping
from typing import NamedTuple

from junkd.models.mail.reading.declarations import (
    FONT_PIXELS,
    UNKNOWN,
    Colour,
    Scale,
    Style,
    attribute_colour,
    parse_style,
)

_SMALLEST_FONT_PIXELS = 3
_OFF_SCREEN_PIXELS = -999
# The strongest difference of one channel, or opacity, that a reader overlooks: #ececec on white.
_FAINT = 0.075
_LINK_BLUE = Colour(0, 0, 0.93)
_UNBOUNDED = float("inf")
_BLOCKS = (
    "address article aside blockquote body br caption center dd details div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main marquee nav ol "
    "option p pre section summary text textarea ul"
)
DISPLAY = {
    **dict.fromkeys(_BLOCKS.split(), "block"),
    **dict.fromkeys(["table", "tr", "td", "th"], "table"),
}
"""How each element is laid out if no style says. All others are inline."""
_SVG_ATTRIBUTES = ("display", "visibility", "opacity", "font-size")
STYLING_ATTRIBUTES = frozenset(
    ["hidden", "bgcolor", "background", "text", "href", "color", "size", *_SVG_ATTRIBUTES]
)
"""All that `implied_style` looks at."""


class Appearance(NamedTuple):
    """What an element hands down to the text and the elements within it."""

    gone: bool = False
    """Nothing within it is on the screen, whatever its own style."""
    invisible: bool = False
    opacity: float = 1.0
    font_pixels: float = FONT_PIXELS
    ink: Colour | None = Colour(0, 0, 0)
    ground: Colour | None = Colour(1, 1, 1)
    """None where the colour is not known, as on a picture."""

    @property
    def shown(self) -> bool:
        return not (self.gone or self.invisible) and self.opacity > _FAINT

    @property
    def readable(self) -> bool:
        gone, invisible, strength, font_pixels, ink, ground = self
        if ink and ground:
            strength *= max(
                abs(ink[0] - ground[0]), abs(ink[1] - ground[1]), abs(ink[2] - ground[2])
            )
        faint = strength * (ink.alpha if ink else 1) <= _FAINT
        return not (gone or invisible or faint or font_pixels < _SMALLEST_FONT_PIXELS)


def implied_style(tag: str, attributes: Mapping[str, str | None]) -> Style:
    """What HTML's own attributes say of an element's style."""
    style: Style = {}
    if "hidden" in attributes:
        style["display"] = "none"
    if tag in ("td", "table", "tr", "th", "tbody", "body", "thead", "tfoot", "marquee"):
        if "bgcolor" in attributes:
            style["background-color"] = attribute_colour(attributes["bgcolor"])
        if attributes.get("background"):
            style["background-image"] = True
        if tag == "body":
            style["color"] = attribute_colour(attributes.get("text"))
    elif tag == "x-a" and "href" in attributes:
        style["color"] = _LINK_BLUE
    elif tag == "x-font":
        style["color"] = attribute_colour(attributes.get("color"))
        style["font-size"] = FONT_PIXELS if attributes.get("size") else None
    elif tag in ("g", "text", "tspan"):
        named = (name for name in _SVG_ATTRIBUTES if name in attributes)
        style |= parse_style(";".join(f"{name}:{attributes[name]}" for name in named))
    return style


def styled(parent: Appearance, style: Style, display: str) -> Appearance:
    _, invisible, opacity, font_pixels, ink, ground = parent
    if colour := style.get("color"):
        ink = colour if isinstance(colour, Colour) else None if colour == UNKNOWN else ink
    if style.get("background-image"):
        ground = None
    elif colour := style.get("background-color"):
        ground = ink if colour == "currentcolor" else _painted(colour, ground)
    if (size := style.get("font-size")) is not None:
        font_pixels = size.factor * font_pixels if isinstance(size, Scale) else size
    if "visibility" in style:
        invisible = style["visibility"] != "visible"
    opacity *= style.get("opacity", 1)
    return Appearance(_is_gone(style, display), invisible, opacity, font_pixels, ink, ground)


def _painted(layer: Colour | str, ground: Colour | None) -> Colour | None:
    if isinstance(layer, str):
        return None if layer == UNKNOWN else ground
    if layer.alpha == 1:
        return layer
    if ground is None:
        return None
    return Colour(*(layer.alpha * layer[at] + (1 - layer.alpha) * ground[at] for at in range(3)))


def _is_gone(style: Style, display: str) -> bool:
    get = style.get
    if display == "none" or get("clip-path"):
        return True
    position = get("position", "static")
    lifted = position in ("absolute", "fixed")
    if position != "static" and min(get("left", 0), get("top", 0)) <= _OFF_SCREEN_PIXELS:
        return True
    if get("margin-left", 0) <= _OFF_SCREEN_PIXELS or (lifted and get("clip")):
        return True
    if display == "inline" and not lifted:
        return False
    if get("transform") or get("text-indent", 0) <= _OFF_SCREEN_PIXELS:
        return True
    # A table grows to fit its content, whatever size it is given.
    cuts_off = get("overflow", "visible") != "visible" and not display.startswith("table")
    return cuts_off and any(
        min(get(side, _UNBOUNDED), get(f"max-{side}", _UNBOUNDED)) <= 1
        and not 1 < get(f"min-{side}", 0) < _UNBOUNDED
        for side in ("width", "height")
    )
