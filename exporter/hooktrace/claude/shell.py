"""Finds the family of a shell command. This reads just enough of the shell's grammar to tell programs from data."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise

from hooktrace.claude.families import ALIASES, BY_SUFFIX, FAMILIES, GLUE, OTHER, SCRIPT, SUBCOMMANDS, UTILITIES

MAX_COMMANDS, MAX_WORDS, MAX_NESTING = 48, 24, 6

_QUOTED = r"""'[^']*+'?|"(?:[^"\\]++|\\.)*+"?|\\."""
_WORD = rf"""(?:[^\s;&|()'"\\]++|{_QUOTED})++"""
# What may stand before a program: separators, comments, keywords and assignments. `x=$(` leads to the program inside.
_LEAD = rf"""[\s;&|(){{}}!`]++|\\\n|\#[^\n]*+|(?:if|then|elif|else|fi|while|until|do|done|esac)(?![^\s;&|)])
    |(?:for|case)\s(?:[^;\n'"\\]++|{_QUOTED})*+|\w++=(?:"?\$\((?!\()|\$?\([^)]{{0,256}}+\)+|{_WORD})?|\d?[<>]++&?\s*+{_WORD}
    |(?<=\))\""""
_REST = rf"""(?:[^;&|\n'"\\<>]++|[<>]&?|&>|{_QUOTED})*+"""
_WORDS = re.compile(_WORD, re.DOTALL)
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*['"\\]?(\w+)""")
_VERSIONED = re.compile(r"(python|pip|gcc|clang|php|ruby|node)-?[\d.]+")

# These run the command that follows their options.
WRAPPERS = frozenset(
    {"builtin", "caffeinate", "command", "env", "exec", "gtimeout", "nice", "nohup", "rtk", "setsid", "stdbuf"}
    | {"sudo", "time", "timeout", "watch", "xargs", "xvfb-run"}
)
# So do these, but where that command is not on the list they are the family.
RUNNERS = frozenset(
    {"npx", "uvx", "bundle exec", "mise exec", "npm exec", "pnpm dlx", "pnpm exec", "yarn dlx", "yarn exec", "bun x"}
    | {f"{program} run" for program in ("uv", "poetry", "pipenv", "pdm", "hatch", "conda", "pipx")}
)
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
WITH_ARGUMENTS = frozenset({*WRAPPERS, *SUBCOMMANDS, "python", "bash", *(runner.split()[0] for runner in RUNNERS)})
OPTIONS_WITH_VALUE = frozenset(
    {"-C", "-c", "-F", "-f", "-I", "-n", "-P", "-p", "-R", "-u", "-w", "--context", "--cwd", "--dir", "--directory"}
    | {"--env-file", "--extra", "--filter", "--from", "--git-dir", "--group", "--namespace", "--package", "--prefix"}
    | {"--project", "--python", "--repo", "--with", "--work-tree", "--workspace"}
)
SHORT_SUBCOMMANDS = {"i": "install", "t": "test", "type-check": "typecheck"}
# The table gives back our own string, so that no part of a command is kept.
NAMES = {name: name for name in (*FAMILIES, *WRAPPERS) if " " not in name and name != OTHER} | ALIASES


@cache
def _pattern() -> re.Pattern[str]:
    """Compiled on first use, since that takes milliseconds."""
    return re.compile(rf"(?:{_LEAD})*+(({_WORD})({_REST}))", re.VERBOSE | re.DOTALL)


def family(command: str, depth: int = 0) -> str:
    """Always one of FAMILIES."""
    best = ""
    for found, _ in commands(command, depth):
        if found in UTILITIES:
            best = best if best in UTILITIES else found
        elif found in GLUE:
            best = found if best in ("", "cd") else best
        else:
            return found
    return best or OTHER


def commands(command: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """The family and the text of each command of a list or pipeline."""
    position, delimiter = 0, ""
    for _ in range(MAX_COMMANDS):
        if delimiter and command.startswith("\n", position):
            end = re.compile(rf"\n\t*{delimiter}$", re.MULTILINE).search(command, position)
            position, delimiter = end.end() if end else len(command), ""
        if not (match := _pattern().match(command, position)):
            return
        text, word, rest = match.groups()
        name = NAMES.get(word) or _name(word)
        if name in WITH_ARGUMENTS:
            name = _with_arguments(name, [one[0] for one in islice(_WORDS.finditer(rest), MAX_WORDS)], depth)
        yield name, text
        position = match.end()
        if "<<" in rest and (opening := _HERE_DOCUMENT.search(rest)) and "\n" not in rest:
            delimiter = opening[1]


def _name(word: str) -> str:
    """Of a program that may be given with a path, a version or quotes."""
    if word.isalpha():
        return NAMES.get(word, OTHER)
    name = word.strip("'\"").replace("\\", "/").rpartition("/")[2].removesuffix(".exe").partition("@")[0]
    if versioned := _VERSIONED.fullmatch(name):
        name = versioned[1]
    found = NAMES.get(name)
    # `./test` is the project's own program, not the shell's.
    if found and not (found in GLUE and word.startswith(".")):
        return found
    return BY_SUFFIX.get(name.rpartition(".")[2], OTHER) if "." in name else OTHER


def _after_options(words: list[str]) -> list[str]:
    """Also passes over assignments, and numbers such as the duration that `timeout` takes."""
    for index, word in enumerate(words):
        is_value = index > 0 and words[index - 1] in OPTIONS_WITH_VALUE and word not in NAMES
        if not (is_value or word[0] in "-+0123456789{" or "=" in word):
            return words[index:]
    return []


def _run(words: list[str], depth: int) -> str:
    """The family of the command that these words make."""
    if not words or depth > MAX_NESTING:
        return OTHER
    name = _name(words[0])
    return _with_arguments(name, words[1:], depth + 1) if name in WITH_ARGUMENTS else name


def _with_arguments(name: str, words: list[str], depth: int) -> str:
    rest = _after_options(words)
    if name in WRAPPERS:
        if name == "command" and words[:1] == ["-v"]:
            return "which"
        return "env" if name == "env" and not rest else _run(rest, depth)
    if name == "python":
        is_module = "-m" in words[: len(words) - len(rest)] or (rest and rest[0].endswith("manage.py"))
        return _known_or(name, rest, depth) if is_module else name
    if name == "bash":
        return _in_shell(words, rest, depth)
    if name in RUNNERS:
        return _known_or(name, rest, depth)
    if not rest:
        return name
    subcommands = SUBCOMMANDS.get(name, {})
    if f"{name} {rest[0]}" in RUNNERS:
        return _known_or(subcommands.get(rest[0], name), _after_options(rest[1:]), depth)
    if name in PACKAGE_MANAGERS:
        return _package_script(name, rest, depth)
    return next((subcommands[word] for word in rest[: 3 if name == "mvn" else 1] if word in subcommands), name)


def _known_or(runner: str, words: list[str], depth: int) -> str:
    found = _run(words, depth)
    return runner if found == OTHER or found in GLUE else found


def _in_shell(words: list[str], rest: list[str], depth: int) -> str:
    for option, script in pairwise(words):
        if option in ("-c", "-lc", "-ec", "-ic") and depth <= MAX_NESTING:
            return family(script[1:-1] if script[0] in "'\"" else script, depth + 1)
    return SCRIPT if rest and rest[0][0] not in "<>" else "bash"


def _package_script(name: str, words: list[str], depth: int) -> str:
    """`npm run test:unit` is `npm test`. All but npm also run a package's program, as in `pnpm vitest`."""
    subcommands, is_run = SUBCOMMANDS[name], words[0] in ("run", "run-script")
    script = (_after_options(words[1:]) or words) if is_run else words
    stem = script[0].partition(":")[0]
    if found := subcommands.get(SHORT_SUBCOMMANDS.get(stem, stem)):
        return found
    fallback = subcommands["run"] if is_run else name
    found = fallback if name == "npm" else _known_or(fallback, script, depth)
    return fallback if found in UTILITIES else found
