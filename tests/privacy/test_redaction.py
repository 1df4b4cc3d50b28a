"""Captured text loses its secrets, however it is written and wherever it stands in a value."""

import json

import pytest
from msgspec import Raw

from hooktrace.config import Capture, Exclude, parse
from hooktrace.privacy.redaction import MARGIN, WITHHELD
from hooktrace.privacy.rules import Privacy
from tests.support.author import Author


def kept(value, length=2000, redact=(r"\bCUST-\d+",)):
    privacy = Privacy(parse(Capture, {"prompts": True, "max_length": length, "redact": list(redact)}), Exclude())
    return privacy.capture("prompts", value)["prompts"]


def raw(value):
    return Raw(json.dumps(value).encode())


# Each has 4242 in every part that is secret.
SECRETS = [
    "ghp_4242424242424242aaaa",
    "sk-ant-api03-4242424242424242",
    "sk_live_4242424242424242",
    "AKIA4242424242424242",
    "eyJhbGci4242.eyJzdWIi4242.c2ln4242",
    "CUST-4242",
    "export API_KEY=4242",
    "DB_PASSWORD=a4242,b;4242",
    '{"password": "two 4242 \\" 4242"}',
    "'password' => 'x 4242'",
    "password\t= 4242",
    "password" + " " * 40 + "=" + " " * 40 + "4242",
    'password: str = "x 4242"',
    'config["secret"] := `x 4242`',
    "password: |\n  x4242\n  y4242\n",
    "define('DB_PASSWORD', 'x 4242');",
    "<password>x 4242</password>",
    "curl -H 'Authorization: Bearer 42424242'",
    "Authorization: Token 4242",
    'Proxy-Authorization: Digest username="me", response="4242"',
    'curl -H "Cookie: a=4242; b=4242"',
    'Cookie: a="4242"; b=4242',
    "curl -u me:4242",
    "login --password 4242",
    "login --client-secret 'x 4242'",
    "postgres://me:4242@db/shop",
    "postgres://me:4242/4242@4242@db/shop",
    "https://files.example.com/a?sv=1&sig=4242",
    "-----BEGIN RSA PRIVATE KEY-----\n4242" + "A4242" * 5000,
    "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n4242\n-----END PGP PRIVATE KEY BLOCK-----",
]
PLACES = {
    "text": lambda text: text,
    "a string": lambda text: raw(f"first\n{text}"),
    "a field": lambda text: raw({"stdout": f"first\n{text}\nlast", "next": 1}),
    "after a tab": lambda text: raw([{"text": f"first\t{text}"}]),
    "a key": lambda text: raw({text: 1}),
    "lines of a patch": lambda text: raw({"lines": text.split("\n")}),
    "JSON in a string": lambda text: raw({"text": json.dumps({"body": f"first\n{text}"})}),
    "in colour": lambda text: raw({"stdout": f"\x1b[32m{text}"}),
    "beside half a surrogate pair": lambda text: raw({"stdout": f"\ud83d\n{text}"}),
}


@pytest.mark.parametrize("secret", SECRETS, ids=lambda text: text[:24])
def test_secret_is_blanked_wherever_it_stands(secret):
    for place, put in PLACES.items():
        text = kept(put(secret)).encode().decode()
        assert ("[redacted]" in text, "4242" in text) == (True, False), (place, text)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"env": {"API_KEY": 4242}, "n": 1.5}, {"env": {"API_KEY": "[redacted]"}, "n": 1.5}),
        ({"credentials": {"pin": ["x"]}, "ok": None}, {"credentials": "[redacted]", "ok": None}),
        (["login", "--password", "x", "now"], ["login", "--password", "[redacted]", "now"]),
        ({"out": "TOKEN=x\nPORT=80"}, {"out": "TOKEN=[redacted]\nPORT=80"}),
        ({"run": "curl -H 'Cookie: a=1; b=2' host"}, {"run": "curl -H 'Cookie: [redacted]' host"}),
    ],
)
def test_what_surrounds_a_secret_stays_and_is_still_json(value, expected):
    assert json.loads(kept(raw(value))) == expected


@pytest.mark.parametrize(
    "text", ["fix the task-queue-worker-timeout", "http://localhost:3000/@vite/client", "ssh://git@host/a", "é\n\\n%20"]
)
def test_ordinary_text_is_unchanged(text):
    assert kept(raw(text)) == text


@pytest.mark.parametrize("pattern", [r"^\d{4}$", r'"pin":"\d+"', r"\${secret}|4{1,2}2"])
def test_own_pattern_sees_each_decoded_string_and_the_json(pattern):
    assert "4242" not in kept(raw({"pin": "4242", "next": "x"}), redact=[pattern])


def test_text_is_redacted_before_it_is_cut():
    assert kept("x" * 75 + " sk-4242424242424242424242", 90) == "x" * 75 + " [redacted]"
    assert kept("ab " * 10**6, 16) == "ab " * 5 + "…"


@pytest.mark.parametrize("put", [str, lambda text: raw([text])])
def test_blanking_does_not_bring_unsearched_text_into_view(put):
    for edge in (2000 + MARGIN, 2000 + 2 * MARGIN):
        assert "4242" not in kept(put("token=" + "x" * (edge - 20) + " ghp_" + "4242" * 9))


@pytest.mark.parametrize(
    "unit",
    ["eyJ-", "://a:", "token", "token ", "token='", "-----BEGIN ", "\\", " --a", "'cookie:", "token>", "sk-", " "],
)
def test_built_in_patterns_finish_on_repetitive_text(unit):
    assert kept(unit * (120_000 // len(unit)), 100_000) != WITHHELD


def test_value_that_cannot_be_checked_is_withheld_and_the_next_is_not(pipeline, caplog):
    one = pipeline(capture={"prompts": True, "redact": [r"([\w.-]+)+@corp\.com", r"(\w|\w\w|\d)+@corp"]})
    session = Author().start().prompt("0123456789" * 6 + "! @corp.com").stop().prompt("me@corp.com: hi").stop().end()
    first, second = (str(turn["attributes"]) for turn in one.catch_up(session).spans("turn"))
    assert (WITHHELD in first, "0123" in first, "[redacted]: hi" in second) == (True, False, True)
    assert caplog.text.count("capture.redact") == 1
    assert kept(Raw(b"[" * 5000 + b"]" * 5000)) == WITHHELD


def test_cut_json_loses_only_its_secrets_when_it_is_redacted_again():
    value = {"ok": False, "stdout": "Cookie: a=b\nCUST-12\n" + 'say "\x1b"\n' * 40, "list": [1.5, None] * 40}
    for length in range(70, 1000, 7):
        first, again = (
            Privacy(parse(Capture, {"tool_output": True, "max_length": length, "redact": own}), Exclude())
            for own in ([], [r"\bCUST-\d+"])
        )
        stored = first.capture("tool_output", raw(value))
        expected = stored["tool_output"].replace("CUST-12", "[redacted]")
        assert again.recheck(stored)["tool_output"].startswith(expected[: length - 10])
