"""The fixed list of command families. A shell call is named by one of these, and never by a word of its own."""

OTHER = "other"
SCRIPT = "shell script"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> frozenset[str]:
    return frozenset(" ".join(phrase.split()) for phrase in text.split(","))


# Where one call runs several commands, the first that is in neither of these two sets names it.
# Failing that, the first of the utilities does, and failing that the first of the glue.
GLUE = _words("cd echo exit export printf pwd read set sleep source test trap true unset wait")
UTILITIES = _words(
    """awk base64 basename bat cat chmod chown cmp column comm cp cut date df diff dirname du env fd file find grep
    head hexdump hostname id jq kill ln ls lsof md5sum mkdir mktemp mv nl od paste pgrep pkill ps readlink realpath
    rg rm rmdir sed seq sha256sum sort ss stat strings tail tee touch tr tree uname uniq wc which whoami xxd yes yq"""
) | _phrases(
    """git add, git branch, git checkout, git config, git diff, git fetch, git log, git ls-files, git remote,
    git rev-parse, git show, git stash, git status, git switch"""
)

_PACKAGE_SCRIPTS = "add audit build check ci dev exec format install lint publish remove run start test typecheck"
# A program with another subcommand is a family by its name alone.
SUBCOMMANDS = {
    program: {word: f"{program} {word}" for word in words.split()}
    for program, words in {
        "git": """add apply bisect blame branch checkout cherry-pick clean clone commit config diff fetch grep init
            log ls-files merge mv pull push rebase remote reset restore rev-parse revert rm show stash status
            submodule switch tag worktree""",
        "gh": "api auth issue pr release repo run search workflow",
        "glab": "api ci issue mr",
        **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _PACKAGE_SCRIPTS),
        "deno": "check fmt lint run task test",
        "cargo": "add bench build check clippy doc fmt install nextest run test",
        "go": "build fmt generate get install mod run test vet",
        "dotnet": "add build format publish restore run test",
        "swift": "build run test",
        "flutter": "analyze build pub run test",
        "mix": "compile format test",
        "mvn": "compile install package test verify",
        "gradle": "build check test",
        "bazel": "build run test",
        "make": "build check install lint test",
        "docker": "build compose exec images inspect logs ps pull push run",
        "kubectl": "apply delete describe exec get logs rollout",
        "terraform": "apply fmt init plan validate",
        "pip": "install list show",
        "uv": "add lock pip run sync",
        "poetry": "add install lock run",
    }.items()
}

PROGRAMS = _words(
    """adb alembic ansible apk apt ast-grep astro aws az bandit bash biome black brew bundle cabal cdk clang
    clang-format claude clojure cmake codex composer conda coverage ctest curl cypress dart dbt dig django dnf
    drizzle-kit duckdb elixir esbuild eslint expo fastlane ffmpeg firebase flake8 fly gcc gcloud gdb ghc gofmt
    golangci-lint gzip hatch helm hugo hyperfine isort java javac jest jj journalctl julia jupyter just kotlinc
    latex launchctl lua magick markdownlint meson mise mkdocs mocha mongosh mypy mysql nc netlify next ng ninja nix
    node nox npx nvidia-smi nvm nx ollama open openssl osascript oxlint pacman pandoc patch pdftotext pdm perl php
    phpstan phpunit ping pipenv pipx playwright pod podman powershell pre-commit prettier prisma psql pulumi pylint
    pyright pytest python rails rake redis-cli Rscript rspec rsync rubocop ruby ruff rustc rustfmt rustup sbt scp
    shellcheck sphinx sqlite3 ssh stylelint supabase svn swiftlint systemctl tar task tmux tox ts-node tsc tsx turbo
    ty unittest unzip uvicorn uvx vercel vite vitest webpack wget wrangler xcodebuild xcodegen xcrun zig zip"""
)

# Other names for a family, among them PowerShell's.
ALIASES = {
    **dict.fromkeys(("sh", "zsh", "dash"), "bash"),
    **dict.fromkeys(("egrep", "fgrep", "Select-String"), "grep"),
    **dict.fromkeys(("[", "[[", "Test-Path"), "test"),
    **dict.fromkeys(("pushd", "popd", "Set-Location"), "cd"),
    **dict.fromkeys(("cc", "g++", "c++"), "gcc"),
    **dict.fromkeys(("pdflatex", "xelatex", "latexmk"), "latex"),
    **dict.fromkeys(("dir", "eza", "Get-ChildItem"), "ls"),
    **dict.fromkeys(("type", "where", "Get-Command"), "which"),
    **dict.fromkeys((":", "false"), "true"),
    **dict.fromkeys(("local", "declare"), "export"),
    ".": "source",
    "ansible-playbook": "ansible",
    "apt-get": "apt",
    "bunx": "npx",
    "clang++": "clang",
    "Copy-Item": "cp",
    "django-admin": "django",
    "docker-compose": "docker compose",
    "flyctl": "fly",
    "Get-Content": "cat",
    "gradlew": "gradle",
    "killall": "pkill",
    "manage.py": "django",
    "mvnw": "mvn",
    "netstat": "ss",
    "printenv": "env",
    "pwsh": "powershell",
    "py": "python",
    "Remove-Item": "rm",
    "shasum": "sha256sum",
    "sphinx-build": "sphinx",
    "tofu": "terraform",
    "vue-tsc": "tsc",
    "Write-Host": "echo",
}
BY_SUFFIX = {"sh": SCRIPT, "bash": SCRIPT, "py": "python", "js": "node", "mjs": "node", "ps1": "powershell"}

FAMILIES = frozenset(
    {OTHER, SCRIPT, *GLUE, *UTILITIES, *PROGRAMS, *SUBCOMMANDS}
    | {family for families in SUBCOMMANDS.values() for family in families.values()}
)
