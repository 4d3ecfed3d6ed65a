"""What the names of columns usually mean."""

import re
from typing import Any

# In the order in which they are joined, so that the order of a file's columns does not matter.
TEXT_ORDER = (
    *("subject", "title", "headline", "question", "summary", "abstract", "description", "text"),
    *("body", "message", "content", "comment", "review", "sentence", "tweet", "utterance"),
)
TEXT_NAMES = set(TEXT_ORDER)
LABEL_NAMES = {
    *("label", "labels", "class", "category", "queue", "topic", "intent", "target", "tag", "tags"),
    *("sentiment", "department", "categories", "topics"),
}
# The columns that dragpush itself adds.
OUTPUT_NAME = re.compile(r"(new\d*_)?((predicted|confidence|suggested)(_\d+)?|score_.+)")
PREDICTED_NAME = re.compile(r"(new\d*_)?predicted")
CORRECTED_NAME = re.compile(r"(correct(ed|ion)?|right|true|fixed)([ _-].*)?")


def loosely(name: Any) -> str:
    """A column's name as it is compared, without case or surrounding spaces."""
    return str(name).strip().casefold()


def is_prose(cell: Any) -> bool:
    """Whether the cell is text that is too long for the name of a column."""
    return isinstance(cell, str) and (
        len(cell.split()) > 3 or len(cell.encode(errors="ignore")) > 40
    )
