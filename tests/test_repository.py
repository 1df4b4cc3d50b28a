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


def test_attribute_keys_are_spelled_only_where_they_are_declared():
    pattern = r'"(?:hooktrace|gen_ai|vcs|http|error|exception|session|prompt|process)\.[\w.{}]+"'
    sources = [
        source
        for folder in ("claude", "tracing", "ingest", "store", "reports", "web")
        for source in REPOSITORY.glob(f"exporter/hooktrace/{folder}/*.py")
    ]
    assert [source.name for source in sources if re.search(pattern, source.read_text())] == ["attributes.py"]
