"""Writes corpora that no default was chosen on, from Debian 12's packages. It needs apt."""

import argparse
import email
import html
import re
import subprocess
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.corpora import Split

FEWEST_OF_A_LABEL = 20
CUT_TO = {"office-hi": 1000}  # documents, roughly: the small input


class Document(NamedTuple):
    text: str
    label: str
    family: str  # documents of one family are alike, so they stay on one side of the split


def apt(folder: Path, tool: str, *arguments: str) -> str:
    """With lists of its own, so that it needs no root and leaves the system alone."""
    settings = [f"Dir::State::Lists={folder}", f"Dir::Cache={folder}"]
    settings += ["Acquire::Languages=en", "Acquire::GzipIndexes=false"]
    command = [tool, *(f"-o{setting}" for setting in settings), *arguments]
    return subprocess.check_output(command, cwd=folder, encoding="utf-8")


def unpacked(package: str, folder: Path) -> Path:
    apt(folder, "apt-get", "download", package)
    (archive,) = folder.glob(f"{package}_*.deb")
    subprocess.run(["dpkg-deb", "-x", archive, folder / package], check=True)
    return folder / package


def descriptions(folder: Path) -> Iterator[Document]:
    """What each package says of itself, by section."""
    records = apt(folder, "apt-cache", "show", "--no-all-versions", "?true").split("\n\n")
    for fields in map(email.message_from_string, records):
        if text := fields["Description-en"]:
            source = fields.get("Source", fields["Package"]).split()[0]
            yield Document(text, fields["Section"], source)


def kernel_pages(folder: Path) -> Iterator[Document]:
    """Linux's manual, by chapter."""
    (root,) = unpacked("linux-doc-6.1", folder).glob("usr/share/doc/*/html/_sources")
    for page in sorted(root.glob("*/**/*.txt")):
        path = page.relative_to(root)
        yield Document(page.read_text("utf-8"), path.parts[0], str(path))


def help_paragraphs(language: str, letters: str, folder: Path) -> Iterator[Document]:
    """LibreOffice's help, by program. Paragraphs without those letters are untranslated."""
    (root,) = unpacked(f"libreoffice-help-{language}", folder).glob("usr/share/*/help/*/text")
    for page in sorted(root.glob("*/**/*.html")):
        path = page.relative_to(root)
        for markup in re.findall(r"<p id=.*?</p>", page.read_text("utf-8"), re.DOTALL):
            text = html.unescape(re.sub(r"<.*?>", "", markup)).strip()
            if len(re.findall(f"[{letters}]", text)) >= 10:
                yield Document(text, path.parts[0], str(path))


def write(documents: Iterable[Document], corpus: Path, most: int | None) -> None:
    """A fifth of the families are for the test."""
    distinct = list({document.text: document for document in documents}.values())
    distinct = distinct[:: len(distinct) // most if most else 1]
    sizes = Counter(document.label for document in distinct)
    splits = {"train": Split([], []), "test": Split([], [])}
    for text, label, family in distinct:
        if sizes[label] >= FEWEST_OF_A_LABEL:
            split = splits["train" if zlib.crc32(family.encode()) % 5 else "test"]
            split.texts.append(text)
            split.labels.append(label)
    corpus.mkdir(parents=True, exist_ok=True)
    for name, split in splits.items():
        pq.write_table(pa.table(list(split), ["text", "label"]), corpus / f"{name}.parquet")
        print(f"{corpus.name}/{name}: {len(split.texts):,} documents, {split.megabytes:.2f} MB")


CORPORA = {
    "office-hi": partial(help_paragraphs, "hi", "\u0900-\u097f"),
    "office-ru": partial(help_paragraphs, "ru", "\u0400-\u04ff"),
    "office-zh": partial(help_paragraphs, "zh-cn", "\u4e00-\u9fff"),
    "linux-manual": kernel_pages,
    "debian-packages": descriptions,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets NAME/train.parquet and NAME/test.parquet")
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        apt(Path(scratch), "apt-get", "update")
        for name, documents in CORPORA.items():
            write(documents(Path(scratch)), folder / name, CUT_TO.get(name))
