"""A request's whole input, in a form in which nothing can hide from the person who approves it."""

import json
import re
from typing import Any

from hooktrace.answering.decisions import Option, Question, questions_in

_UNUSUAL = re.compile(r"[^ -~\n\t]")


def visible(text: str) -> str:
    """Control characters, changes of writing direction and characters of no width are written as escapes."""
    return _UNUSUAL.sub(lambda match: match[0] if match[0].isprintable() else ascii(match[0])[1:-1], text)


def fields(tool_input: dict[str, Any]) -> list[tuple[str, str]]:
    return [
        (visible(name), visible(value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)))
        for name, value in tool_input.items()
    ]


def questions(tool: str, tool_input: dict[str, Any]) -> list[Question]:
    return [
        Question(
            visible(one.question),
            [Option(*map(visible, (option.label, option.description, option.preview))) for option in one.options],
            one.multi_select,
        )
        for one in questions_in(tool, tool_input)
    ]
