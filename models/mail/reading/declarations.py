"""Reads the CSS declarations that spam hides text with. All others are passed over."""

import re
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from tinycss2 import color4

Style: TypeAlias = dict[str, Any]
"""By longhand property: a keyword, pixels, a number, a truth, a `Colour` or a `Scale`."""

SCREEN_PIXELS = 1024
FONT_PIXELS = 16
UNKNOWN = "unknown"
"""A colour or a unit that is not worked out."""


class Colour(NamedTuple):
    """An sRGB colour, with each channel from 0 to 1."""

    red: float
    green: float
    blue: float
    alpha: float = 1.0


class Scale(NamedTuple):
    """A font size as a multiple of the parent's."""

    factor: float


_KEYWORDS = {
    "display": re.compile(r"none|contents|(inline-)?(block|flex|grid)|inline|list-item|table.*"),
    "visibility": re.compile("visible|hidden|collapse"),
    "position": re.compile("static|relative|absolute|fixed"),
    "overflow": re.compile("visible|hidden|clip|scroll|auto"),
}
_SIZES = {"width", "height", "min-width", "min-height", "max-width", "max-height"}
_OFFSETS = {"left", "top", "margin-left", "text-indent"}
_EFFECTS = {"clip", "clip-path", "transform"}
_LEAVES_NOTHING = re.compile(r"rect\(([01](px)?[, ]*){4}\)|inset\((50|100)%|scale\(0\)")
_UNITS = {"": 1, "px": 1, "pt": 4 / 3, "in": 96, "cm": 38, "mm": 3.8, "%": SCREEN_PIXELS / 100}
_UNITS |= {"em": FONT_PIXELS, "rem": FONT_PIXELS, "vw": _UNITS["%"], "vh": _UNITS["%"]}
_LENGTH = re.compile(r"([+-]?(?:\d++\.?\d*+|\.\d++))([a-z%]*+)")
_HEX_COLOUR = re.compile("#[0-9a-f]{6}")
_WORD = re.compile(r"[^ ,/()]++(?:\([^()]*+\))?")

# A comment, an address or a string may hold the marks that part declarations and rules.
_OPAQUE = re.compile(r"""/\*.*?(?:\*/|\Z)|url\([^)]*+\)?|"[^"\n]*+"?|'[^'\n]*+'?""", re.DOTALL)
_ESCAPE = re.compile(r"\\0{0,4}([2-7][\da-f]) ?|\\")
_CACHED_CHARS = 400


def without_opaque(css: str) -> str:
    """CSS in which each semicolon and brace is one of the grammar's."""
    if not ("/" in css or "'" in css or '"' in css):
        return css
    return _OPAQUE.sub(lambda found: "" if found[0][0] == "/" else _defused(found[0]), css)


def _defused(text: str) -> str:
    return "url()" if text[0] == "u" else text.replace(";", "").replace("{", "").replace("}", "")


def parse_style(source: str) -> Style:
    """What a style attribute declares. As in a browser, an invalid declaration is left out."""
    pieces = split_declarations(without_opaque(source))
    if "!" in source:
        pieces.sort(key=lambda piece: "!" in piece)
    return dict(chain.from_iterable(map(longhands, pieces)))


def split_declarations(css: str) -> list[str]:
    """Each is cut to a length that can be cached."""
    if len(css) <= _CACHED_CHARS:
        return css.split(";")
    return [piece[:_CACHED_CHARS] for piece in " ".join(css.split()).split(";")]


@lru_cache(maxsize=4096)
def longhands(declaration: str) -> tuple[tuple[str, Any], ...]:
    """Mail repeats a few declarations hundreds of times, so they are cached."""
    text = declaration.lower().partition("!")[0]
    if "\\" in text:
        text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)) if code[1] else "", text)
    name, _, value = text.partition(":")
    found = _read(name.strip(), value.strip()) if value.strip() else {}
    return tuple(pair for pair in found.items() if pair[1] is not None)


def _read(name: str, value: str) -> Style:
    name = "overflow" if name in ("overflow-x", "overflow-y") else name
    if name in _KEYWORDS:
        return {name: value if _KEYWORDS[name].fullmatch(value) else None}
    if name in _SIZES or name in _OFFSETS:
        return {name: float("inf") if value in ("auto", "none") else pixels(value)}
    if name in _EFFECTS:
        return {name: bool(_LEAVES_NOTHING.search(value))}
    match name:
        case "color" | "background-color":
            return {name: _colour(value)}
        case "background" | "background-image":
            style: Style = {"background-image": "url(" in value or "gradient(" in value}
            if name == "background":
                colours = filter(None, map(_colour, _WORD.findall(value)))
                style["background-color"] = next(colours, Colour(0, 0, 0, 0))
            return style
        case "opacity":
            number, unit = _length(value)
            return {name: min(1, max(0, number / (100 if unit else 1))) if unit in "%" else None}
        case "font-size":
            return {name: _font_size(value)}
        case "font":
            # A bare number before the size is a weight, and a family follows the size.
            words = [word for word in _WORD.findall(value)[:-1] if not word.endswith("00")]
            sizes = (size for size in map(_font_size, words) if size is not None)
            return {"font-size": next(sizes, None)}
    return {}


def _length(value: str) -> tuple[float, str]:
    found = _LENGTH.fullmatch(value)
    return (float(found[1]), found[2]) if found else (0, UNKNOWN)


def pixels(value: str) -> float | None:
    """Mail is mostly shown in quirks mode, where a bare number means pixels."""
    number, unit = _length(value)
    return number * _UNITS[unit] if unit in _UNITS else None


def _font_size(value: str) -> float | Scale | None:
    number, unit = _length(value)
    if value.endswith(("small", "medium", "large", "initial", ")")):
        return FONT_PIXELS
    if value == "inherit":
        return Scale(1)
    if number < 0:
        return None
    return Scale(number / (100 if unit == "%" else 1)) if unit in ("%", "em") else pixels(value)


def _colour(value: str) -> Colour | str | None:
    if value in ("inherit", "currentcolor"):
        return value
    if value.startswith(("var(", "initial")):
        return UNKNOWN
    if _HEX_COLOUR.fullmatch(value):  # Nearly all are, and the library is slow.
        return Colour(*(channel / 255 for channel in bytes.fromhex(value[1:])))
    try:
        if (colour := color4.parse_color(value)) is None:
            return None
        red, green, blue = (min(1, max(0, each or 0)) for each in colour.to("srgb").coordinates)
    except (NotImplementedError, ValueError, ArithmeticError):  # Lab, say, or an absurd number.
        return UNKNOWN
    return Colour(red, green, blue, colour.alpha)


def attribute_colour(value: str | None) -> Colour | str | None:
    """In an HTML attribute the # may be left out, and any nonsense means some colour."""
    if not value or value.isspace():
        return None
    found = longhands(f"color:{value[:30]}") or longhands(f"color:#{value[:6]:0<6}")
    return found[0][1] if found else UNKNOWN
