"""The docs' examples run, and print what the docs say."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = ["README.md"]


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, run, capsys):
    sessions = "".join(code_blocks(page, "console"))
    for command, shown in re.findall(r"^\$ dragpush (.*)\n((?:[^$].*\n)*)", sessions, re.MULTILINE):
        outcome = run(*shlex.split(command))
        assert outcome.status == 0, outcome.err
        assert shown in outcome.out

    program = "".join(code_blocks(page, "python"))
    exec(program, {})
    promised = re.findall(r"^print\(.*\)  # (.*)$", program, re.MULTILINE)
    assert promised
    assert capsys.readouterr().out.splitlines() == promised
