import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.features.normalise import normalise
from nbcli.sources import limits
from nbcli.sources.html.reader import HtmlReader


@pytest.mark.parametrize(
    ("html", "seen"),
    [
        ("caf&eacute; &amp; &#x4e2d;", "café & 中"),
        ("pr<b>i</b>z<!-- noise -->e", "prize"),
        ("<p>one</p><p>two<br>three</p><table><td>four<td>five</table>", "one two three four five"),
        ("<html><body>one</body></html>\ntwo", "one two"),
        ("<frameset></frameset><p>one", "one"),
        ("<table><td>two</td>one</table>", "one two"),
        ("<title>no</title><style>p {}</style><script>no()</script>yes", "yes"),
        ('<meta charset="gbk">café', "café"),
        ("<div hidden>no</div>yes", "yes"),
        ('<p style="DISPLAY: none !important">no <b>no</b></p>yes', "yes"),
        ('<p style="font-size:0px">no <b style="font-size:12px">yes</b></p>', "yes"),
        ('<p style="visibility:hidden">no <b style="visibility:visible">yes</b></p>', "yes"),
        ('<p style="opacity:0">no</p><p style="opacity:0.5">yes</p>', "yes"),
        ('<body bgcolor="white"><font color="#FFFFFF">no</font>yes', "yes"),
        ('<body bgcolor="black"><font color="white">yes</font>', "yes"),
        ('<style>.a {display:none}</style><p class="a">no</p>yes', "yes"),
        ('<style>@media print {.a {display:none}}</style><p class="a">yes</p>', "yes"),
        ("", ""),
    ],
)
def test_html_is_read_as_it_is_seen(html, seen):
    assert HtmlReader().read(html).split() == seen.split()


@pytest.mark.parametrize(("name", "start"), [("page.html", ""), ("page", "<!DOCTYPE html>")])
def test_a_page_is_known_by_its_name_or_its_start(read, name, start):
    assert read(start + "<p>one <i>two</i></p>", name)[0].text.split() == ["one", "two"]


def words_of(html):
    return HtmlReader().read(html).split()


def styled(css, body='<p class="a b" id="c">maybe</p>'):
    return f"<style>{css}</style>{body}"


HIDING = [
    "opacity:1%",
    "text-indent:-" + "9" * 5_000 + "px",
    "disp\\6c ay:/**/none",
    "display:none; display:nonsense",
    "display:none!important; display:block",
    "font:bold 0/0 serif",
    "font-size:1px",
    "max-height:0; overflow:hidden",
    "width:0; overflow-x:hidden",
    "position:fixed; top:-80em",
    "margin-left:-5000px",
    "text-indent:-999em",
    "position:absolute; clip:rect(0,0,0,0)",
    "transform:scale(0)",
    "color:transparent",
    "color:#fefefe; background:hsl(0 0% 100%) none",
    "color:navy; background-color:currentcolor",
]
HARMLESS = [
    "display:none; display:block",
    "content:';display:none;'",
    "background:url(a;display:none;b)",
    "font:700 12px/0 serif",
    "height:0",
    "height:0; overflow:hidden; padding-bottom:50%",
    "height:0; overflow:hidden; display:inline",
    "height:0; min-height:2em; overflow:hidden",
    "left:-9999px",
    "clip-path:inset(60px 10%)",
    "clip-path:circle(50% at 0 0)",
    "clip-path:polygon(0 0, 100% 0, 0 100%)",
    "transform:translate(-50%, -50%)",
    "filter:opacity(50%) blur(0)",
    "-webkit-text-fill-color:transparent; background:linear-gradient(red, blue)",
    "color:#fff",
    "color:#fff; background:#fff url(night.png)",
    "color:#ccc; background:#fff",
    "color:var(--ink); background:var(--ink)",
]


@pytest.mark.parametrize("style", HIDING + HARMLESS, ids=lambda style: style[:60])
def test_a_style_does_the_same_in_an_attribute_and_in_a_sheet(style):
    seen = ["maybe"] * (style in HARMLESS)
    assert words_of(f'<p style="{style}">maybe</p>') == seen
    assert words_of(styled(f"p {{{style}}}")) == seen


NONE, BLOCK = "{display:none}", "{display:block}"


@pytest.mark.parametrize(
    "html",
    [
        styled(f"#c {NONE} .a.b {BLOCK}"),
        styled(f"p {{display:none !important}} #c {BLOCK}"),
        styled(f"<!-- body > [id^=c]:last-child, q {NONE} -->"),
        styled(f"i + p {NONE}", "<i></i><p>maybe</p>"),
        styled(f"div:has(b) i ~ :nth-of-type(2) {NONE}", "<div><i></i><b></b><b>maybe</b></div>"),
        styled(f"@media only screen and (min-width:1px) {{.a {NONE}}}"),
        styled(f"br + .Up {NONE}", "<br><b CLASS='x Up'>maybe"),
        styled(f"q:hover, :not(.q) > .a {NONE}"),
        styled(f"@media not print {{.a {NONE}}}"),
        styled(f".a {NONE} @media print {{.a {BLOCK}}}"),
        styled(".a {color:white}", '<body bgcolor=ffffff><p class="a">maybe'),
        styled("p {overflow:hidden}", '<p style="height:0">maybe'),
        styled("p {position:absolute}", '<p style="left:-2000px">maybe'),
        styled("div " * 40 + NONE, "<div>" * 200 + "maybe"),
        styled("q" + " ~ p" * 30 + NONE, "<q></q>" + "<p></p>" * 200 + "<p>maybe"),
        styled(
            f""":root [class~=b][id^='c'][title$=" z"] {NONE}""",
            "<p class='a b' id=c title='y z'>maybe",
        ),
        styled(f"[CLASS*='A B' i] {NONE}"),
        styled(f"@import url(a;b); /* }} */ q {{content:'}}'}} * > center {NONE}", "<center>maybe"),
        styled("b {display:block}", '<b style="text-indent:-9999px">maybe'),
        styled(f"html:first-child {NONE}"),
        styled(f".a {NONE} @media (max-width:600px) {{.a {{display:block; font-size:0}}}}"),
        '<p style="color:red"><b style="background:red">maybe',
        '<i style="content:\'"></i><i style="/*"></i><p style="display:none">maybe',
        f"<p>maybe</p><style>p {NONE}</style>",
        '<p style="font-size:0"><b style="font-size:2em">maybe',
        '<body bgcolor=black text="#000">maybe',
    ],
)
def test_the_cascade_hides(html):
    assert words_of(html) == []


@pytest.mark.parametrize(
    "html",
    [
        styled(f".a {NONE} .b {BLOCK}"),
        styled(f"#c {NONE}", '<p id=c style="display:block">maybe'),
        styled(f"p {BLOCK}", "<p hidden>maybe"),
        styled("p {display:block !important}", '<p style="display:none">maybe'),
        styled(f"div .a, .a:hover, .a::before {NONE}"),
        styled(f".a, ?? {NONE}"),
        styled(f":lexbor-contains() p {NONE}"),
        styled(f"p:lexbor-contains(maybe) {NONE}"),
        styled(f":is() p, .a {NONE}"),
        styled(f"@media (max-width:600px) {{.a {NONE}}}"),
        styled(f".a {NONE} @media (max-width:600px) {{.a {BLOCK}}}"),
        styled(f"@media (prefers-color-scheme:dark) {{.a {NONE}}}"),
        styled("b {color:red}", "<body bgcolor=white><font color=white><b>maybe"),
        f"<!--[if mso]><style>p {NONE}</style><![endif]--><p>maybe",
        f'<p title="<style>p {NONE}</style>">maybe',
        '<body bgcolor=white><font color=white><a href="x">maybe</a>',
        '<p style="font-size:0"><font size=2>maybe',
        styled(f"q {{content:'}} p {NONE}'}} [id=cc], [class~=' '], [id$=x] {NONE}"),
        styled(f"@supports (color:red) {{p {NONE}}} @keyframes x {{p {NONE}}}"),
        styled(".a {font-size:9px}", '<p style="font-size:0"><b class=a><script></script>maybe'),
        styled(f"q p, body > p, q + p, p ~ p {NONE}", "<div><q></q><br><p>maybe"),
        "<embed hidden>maybe",
        styled("q " + "div " * 40 + NONE, "<q></q>" + "<div>" * 200 + "maybe"),
        styled(f"q p {NONE} i p {NONE}", "<q></q><i></i><p>maybe"),
        "<body text=black bgcolor=black><font color=white><center>maybe</center></font>",
    ],
)
def test_the_cascade_shows(html):
    assert words_of(html) == ["maybe"]


@pytest.mark.parametrize(
    "html",
    [
        styled(":is(q " + "div " * 40 + ")" + NONE, "<div>" * 200),
        styled(":has(" * 5 + "q" + ")" * 5 + NONE, "<div>" * 200),
        styled(" ".join(f"[t~=z{n}] {NONE}" for n in range(1_000)), f"<p t='{'a ' * 500_000}'>"),
        styled(f"* {NONE}" * 2_000, "<p></p>" * 2_000),
    ],
    ids=["ancestors", "nested searches", "long attribute", "rules times elements"],
)
def test_styles_that_take_too_long_hide_nothing_and_say_so(html, monkeypatch):
    monkeypatch.setattr(limits, "STYLE_STEPS", 200_000)
    reader = HtmlReader()
    assert reader.read(html + "<b hidden>maybe</b>").split() == ["maybe"]
    assert "hidden text was read too" in reader.note


def test_a_rule_that_shows_words_shows_the_space_between_them():
    body = '<p style="font-size:0"><b class=a>one<i> </i>two'
    assert words_of(styled(".a {font-size:9px}", body)) == ["one", "two"]


def numbered(template, count):
    return "".join(template.format(number) for number in range(count))


PARAGRAPHS = "<p>x</p>" * 2_000


@pytest.mark.parametrize(
    "html",
    [
        f"<div>{numbered('<font id={}>', 500)}</div>{PARAGRAPHS}",
        f"<div>{numbered('<font id={}><!--</font>-->', 500)}</div>{PARAGRAPHS}",
        f"<!--<b t='--><div>{numbered('<I id={}>', 500)}</div>{PARAGRAPHS}",
        f"<div><a title='>{'a' * 100_000}'></div>{PARAGRAPHS}",
        f"<p {numbered('a{} ', 30_000)}>",
        numbered("<body a{}>", 30_000),
        "<div title='</div>'>" * 30_000,
        "<svg>" + "<td>" * 30_000,
    ],
    ids=[
        "copies",
        "false ends",
        "false start",
        "long copy",
        "attributes",
        "merged",
        "depth",
        "svg",
    ],
)
def test_a_page_is_cut_before_it_costs_the_parser_too_much(html):
    reader = HtmlReader()
    words = reader.read(f"<p>first</p>{html} last").split()
    assert words[0] == "first" and "last" not in words
    assert "steps in parsing HTML" in reader.note


@pytest.mark.parametrize(
    "row",
    [
        "<tr><td><b id={0}><a href=u>x</a></b></td></tr>",
        "<tr><td><a href=u id={0}><!--[if mso]><i></i><![endif]-->x</a>",
        "<tr><td><font size=2>x",
    ],
)
def test_a_long_ordinary_page_is_read_whole(row):
    reader = HtmlReader()
    assert reader.read(f"<table>{numbered(row, 3_000)}</table>").split() == ["x"] * 3_000
    assert reader.note is None


@pytest.mark.parametrize("value", ["none;font-size:12px", ";width:100px", "rgb(", "9" * 400])
def test_nonsense_in_a_colour_attribute_hides_nothing(value):
    assert words_of(f'<body bgcolor="{value}"><font color="{value}">maybe') == ["maybe"]


def with_style(style):
    return f'<div style="{style}">maybe</div>'


def for_outlook(html, condition="mso"):
    return f"<!--[if {condition}]>{html}<![endif]-->"


@pytest.mark.parametrize(
    ("html", "before", "now"),
    [
        ("one<img alt='two three'>four", "onefour", "one two three four"),
        ("<p hidden><img alt=no></p><img alt=no width=1 height=1>", "", ""),
        ("<p style='font-size:0'><amp-img alt=one></amp-img>", "", "one"),
        ("<style amp4email-boilerplate>body{visibility:hidden}</style><p>one", "", "one"),
        ("one" + for_outlook("<p>two</p>", "(gte mso 9)|(IE)"), "one", "one two"),
        (for_outlook("two") + "<html>one", "one", "one two"),
        (for_outlook("<center>one</center>") + "<p>one</p>", "one", "one"),
        (for_outlook("<div hidden>no") + "one" + for_outlook("</div>two"), "one", "one two"),
        (for_outlook("no", "!mso") + for_outlook("no", "IE") + "<!-- no -->", "", ""),
        (for_outlook("<xml><o:dpi>96</o:dpi></xml>") + f"<p hidden>{for_outlook('no')}", "", ""),
        ("<noframes>maybe</noframes>", "maybe", ""),
        (with_style("clip-path:circle(0 at 50% 50%)"), "maybe", ""),
        (with_style("clip-path:inset(50%)"), "maybe", ""),
        (with_style("clip-path:inset(0 100% 0 0)"), "maybe", ""),
        (with_style("clip-path:polygon(0 0, 0 0, 0 0)"), "maybe", ""),
        (with_style("transform:rotate(3deg) translate(0, -80em)"), "maybe", ""),
        (with_style("transform:translateX(9999px)"), "maybe", ""),
        (with_style("filter:blur(1px) opacity(0%)"), "maybe", ""),
        (with_style("color:red; -webkit-text-fill-color:transparent"), "maybe", ""),
    ],
)
def test_tokenizer_3_reads_otherwise_than_those_before_it(html, before, now):
    assert HtmlReader(2).read(html).split() == before.split()
    assert HtmlReader(3).read(html).split() == now.split()


BACKWARDS = "direction:rtl; unicode-bidi:bidi-override"


@pytest.mark.parametrize(
    ("html", "seen"),
    [
        ("a <bdo dir=rtl>ezirp eerf</bdo> now", "a free prize now"),
        ("<bdo dir=RTL>ez<b>ir</b>p\n<i hidden>on</i>eerf</bdo>", "free prize"),
        ("<bdo dir=rtl>eerf<br>ezirp</bdo> now", "free prize now"),
        ("<bdo dir=rtl>rf</bdo><bdo dir=rtl>ee</bdo>", "free"),
        ("<bdo dir=rtl>won <bdo dir=ltr>prize</bdo> <bdo>eerf</bdo> a</bdo>", "a free prize now"),
        ("<bdo dir=rtl style='font-size:0'>on<b style='font-size:9px'>eerf", "free"),
        ("<p dir=rtl><bdo>eerf</bdo></p>", "free"),
        (f"a<p style='{BACKWARDS}'>eerf</p>prize", "a free prize"),
        (styled(f"b {{{BACKWARDS}}}", "fr<b>irp ee</b>ze"), "free prize"),
        ("<p dir=rtl>one <bdo dir=ltr>two</bdo> <b style='direction:rtl'>three", "one two three"),
        ("<bdo dir=rtl style='unicode-bidi:normal'>one</bdo><bdo dir=rtl></bdo>", "one"),
        ("<bdo dir=rtl>שלום עולם</bdo>", "שלום עולם"),
        ("<svg><desc>no <a href=u>no</a></desc><g><metadata>no</metadata><text>one", "one"),
        ("<desc>one</desc> <svg><foreignObject><desc>two", "one two"),
    ],
)
def test_tokenizer_4_reads_overrides_and_drawings_as_they_are_seen(html, seen):
    reader = HtmlReader(4)
    assert normalise(reader.read(html)).split() == seen.split()
    assert reader.links == ()


def test_tokenizer_3_reads_overrides_and_drawings_as_they_are_written():
    html = "<bdo dir=rtl>eerf</bdo> <svg><desc>logo"
    assert HtmlReader(3).read(html).split() == ["eerf", "logo"]


def test_outlook_has_links_of_its_own_and_alt_is_not_the_text_of_a_link():
    reader = HtmlReader()
    reader.read("<a href=u><img alt=shop.test></a>" + for_outlook("<a href=v>one</a>"))
    assert list(reader.links) == [("", "u"), ("one", "v")]


CSS_PIECES = [
    *"{}();:,!#.*>+~[]=\"'\\/%@ 0p",
    "1e999",
    "9" * 400,
    "-",
    "px",
    "a",
    "none",
    "/*",
    "*/",
]
CSS_PIECES += ["color:", "rgb(", "lab(", "color(", "font:", "opacity:", "display:", "clip:rect("]
CSS_PIECES += ["@media ", "(min-width:", ":not(", ":has(", ":nth-child(", ":lang(", ":enabled"]
CSS_PIECES += ["clip-path:", "inset(", "polygon(", "transform:", "translate(", "50%", "[id", "~="]
SELECTOR_PIECES = [*"p*,>+~ )[]|\\'", ".a", "#c", "id", "=", "2n", " of ", ":root", "::"]
SELECTOR_PIECES += [":is(", ":not(", ":has(", ":where(", ":nth-child(", ":current(", ":lang("]
SELECTOR_PIECES += [":is()", ":not()", ":has()", ":lexbor-contains()", ":lexbor\\-contains()"]


@given(st.lists(st.sampled_from(SELECTOR_PIECES), max_size=6).map("".join))
def test_no_selector_makes_a_page_unreadable(selector):
    assert words_of(styled(f"{selector} p {NONE}")) in ([], ["maybe"])


@given(st.lists(st.sampled_from(CSS_PIECES)).map("".join))
def test_no_style_on_one_element_reaches_text_outside_it(css):
    attribute = css.replace('"', "&quot;")
    sheets = (
        f"<style>#x {{{css.replace('}', '')}}}</style><style>#x{css.replace(',', '')}{NONE}</style>"
    )
    assert "kept" in words_of(f'{sheets}kept <div><p id=x style="{attribute}">maybe</p></div>')


@pytest.mark.parametrize(
    ("html", "links"),
    [
        (
            '<a href=" http://a.test/\n?x&amp;y">my <b>bank</b>\n</a> now',
            [("my bank", "http://a.test/?x&y")],
        ),
        ("<a href=u>one<i hidden>no</i></a><a href=u>one</a>", [("one", "u")]),
        ("<a href=u><img src=p></a><a href=v></a><img src=p>", [("", "u")]),
        ("<a href=u>\n<table><td>one</table></a>", [("", "u")]),
        ("<a href=u><b>one <a href=v>two", [("one", "u"), ("two", "v")]),
        ('<base href="http://a.test/b/"><a href=c>one</a>', [("one", "http://a.test/b/c")]),
        ("<p hidden><a href=u>no<img src=p></a></p><a name=n>no</a><a href=#n>no</a>", []),
        (styled(f".a {NONE}", "<a class=a href=u>no</a><a href=v>one</a>"), [("one", "v")]),
    ],
)
def test_links_are_what_is_shown_and_where_it_leads(html, links):
    reader = HtmlReader()
    assert "a.test" not in reader.read(html)
    assert list(reader.links) == links
