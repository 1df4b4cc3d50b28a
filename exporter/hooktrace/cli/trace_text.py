"""The text that `show` adds to a trace."""

from collections.abc import Iterator

from hooktrace.cli.text_lines import Line
from hooktrace.home import Home
from hooktrace.reports.traces import Node
from hooktrace.reports.units import local_time
from hooktrace.store.database import Database
from hooktrace.store.sessions import Summary
from hooktrace.text import details, labels, titles
from hooktrace.text.sources import Sources

SHOWN_OF_ID = 6
DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class TraceText:
    def __init__(self, home: Home, db: Database, summary: Summary, nodes: list[Node]) -> None:
        self._source, self._spans = Sources(home, db).of(summary), [node.span for node in nodes]
        self._placed = labels.place(self._spans)
        self._labels = labels.Labels(self._source, self._placed)

    def of_session(self) -> dict[str, str]:
        return {"title": titles.title(self._source), "text_problem": self._source.problem}

    def of_span(self, node: Node) -> dict[str, str]:
        text, error = self._labels.of(node.span)
        return {"label": text, "error": error}

    def heading(self) -> list[Line]:
        problem = self._source.problem
        return [[(problem, "yellow") if problem else (titles.title(self._source), "bold")]]

    def below_spans(self) -> dict[int, list[Line]]:
        """By span id. The first line begins with the start of that id, which `--span` takes."""
        below: dict[int, list[Line]] = {}
        turns = 0
        for span in self._spans:
            text, error = self._labels.of(span)
            if span.kind == "turn":
                turns += 1
                text = " · ".join(filter(None, [f"Turn {turns}", local_time(span.start, "%H:%M:%S"), text]))
            if text or error:
                below[span.id] = [[(f"{span.id:016x}"[:SHOWN_OF_ID], "dim"), "  ", text]]
            if error:
                below[span.id].append([" " * (SHOWN_OF_ID + 2), (error, "red")])
        return below

    def sections(self, node: Node) -> list[details.Section]:
        return details.sections(self._source, self._placed, node.span.id)

    def section_lines(self, node: Node) -> Iterator[Line]:
        for section in self.sections(node):
            yield []
            yield [(section.title, "bold")]
            for line in section.text.expandtabs(4).splitlines():
                style = DIFF_STYLES.get(line[:1], "") if section.form == "diff" else "red" * (section.form == "error")
                yield ["  ", (line, style)]
