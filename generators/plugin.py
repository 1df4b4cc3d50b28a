"""The files that make this repository a Claude Code plugin, and a marketplace that lists it."""

import json

from hooktrace import __version__
from hooktrace.claude.catalogue import SAFE_VERSION, wired_events
from hooktrace.setup import hooks

FOLDER = ".claude-plugin"
NAME = "hooktrace"
DESCRIPTION = "Claude Code sessions as OpenTelemetry traces and Prometheus metrics. Needs hooktrace on the PATH."


def files() -> dict[str, str]:
    project = {"name": NAME}
    documents = {
        "plugin.json": {
            "name": NAME,
            "version": __version__,
            "description": DESCRIPTION,
            "author": project,
            "license": "MIT",
            "hooks": f"./{FOLDER}/hooks.json",
        },
        "marketplace.json": {
            "name": NAME,
            "owner": project,
            "metadata": {"description": "The hooktrace plugin."},
            "plugins": [{"name": NAME, "source": "./", "description": DESCRIPTION}],
        },
        # One file serves every client, and an event name that a client does not know disables all of it there.
        "hooks.json": hooks.wire({}, wired_events(SAFE_VERSION), hooks.plugin_command()),
    }
    return {f"{FOLDER}/{name}": json.dumps(document, indent=2) + "\n" for name, document in documents.items()}
