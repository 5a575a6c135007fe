"""Runs the examples in the README and the docs."""

import re
import shlex
import subprocess
import sys

import pytest

import gistner
from servers import serving
from support import ROOT, cli, records

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, output, id=page.name, marks=[pytest.mark.ray] * ("gistner_client" in code))
    for page in PAGES
    for code, output in re.findall(
        r"```python\n(.*?)```\s+```text\n(.*?)```", page.read_text("utf-8"), re.DOTALL
    )
]


def printed_by(code):
    return subprocess.check_output([sys.executable, "-X", "utf8", "-c", code], encoding="utf-8", cwd=ROOT)


@pytest.mark.parametrize(("code", "output"), EXAMPLES)
def test_python_examples(code, output):
    if "gistner_client" not in code:
        assert printed_by(code) == output
        return
    with serving() as server:
        assert printed_by(code.replace("127.0.0.1:50051", server.address)) == output


def test_the_readme_command_finds_what_it_shows():
    readme = PAGES[0].read_text("utf-8")
    arguments, shown = re.search(
        r"bin/gistner (tag [^\n]*)\n```\s+```text\n(.*?)```", readme, re.DOTALL
    ).groups()
    results = records(cli(*shlex.split(arguments), cwd=ROOT).stdout)
    found = [[(entity["text"], entity["label"]) for entity in result["entities"]] for result in results]
    assert found == [re.findall(r"\[(\S+) (\w+)\]", line) for line in shown.splitlines()]


def test_the_documented_recipe_is_valid(tmp_path):
    (recipe,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/training.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "recipe.toml").write_text(recipe)
    assert gistner.read_recipe(tmp_path / "recipe.toml").encoder.layers == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
