"""A package that only arrives with another one can vanish in any release of that one."""

import ast
import json
import re
import sys
import tomllib
from collections import defaultdict
from functools import cache
from importlib import metadata

import pytest

from tests.support.tools import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
OWN = {"hooktrace", "generators", "benchmarks", "tests"}


def package_name(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


@cache
def providers():
    """The installed packages by module. Several can share a top name such as `google`, so their files decide."""
    found = defaultdict(set)
    for distribution in metadata.distributions():
        name = package_name(distribution.name)
        for file in distribution.files or ():
            if file.suffix in (".py", ".so"):
                found[".".join([*file.parts[:-1], file.name.partition(".")[0]]).removesuffix(".__init__")].add(name)
    return found


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def undeclared(source, requirements):
    declared = set(map(package_name, requirements))
    for name in imports(source):
        if name.partition(".")[0] in OWN | sys.stdlib_module_names:
            continue
        while name not in providers() and "." in name:
            name = name.rpartition(".")[0]
        # A package for another platform is not installed here, and goes by its module's name.
        if not declared & providers().get(name, {package_name(name)}):
            yield name


@pytest.mark.parametrize("folder", ["exporter", "generators", "benchmarks", "tests"])
def test_every_imported_package_is_declared(folder):
    requirements = PROJECT["dependencies"] + ([] if folder == "exporter" else PROJECT["optional-dependencies"]["dev"])
    sources = (REPOSITORY / folder).rglob("*.py")
    assert {name for source in sources for name in undeclared(source.read_text(), requirements)} == set()


def test_one_package_of_a_namespace_does_not_stand_for_another():
    source = "from google.protobuf import message\nfrom google.rpc import status_pb2"
    assert list(undeclared(source, ["protobuf>=5"])) == ["google.rpc.status_pb2"]


def test_the_npm_lock_file_names_no_registry():
    packages = json.loads((REPOSITORY / "package-lock.json").read_text())["packages"]
    assert [name for name, package in packages.items() if "resolved" in package] == []
