"""Tool calls with their input and result, for a session that an Author writes."""

import uuid

from tests.support.author import use

RAN = {"stdout": "", "stderr": "", "interrupted": False}


def call(session, name, given, text="fine", record=None, fails=False, seconds=0):
    call_id = f"toolu_{uuid.uuid4().hex}"
    session.response(use(call_id, name, **given)).pre(call_id, name, tool_input=given).wait(seconds)
    if fails:
        session.post(call_id, name, "PostToolUseFailure", tool_input=given, error=text)
    else:
        session.post(call_id, name, tool_input=given, tool_response=record or {})
    session.hook("PostToolBatch", tool_calls=[{"tool_use_id": call_id, "tool_name": name, "tool_response": text}])
    return session.result(call_id, text, is_error=fails, **({"toolUseResult": record} if record else {}))


def run(session, command, text="fine", seconds=0, **record):
    given = {"command": command, "description": uuid.uuid4().hex}
    return call(session, "Bash", given, text, RAN | {"stdout": text} | record, seconds=seconds)


def run_failing(session, command, text="Exit code 1\nno", seconds=0):
    given = {"command": command, "description": uuid.uuid4().hex}
    return call(session, "Bash", given, text, fails=True, seconds=seconds)


def edit(session, *lines):
    return call(session, "Edit", {"file_path": "a.py"}, record={"structuredPatch": [{"lines": list(lines)}]})


def open_pull_request(session, number):
    return run(session, "gh pr create --fill", f"https://example.com/acme/shop/pull/{number}")


def on_branch(session, branch):
    """Moves all that was written since the last `take` to a branch."""
    for step in session:
        if "gitBranch" in step.record:
            step.record["gitBranch"] = branch
    return session.take()
