import pytest

from nbcli.sources.html import HtmlReader


@pytest.mark.parametrize(
    ("html", "seen"),
    [
        ("caf&eacute; &amp; &#x4e2d;", "café & 中"),
        ("pr<b>i</b>z<!-- noise -->e", "prize"),
        ("<p>one</p><p>two<br>three</p><table><td>four<td>five</table>", "one two three four five"),
        ("<html><body>one</body></html>two", "one two"),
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
