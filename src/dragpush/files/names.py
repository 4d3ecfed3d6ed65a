"""What the names of columns usually mean."""

import re
from typing import Any

TEXT_NAMES = {
    *("text", "subject", "title", "headline", "body", "message", "content", "description"),
    *("abstract", "summary", "comment", "review", "question", "sentence", "tweet", "utterance"),
}
LABEL_NAMES = {
    *("label", "labels", "class", "category", "queue", "topic", "intent", "target", "tag", "tags"),
    *("sentiment", "department", "categories", "topics"),
}
# The columns that dragpush itself adds.
OUTPUT_NAME = re.compile(r"(new\d*_)?((predicted|confidence|suggested)(_\d+)?|score_.+)")


def loosely(name: Any) -> str:
    return str(name).strip().casefold()


def is_prose(cell: Any) -> bool:
    """Too long for the name of a column."""
    return isinstance(cell, str) and (
        len(cell.split()) > 3 or len(cell.encode(errors="ignore")) > 40
    )
