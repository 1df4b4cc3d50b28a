"""An MCP server on stdio with a prompt, `login`, and a tool, `get`, that asks the user a question."""

import json
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def answer(method, params):
    if method == "initialize":
        offers = {"capabilities": {"tools": {}, "prompts": {}}, "serverInfo": {"name": "test", "version": "1"}}
        return {"protocolVersion": params["protocolVersion"]} | offers
    if method == "tools/call":
        question = {"message": "Go on?", "requestedSchema": {"type": "object", "properties": {}}}
        send(id="question", method="elicitation/create", params=question)
        sys.stdin.readline()
        return {"content": [{"type": "text", "text": "done"}]}
    return {
        "tools/list": {"tools": [{"name": "get", "inputSchema": {"type": "object"}}]},
        "prompts/list": {"prompts": [{"name": "login"}]},
        "prompts/get": {"messages": [{"role": "user", "content": {"type": "text", "text": "Log in"}}]},
    }.get(method)


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params", {}))
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
            send(id=request["id"], **reply)
