import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_reference_is_current():
    # In a process of its own, as click keeps the help option that a command first had.
    page = subprocess.check_output([sys.executable, ROOT / "packaging/reference.py"], text=True)
    assert (ROOT / "docs/reference.md").read_text() == page, "Run `make docs`."


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    def links(page):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        return {(page.parent / target).resolve() for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)}

    assert [link for page in PAGES for link in links(page) if not link.exists()] == []
    assert set(PAGES[1:]) - links(PAGES[0]) == set()
