"""Looks for planted secrets in all that hooktrace keeps, sends and prints."""

import re

MARK = "zqsecret"
_AROUND = re.compile(rb".{0,40}" + MARK.encode() + rb".{0,12}", re.DOTALL | re.IGNORECASE)


def leaks(state, *backends, machine=None):
    """Where the mark was found, and what stands around it."""
    places = {file.name: file.read_bytes() for file in state.rglob("*") if file.is_file()}
    for number, request in enumerate(request for backend in backends for request in backend.seen):
        places[f"{request.path} {number}"] = request.body
    if machine:
        places["/metrics"] = machine.metrics().encode()
        for command in ("events --limit 1000", "sessions --json", "report --by tool --json", "status --json"):
            places[command] = machine.run(*command.split(), check=False).stdout.encode()
    found = [(place, data) for place, data in places.items() if MARK.encode() in data.lower()]
    return [(place, _AROUND.search(data, max(0, data.lower().find(MARK.encode()) - 40))[0]) for place, data in found]
