"""The examples in docs/, so that the tests run what a reader would copy."""

import re

from tests.support.tools import REPOSITORY


def page(name):
    return (REPOSITORY / "docs" / f"{name}.md").read_text()


def examples(name, heading, language):
    """The code blocks in one language between a heading and the next."""
    section = re.search(rf"^##+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", page(name), re.M | re.S)[1]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S)


def exact_queries():
    """Tokens by type, and cost by team."""
    return examples("gateway", "Exact totals", "promql")
