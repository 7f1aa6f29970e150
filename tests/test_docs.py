"""The examples that ship, and those in the manual, do what they say."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pipelines import command, write

from headrace.diagnostics import Source
from headrace.formats import is_stream, load_stream, load_workflow, parse

pytestmark = pytest.mark.usefixtures("folder")

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())]


@pytest.mark.parametrize("text", blocks("yaml"))
def test_each_pipeline_loads_without_a_warning(text):
    root = parse(Source(text, "page.yaml"))
    assert (load_stream(root, {}, {}) if is_stream(root) else load_workflow(root)).warnings == []


@pytest.mark.parametrize("text", [block for block in blocks("python") if "assert" in block])
def test_each_program_runs(text):
    write("example.py", text)
    assert subprocess.call([sys.executable, "example.py"]) == 0


def test_the_mapping_on_the_bloblang_page():
    (mapping,) = blocks("coffee")
    done = command("blobl", mapping, stdin=b'{"id":1,"items":[{"qty":2,"cents":125}]}')
    assert json.loads(done.stdout) == {"id": 1, "size": "small", "total": 2.5}


def test_the_session_in_the_readme():
    write("orders.yaml", blocks("yaml", PAGES[:1])[0])
    write("orders.csv", "id,email,qty\n1,a@example.com,2\n2,b@example.com\n3,c@example.com,1\n")
    for line, shown in re.findall(r"(?ms)^\$ headrace (.*?)\n(.*?)(?=^\$|\Z)", blocks("console", PAGES[:1])[0]):
        done = command(*line.split())
        assert re.sub(r"in [\d.]+ s", "", shown) in re.sub(r"in [\d.]+ s", "", done.stdout.decode() + done.stderr)


def test_links_lead_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\(([\w./-]+)", page.read_text())]
    assert [link for link in links if not link.exists()] == []


def test_the_demo():
    done = command("run", "examples/redact-logs/pipeline.yaml", cwd=PROJECT)
    first, second, third = map(json.loads, done.stdout.splitlines())
    assert (first["message"], second["message"]) == ("mail to [email] bounced", "card [card ending 1111] declined")
    assert first["user_id"] == third["user_id"] != second["user_id"]
    assert b"example" not in done.stdout.lower()


def test_imports_follow_the_layers():
    table = (PROJECT / "docs/architecture.md").read_text().split("\n## ")[0]
    rows = [re.findall(r"`(\w+)`", row.split("|")[1]) for row in table.splitlines() if row.startswith("| `")]
    depth = {name: number for number, row in enumerate(rows) for name in row}
    for file in PROJECT.glob("src/headrace/*/**/*.py"):
        own = file.relative_to(PROJECT / "src/headrace").parts[0]
        modules = [n.module for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.ImportFrom)]
        used = {module.split(".")[1] for module in modules if module.startswith("headrace.")}
        used -= {"formats"} if file.match("workflow/actions/stream.py") else set()
        assert {name for name in used if depth[name] < depth[own]} == set(), file
