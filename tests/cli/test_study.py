import re

import pytest

from tests.course.markets import market, write_market


@pytest.fixture
def options(tmp_path):
    return write_market(market(days=40, stocks=5), tmp_path)


def test_the_page_and_the_text(cli, options, browser):
    lines = cli("study", *options, "--html", "page.html").stdout.splitlines()
    assert "of 20 unseen days" in lines[0]
    assert max(map(len, lines)) <= 100
    page = browser("page.html")
    assert (len(page.charts), page.broken_charts, page.overflows) == (1, 0, False)
    assert "not a forecast" in page.text


def test_refreshing_changes_the_marked_places_only(cli, options, tmp_path):
    essay = tmp_path / "essay.md"
    essay.write_text(
        "Of <!--unseen days-->9<!--/--> days.\n\n<!--small sets--><!--/-->\n\n![](a/study-stumps.svg)\n"
    )
    cli("study", *options, "--refresh", essay)
    assert re.fullmatch(
        r"Of <!--unseen days-->20<!--/--> days.\n\n<!--small sets-->\n\n(\|.*\|\n){8}\n<!--/-->\n\n!\[.*\)\n",
        essay.read_text(),
    )
    assert "<svg" in (tmp_path / "a/study-stumps.svg").read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"Plain.", "marks no place"), (b"<!--x--><!--/-->", "asks for 'x'"), (b"\xff\xfe", "UTF-8")],
)
def test_an_unfit_essay_is_left_alone(cli, options, tmp_path, content, message):
    (tmp_path / "essay.md").write_bytes(content)
    assert message in cli("study", *options, "--refresh", "essay.md", fails=True).stderr
    assert (tmp_path / "essay.md").read_bytes() == content
