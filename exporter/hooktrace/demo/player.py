"""Plays scripts in real time, as Claude Code would: it appends rows and runs the hook command."""

import heapq
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

from hooktrace.demo.script import Script
from hooktrace.tracing.spans import SECOND


def play(scripts: list[Script], hook_command: str, claude_folder: Path, environment: Mapping[str, str]) -> None:
    # A process stands in for each client, and ends with its script: with no SessionEnd, that is a killed client.
    clients: dict[int, subprocess.Popen[bytes]] = {}
    numbered = ([(step, number) for step in script] for number, script in enumerate(scripts))
    try:
        for step, number in heapq.merge(*numbered, key=lambda pair: pair[0].at):
            time.sleep(max(0, step.at - time.time_ns()) / SECOND)
            if number not in clients:
                clients[number] = subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=environment)
            if step.file:
                step.append(claude_folder)
            else:
                variables = {**environment, "CLAUDE_PID": str(clients[number].pid)}
                subprocess.run(["sh", "-c", hook_command], input=step.line(claude_folder), env=variables, check=True)
            if step is scripts[number][-1]:
                clients.pop(number).communicate()
    finally:
        for client in clients.values():
            client.communicate()
