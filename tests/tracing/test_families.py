"""The family of a shell command."""

from random import Random

import pytest

from hooktrace.claude.families import FAMILIES
from hooktrace.claude.shell import family

HERE_DOCUMENT = "cat > run.txt <<'EOF'\ncargo build\nit's data\nEOF\n"
CASES = {
    "git commit": [
        "git commit -m 'npm test && pytest'",
        "git add -A && git commit -m \"$(cat <<'EOF'\nFix it\n\nmake test\nEOF\n)\" && git push",
        "git -C ../shop -c user.name=x --no-pager commit -am x",
        "git checkout -b topic; git commit",
    ],
    "git status": ["git status --short && git diff | head"],
    "git": ["git hunter2", "git"],
    "pytest": [
        "cd /srv/shop && pytest -q 2>&1 | tail -5",
        'cd "my shop" && PYTHONPATH=src CI="a b" python3.12 -m pytest',
        "uv run --with httpx --python 3.12 pytest",
        "uv run python -m pytest",
        "source .venv/bin/activate; timeout 60s .venv/bin/pytest",
        "poetry run pytest",
        "# run them\n(cd api && sudo -u ci env A=1 pytest)",
        "bash -lc 'cd api && pytest'",
        "out=$(pytest -q); echo $out",
        'out="$(pytest -q)"',
        "if [ -d tests ]; then pytest; fi",
        "find . -name 'test_*' | xargs -n 1 pytest",
        "cd api && \\\n  pytest",
        f"{HERE_DOCUMENT}pytest",
    ],
    "npm test": ["npm test", "npm run test:unit -- --watch", "npm --prefix web t"],
    "npm run": ["npm run hunter2", "npm run-script hunter2"],
    "pnpm build": ["pnpm --filter web build", "pnpm -r run build"],
    "vitest": ["npx -y vitest@latest run", "pnpm exec vitest", "yarn vitest", "./node_modules/.bin/vitest"],
    "npx": ["npx hunter2"],
    "uv run": ["uv run hunter2"],
    "cargo build": ["RUSTFLAGS=-g cargo +nightly build --release &> log"],
    "make test": ["make -C api -j4 test"],
    "gradle test": ["./gradlew test"],
    "docker compose": ["docker-compose up", "docker compose up -d"],
    "python": ["python3 - <<EOF\nimport os\nEOF", "cat x.json | python -c 'print(1)'", "./hunter2.py"],
    "shell script": ["./hunter2.sh", "bash scripts/hunter2"],
    "cat": [HERE_DOCUMENT],
    "grep": ['echo "== a ==" && grep -rn "a|b;c" . | wc -l', "for f in a b; do grep x $f; done"],
    "which": ["command -v hunter2"],
    "sleep": ["cd /tmp; sleep 5; echo done"],
    "ls": ["Get-ChildItem -Recurse", "/bin/ls"],
    "other": ["", "hunter2 | head", "cd x && ./hunter2", "$TOOL test", "'unclosed", "./test", "sudo"],
}


@pytest.mark.parametrize(("expected", "commands"), CASES.items())
def test_command_is_named_by_what_it_runs(expected, commands):
    assert {command: family(command) for command in commands} == dict.fromkeys(commands, expected)


def test_any_text_gets_a_family_of_the_list():
    random = Random(1)
    words = [word for commands in CASES.values() for command in commands for word in command.split(" ")]
    words += ["\n", "'", '"', "\\", "$(", ")", "<<", "-m", "-c", "\0", "é", "=", "env", "bash", "run"]
    for _ in range(5000):
        assert family(random.choice(("", " ")).join(random.choices(words, k=random.randrange(12)))) in FAMILIES


@pytest.mark.parametrize("piece", ["sudo ", "bash -c ", "'", '"', "a=$(", "(", "for ", "cd x; ", "<<A\n", "a=("])
def test_endless_repetition_is_no_trouble(piece):
    assert family(piece * 50_000) in FAMILIES
