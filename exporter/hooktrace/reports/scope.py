"""What a report covers, as a condition on the tables of sums."""

from typing import NamedTuple

from hooktrace.reports.period import Period
from hooktrace.store import projects
from hooktrace.store.sums import SLOT


class Scope(NamedTuple):
    period: Period
    project: str = ""

    @property
    def condition(self) -> str:
        of_project = f" AND session IN (SELECT key FROM sessions WHERE {projects.MATCHES})" if self.project else ""
        return f"slot BETWEEN :first AND :last{of_project}"

    @property
    def first(self) -> int:
        return self.period.since // SLOT

    @property
    def last(self) -> int:
        return (self.period.until - 1) // SLOT

    def parameters(self, **more: object) -> dict[str, object]:
        return {"first": self.first, "last": self.last, "project": self.project} | more
