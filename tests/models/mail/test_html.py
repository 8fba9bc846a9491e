import pytest

from junkd.models.mail.disguises import hidden_words
from junkd.models.mail.extract import Link
from junkd.models.mail.reading.message import extract
from tests.models.mail.composing import multipart, text_part
from tests.models.synthetic_mail import compose


def read(page):
    return extract(compose(page, kind="html"))


def styled(*styles):
    return [f'<div style="{style}">TEXT</div>' for style in styles]


def ruled(*sheets):
    element = '<div id="out"><i></i><b class="pad x" lang="en">TEXT</b></div>'
    return [f"<style>{sheet}</style>{element}" for sheet in sheets]


HIDDEN = [
    '<span style="font-size:0px">TEXT</span>',
    '<p style="opacity:0">TEXT</p>',
    '<font color="#FFFFFF">TEXT</font>',
    '<font color="fefefe">TEXT</font>',
    "<p hidden>TEXT</p>",
    '<table bgcolor="navy"><td><font color="#000080">TEXT</font></table>',
    '<div style="background:#123 none"><p><span style="color:rgb(17 34 51)">TEXT</span></div>',
    '<div style="font-size:0"><p style="margin:0;font-size:2em">TEXT</div>',
    '<div style="opacity:.2"><p style="opacity:20%">TEXT</div>',
    '<div style="display:none"><p style="display:block">TEXT</div>',
    '<style>q{display:none}</style><q data-css-inline="ignore">TEXT</q>',
    '<style data-css-inline="ignore">q{display:none}</style><q>TEXT</q>',
    '<span style="display:inline-block;width:0;overflow:hidden">TEXT</span>',
    '<style media="screen">.a{display:none}</style><div class="a">TEXT</div>',
    '<style>.a{display:none!important}</style><div class="a" style="display:block">TEXT</div>',
    '<svg><text opacity="0">TEXT</text></svg>',
    *styled(
        *("display: none", "DISPLAY:NONE!important", "display:/**/none", r"d\69splay:n\6f ne"),
        *("display:none;display:nonsense", "font-family:'a;b';display:none", "visibility:collapse"),
        *(
            "height:0;overflow:hidden",
            "max-height:0em;overflow-y:clip",
        ),
        *("font:0/0 a", "font:bold 1px Arial", "font-size:5%"),
        *("color:white", "color:#fff", "color:#FFFFFE", "color:#ffff", "color:rgb(100%,100%,100%)"),
        *(
            "color:hsl(0 0% 100%)",
            "color:hwb(0 100% 0%)",
        ),
        *("color:color(srgb 1 1 1)", "color:transparent", "color:rgba(0,0,0,.01)", "color:snow"),
        *("background:black", "color:red;background-color:currentColor"),
        *("position:absolute;left:-9999px", "text-indent:-100em", "margin-left:-5000px"),
        *("position:absolute;clip:rect(0,0,0,0)", "clip-path:inset(50%)", "transform:scale(0)"),
    ),
    *ruled(
        *(f"{selector}{{display:none}}" for selector in (".pad", "b", "#out", "div b", "div>b.x")),
        *(f"{selector}{{color:#fff}}" for selector in ("i+b", "i ~ .pad", "[lang=en]", "q, .pad")),
        *("b:nth-child(2){opacity:0}", "b:not(.y){font-size:0}", "body #out{display:none}"),
        *("@media screen{.pad{display:none}}", "@media not print{.pad{display:none}}"),
        *("@media (min-width:1px){.pad{display:none}}", "@supports (color:red){b{display:none}}"),
        *("#out .pad{display:none}.pad.x{display:inline}", ".pad{color:red}.x{color:white}"),
        *("<!-- .pad{display:none} -->", ".pad{display:none"),
        "@media print{b{color:red}} b::bad, {color:red} .pad{display:none}",
    ),
]
SHOWN = [
    '<div style="background:navy"><span style="color:#fff">TEXT</span></div>',
    '<table><tr bgcolor="#222"><td style="color:white">TEXT</table>',
    '<font color="white"><marquee bgcolor="#d81f26">TEXT</marquee></font>',
    '<table background="hero.jpg"><td style="color:white">TEXT</table>',
    '<div style="font-size:0"><div style="font-size:14px">TEXT</div></div>',
    '<div style="visibility:hidden"><p style="visibility:visible">TEXT</div>',
    '<div style="color:white"><a href="https://example.com">TEXT</a></div>',
    '<span style="height:0;overflow:hidden">TEXT</span>',
    '<table><td style="height:0;overflow:hidden">TEXT</table>',
    '<style media="print">.a{display:none}</style><div class="a">TEXT</div>',
    '<style>.a{display:none}</style><div class="a" style="display:block">TEXT</div>',
    '<style>a{background:#06c}</style><a href="x" style="color:#fff">TEXT</a>',
    "<noscript>TEXT</noscript>",
    "<style>p{color:red}</style><noscript><p>TEXT</noscript>",
    '<div style="background:var(--brand)"><p style="color:#fff">TEXT</div>',
    '<div style="color:#fff"><p style="color:oklch(.3 0 0)">TEXT</div>',
    *styled(
        *("height:0", "overflow:hidden", "height:0;min-height:2em;overflow:hidden", "mso-hide:all"),
        *("opacity:.6", "color:#ccc", "font-size:8px", "font:700 12px/0 a", "left:-9999px"),
        *("color:#fff;background:url(a.png)", "color:#fff;background:rgba(0,0,0,.5)"),
        *("color:#fff;background:linear-gradient(red,blue)", "display:none;display:block"),
        *("/* display:none; */", "content:';display:none;'", "border-color:white"),
    ),
    *ruled(
        *("@media print{.pad{display:none}}", "@media (max-width:600px){.pad{display:none}}"),
        *("@media (prefers-color-scheme:dark){.pad{color:#fff}}", "/* .pad{display:none} */"),
        *(".pad:hover{display:none}", ".pad::before{display:none}", "p .pad{display:none}"),
        *("body>.pad{display:none}", ".pad{display:none}#out b{display:inline}"),
        *("#out{background:#111}.pad{color:#fff}", ".other{display:none}"),
    ),
]


@pytest.mark.parametrize("page", HIDDEN)
def test_hidden_text_is_set_apart(page):
    message = read(f"{page}<p>seen</p>")
    assert (message.html_text, message.hidden_text) == ("seen", "TEXT")


@pytest.mark.parametrize("page", SHOWN)
def test_text_that_can_be_read_is_not_hidden(page):
    message = read(page)
    assert (message.html_text, message.hidden_text) == ("TEXT", "")


def test_a_linked_style_sheet_is_not_loaded(tmp_path):
    (sheet := tmp_path / "sheet.css").write_text("p{display:none}")
    links = f'<link rel="stylesheet" href="{sheet}"><link rel="stylesheet" href="{sheet.as_uri()}">'
    message = read(f"{links}<style>@import url({sheet});p{{color:red}}</style><p>TEXT")
    assert message.html_text == "TEXT"


def test_the_body_sets_the_colours_of_the_page():
    message = read('<body bgcolor=black text=white>seen <font color="#000">unseen</font></body>')
    assert (message.html_text, message.hidden_text) == ("seen", "unseen")


def test_html_is_read_as_it_is_seen():
    message = read(
        "<style>p {color: red}</style><p>vi<b></b>sible</p><p>next</p>"
        '<a href="https://example.com/x">our bank</a><img src="cid:logo">'
    )
    assert message.html_text == "visible next our bank"
    assert message.links == (Link("https://example.com/x", "our bank"),)
    assert message.images == ("cid:logo",)


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("pi<div hidden>x</div>lls", "pills"),
        ("pi<span hidden> </span>lls", "pills"),
        ("pi<br hidden>lls", "pills"),
        ('pi<span style="display:inline-block">l</span><img width=0>ls', "pills"),
        ("one<br>two<div></div>three<table><td>four<td>five</table>", "one two three four five"),
        ("<b>one</b> <b>two</b>", "one two"),
    ],
)
def test_words_part_where_they_do_on_screen(page, text):
    assert read(page).html_text == text


def test_a_hidden_link_leads_nowhere():
    message = read(
        '<p hidden><a href="//a.example"><img></a><p><a href="//b.example" style="color:#fff">b</a>'
        '<a href="//c.example" style="font-size:0"><img>c</a><form action="//d.example"></form>'
    )
    assert message.urls == ["//c.example", "//d.example"]


def test_a_link_may_be_broken_over_lines():
    assert read('<a href=" ht\ntps://sh\top.example">a</a>').urls == ["https://shop.example"]


def test_one_part_cannot_hide_the_next():
    raw = multipart(text_part("<div hidden><!--", "html"), text_part("<p>seen", "html"))
    assert extract(raw).html_text == "seen"


def test_a_copy_for_small_screens_and_padded_preview_text_are_no_hidden_words():
    text = "Your order has been sent and will arrive tomorrow"
    preview = "Arriving soon" + "&zwnj;&nbsp;&#847;" * 100
    assert hidden_words(read(f"<p hidden>{preview}<p>{text}<p hidden>{text}")) == 2
