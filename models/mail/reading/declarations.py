"""Reads the CSS declarations that can hide text. tinycss2 does the parsing."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import tinycss2
from tinycss2 import color4

Token: TypeAlias = Any  # tinycss2 has no type annotations.
SCREEN_PIXELS = {"width": 1024, "height": 768}
FONT_PIXELS = 16


class Colour(NamedTuple):
    """An sRGB colour, with each channel from 0 to 1."""

    red: float
    green: float
    blue: float
    alpha: float = 1.0


class Scale(NamedTuple):
    """A font size as a multiple of the parent's."""

    factor: float


class Declaration(NamedTuple):
    """A longhand property and its value: a keyword, pixels, a number, a `Colour` or a `Scale`."""

    name: str
    value: Any
    important: bool = False


# The value of this pseudo-property is a declaration's source, to be read once var() is known.
UNRESOLVED = "var"

_VALID_FOR_ALL = "inherit initial unset revert"
_OVERFLOW = "visible hidden clip scroll auto"
_LENGTHS = {
    *("width", "height", "min-width", "min-height", "max-width", "max-height", "line-height"),
    *("left", "top", "right", "bottom", "margin-left", "margin-top", "text-indent"),
}
_COLOURS = {"color", "background-color", "-webkit-text-fill-color"}
# Each longhand that is read, and the keywords that are valid for it.
_KEYWORDS = {
    name: frozenset(f"{words} {_VALID_FOR_ALL}".split())
    for name, words in {
        "display": "none contents block inline inline-block flex inline-flex grid flow-root "
        "list-item table inline-table table-cell table-row table-row-group table-header-group "
        "table-footer-group table-caption",
        "visibility": "visible hidden collapse",
        "content-visibility": "visible hidden auto",
        "position": "static relative absolute fixed sticky",
        "float": "none left right",
        "overflow-x": _OVERFLOW,
        "overflow-y": _OVERFLOW,
        "font-size": "xx-small x-small small medium large x-large xx-large xxx-large",
        "opacity": "",
        "background-image": "none",
        **dict.fromkeys(["clip", "clip-path", "transform", "filter"], "auto none"),
        **dict.fromkeys(_LENGTHS, "auto none normal"),
        **dict.fromkeys(_COLOURS, "currentcolor"),
    }.items()
}
_READ = {*_KEYWORDS, "background", "font", "overflow", "margin"}
_UNITS = {
    "px": 1,
    "pt": 4 / 3,
    "pc": 16,
    "in": 96,
    "cm": 96 / 2.54,
    "mm": 96 / 25.4,
    "q": 96 / 101.6,
    "em": FONT_PIXELS,
    "rem": FONT_PIXELS,
    "ex": FONT_PIXELS / 2,
    "ch": FONT_PIXELS / 2,
    **dict.fromkeys(["vw", "vmax"], SCREEN_PIXELS["width"] / 100),
    **dict.fromkeys(["vh", "vmin"], SCREEN_PIXELS["height"] / 100),
}
_XYZ_D50_TO_RGB = ((3.134, -1.617, -0.491), (-0.979, 1.916, 0.033), (0.072, -0.229, 1.405))
# Text that is moved this far cannot be on a screen.
OFF_SCREEN_PIXELS = 999
# The strongest difference of one channel, or opacity, that a reader overlooks: #ececec on white.
FAINT = 0.075

# A style in which every semicolon ends a declaration.
_PLAIN = re.compile(r"""(?:[^\\/"'({\[]++|/(?!\*)|"[^";\\]*+"|'[^';\\]*+'|\([^;()"'\\]*+\))*+""")
_CACHED_CHARS = 200


def style_pieces(style: str) -> list[str]:
    """A style attribute cut into pieces that can be parsed apart, less those of no interest.

    Mail repeats a few declarations hundreds of times, so this saves most of the parsing.
    """
    if not _PLAIN.fullmatch(style):
        return [style]
    return [
        piece
        for piece in style.split(";")
        if piece.partition(":")[0].strip().lower() in _READ or "--" in piece
    ]


def parse_declarations(source: str) -> tuple[Declaration, ...]:
    return _cached(source) if len(source) <= _CACHED_CHARS else declarations(source)


def declarations(source: str | list[Token]) -> tuple[Declaration, ...]:
    """The declarations of a style or a rule. As in a browser, an invalid one is left out."""
    try:
        nodes = tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True)
        return tuple(
            Declaration(name, value, node.important)
            for node in nodes
            if node.type == "declaration"
            for name, value in _longhands(node)
            if value is not None
        )
    except (RecursionError, ValueError):  # Thousands of brackets, or of digits.
        return ()


_cached = lru_cache(maxsize=1024)(declarations)


def _longhands(node: Token) -> Iterator[tuple[str, Any]]:
    name, tokens = node.lower_name, significant(node.value)
    if name.startswith("--"):
        yield node.name, tinycss2.serialize(node.value)
    elif name not in _READ or not tokens:
        return
    elif any(t.type == "function" and "var(" in t.serialize().lower() for t in tokens):
        yield UNRESOLVED, f"{name}:{tinycss2.serialize(node.value)}"
    elif name == "background":
        yield "background-color", next(filter(None, map(_colour, tokens)), Colour(0, 0, 0, 0))
        yield "background-image", next(filter(None, map(_image, tokens)), "none")
    elif name == "font":
        # A number before the size is a weight, and the size is followed by a family.
        sizes = (_value("font-size", [t]) for t in tokens[:-1] if t.type != "number" or not t.value)
        yield "font-size", next((size for size in sizes if size is not None), None)
    elif name == "overflow":
        yield "overflow-x", _value("overflow-x", tokens[:1])
        yield "overflow-y", _value("overflow-y", tokens[-1:])
    elif name == "margin":
        yield "margin-top", _value("margin-top", tokens[:1])
        yield "margin-left", _value("margin-left", tokens[3:] or tokens[1:2] or tokens)
    else:
        yield name, _value(name, tokens)


def _value(name: str, tokens: list[Token]) -> Any:
    first = tokens[0]
    if name in ("clip", "clip-path", "transform", "filter") and first.type == "function":
        return "blank" if any(map(_leaves_nothing, tokens)) else "none"
    if name == "background-image" and first.type != "ident":
        return _image(first)
    if len(tokens) > 1:
        return None
    if first.type == "ident" and first.lower_value in _KEYWORDS[name]:
        return first.lower_value
    if name in _COLOURS:
        return _colour(first)
    if name == "opacity":
        return _fraction(first)
    if name == "font-size" and (first.type == "percentage" or _unit(first) == "em"):
        return Scale(first.value / (1 if _unit(first) else 100)) if first.value >= 0 else None
    if name == "line-height" and first.type == "number":
        return first.value * FONT_PIXELS
    if name in _LENGTHS or name == "font-size":
        length = pixels(first)
        may_be_negative = not name.endswith(("width", "height", "size"))
        return length if length is None or length >= 0 or may_be_negative else None
    return None


def significant(tokens: Iterable[Token]) -> list[Token]:
    return [token for token in tokens if token.type not in ("whitespace", "comment")]


def pixels(token: Token) -> float | None:
    if token.type == "function" and token.lower_name == "calc":
        terms = significant(token.arguments)
        return pixels(terms[0]) if len(terms) == 1 else None
    if token.type == "percentage":
        return float(token.value * _UNITS["vw"])
    # Mail is mostly shown in quirks mode, where a bare number means pixels.
    size = 1 if token.type == "number" else _UNITS.get(_unit(token))
    return float(token.value * size) if size else None


def _unit(token: Token) -> str:
    return token.lower_unit if token.type == "dimension" else ""


def _fraction(token: Token) -> float | None:
    scale = {"number": 1, "percentage": 100}.get(token.type)
    return _clamped(token.value / scale) if scale else None


def _clamped(value: float) -> float:
    return min(1.0, max(0.0, value))


def _colour(token: Token) -> Colour | str | None:
    try:
        colour = color4.parse_color(token)
        if colour is None or isinstance(colour, str):
            return colour
        if colour.space in ("hsl", "hwb"):
            colour = colour.to("srgb")
        # Wide gamuts are taken for sRGB, with which they share black and white.
        channels = [channel or 0 for channel in colour.coordinates]
        if colour.space.startswith(("lab", "lch", "okl", "xyz")):
            xyz = colour.to("lab").to("xyz-d50").coordinates
            linear = (sum(a * b for a, b in zip(row, xyz, strict=True)) for row in _XYZ_D50_TO_RGB)
            channels = [1.055 * _clamped(channel) ** (1 / 2.4) - 0.055 for channel in linear]
    except (ValueError, ArithmeticError):  # An empty function, or an absurd number.
        return None
    red, green, blue = map(_clamped, channels)
    return Colour(red, green, blue, colour.alpha)


def attribute_colour(value: str) -> Colour | None:
    """A colour in an HTML attribute, where any text means some colour (HTML standard, 2.3.6)."""
    value = value.strip().lower()[:128]
    if value in ("", "transparent", "currentcolor"):
        return None
    if re.fullmatch(r"[a-z]+|#[\da-f]{3}", value) and (
        named := parse_declarations(f"color:{value}")
    ):
        return named[0].value if isinstance(named[0].value, Colour) else None
    digits = re.sub("[^0-9a-f]", "0", value.removeprefix("#")) or "0"
    width = -(-len(digits) // 3)
    thirds = [digits.ljust(3 * width, "0")[at * width : (at + 1) * width][-8:] for at in range(3)]
    while len(thirds[0]) > 2 and all(third[0] == "0" for third in thirds):
        thirds = [third[1:] for third in thirds]
    return Colour(*(int(third[:2], 16) / 255 for third in thirds))


def _image(token: Token) -> Colour | str | None:
    """A gradient between equal colours is that colour. Any other image is "picture"."""
    if token.type == "function" and token.lower_name.endswith("gradient"):
        stops = set(filter(None, map(_colour, token.arguments)))
        return stops.pop() if len(stops) == 1 else "picture"
    is_url = token.type == "url" or (token.type == "function" and token.lower_name == "url")
    return "picture" if is_url else None


def _leaves_nothing(token: Token) -> bool:
    """Whether a shape, a transform or a filter leaves nothing of an element on the screen."""
    if token.type != "function":
        return False
    name, arguments = token.lower_name, [a for a in significant(token.arguments) if a != ","]
    lengths = [length for length in map(pixels, arguments) if length is not None]
    if not lengths:
        return False
    if name == "rect" and len(lengths) == 4:
        top, right, bottom, left = lengths
        return min(bottom - top, right - left) <= 1
    if name == "inset":
        return all(a.type == "percentage" and a.value >= 50 for a in arguments)
    if name.startswith("translate"):
        return max(map(abs, lengths)) >= 2 * OFF_SCREEN_PIXELS
    return name.startswith(("scale", "circle", "opacity")) and min(map(abs, lengths)) <= FAINT
