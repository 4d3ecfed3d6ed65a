"""The docs' examples run, and print what the docs say."""

import re
import shlex
from dataclasses import fields
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from docstring_parser import parse_from_object

from dragpush.options import Feedback, OptionFields

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", "docs/guide.md", "docs/migrating.md"]


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, run, capsys):
    sessions = "".join(code_blocks(page, "console"))
    commands = re.findall(r"^\$ dragpush (.*)\n((?:[^$].*\n)*)", sessions, re.MULTILINE)
    assert len(commands) == (ROOT / page).read_text("utf-8").count("$ dragpush ")
    for command, shown in commands:
        outcome = run(*shlex.split(command))
        assert outcome.status == 0, outcome.err
        assert shown in outcome.out

    program = "".join(code_blocks(page, "python"))
    exec(program, {})
    promised = re.findall(r"^print\(.*\)  # (.*)$", program, re.MULTILINE)
    assert promised
    assert capsys.readouterr().out.splitlines() == promised


def options_table(declared):
    meanings = {each.arg_name: each.description for each in parse_from_object(declared).params}
    lines = ["| option | default | meaning |", "|---|---|---|"]
    for field in fields(declared):
        choices = get_args(field.type) if get_origin(field.type) is Literal else ()
        values = f" One of {', '.join(f'`{choice}`' for choice in choices)}." * bool(choices)
        default = "" if field.default is None else f"`{field.default}`"
        lines.append(f"| `{field.name}` | {default} | {meanings[field.name]}{values} |")
    return "\n".join(lines)


@pytest.mark.parametrize("declared", [OptionFields, Feedback])
def test_the_reference_lists_the_options_as_they_are_declared(declared):
    table = options_table(declared)
    assert table in (ROOT / "docs/reference.md").read_text("utf-8"), f"It should hold:\n{table}"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
