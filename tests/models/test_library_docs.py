import doctest
import re
import runpy
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_examples_in_the_library_page_are_true(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = str(DOCS / "library.md")
    result = doctest.testfile(
        page, module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert result.attempted and not result.failed


def test_the_script_draws_every_figure_of_the_maths_page(tmp_path):
    runpy.run_path(str(DOCS / "draw_boundaries.py"))["draw_all"](tmp_path)
    shown = set(
        re.findall(
            r"\(\.\./images/(.+?)\)", (DOCS / "internals/maths.md").read_text(encoding="utf-8")
        )
    )
    assert shown == {path.name for path in tmp_path.iterdir()}
    assert all((DOCS / "images" / name).exists() for name in shown)
