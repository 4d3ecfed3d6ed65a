"""Headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


def measured(page, script, folder, width=1200):
    """What `script`, the body of an async function of `document`, returns for the page's HTML."""
    (folder / "frame.html").write_text(
        f'<meta charset="utf-8"><iframe width={width} srcdoc="{html.escape(page)}"></iframe>'
        f"<script>onload = async () => document.title = JSON.stringify("
        f"await (async document => {{ {script} }})(frames[0].document))</script>",
        "utf-8",
    )
    options = [f"--user-data-dir={folder / 'profile'}", "--virtual-time-budget=5000", "--dump-dom"]
    command = [CHROMIUM, *_FLAGS, *options, (folder / "frame.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", shown)[1]))
