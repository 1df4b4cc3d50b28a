import re

import pytest

import generators
from tests.support.tools import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def test_generated_files_are_current():
    stale = [name for name, text in generators.files().items() if (REPOSITORY / name).read_text() != text]
    assert not stale, "run `make generate`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_spans_page_names_every_attribute():
    sources = [
        *REPOSITORY.glob("exporter/hooktrace/tracing/*.py"),
        REPOSITORY / "exporter/hooktrace/delivery/resource.py",
    ]
    pattern = (
        r'"((?:hooktrace|gen_ai|vcs|http|error|exception|session|prompt|service|user|deployment|telemetry)\.[\w.]+)"'
    )
    names = {name for source in sources for name in re.findall(pattern, source.read_text())}
    page = (REPOSITORY / "docs/spans.md").read_text()
    assert len(names) > 50
    assert sorted(name for name in names if f"`{name}`" not in page) == []
