"""dragpush explain"""

import json
import sys
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli.parameters import AsJson, ModelFile
from dragpush.cli.terminal import show, show_highlighted, visible


def explain(
    model: ModelFile,
    /,
    *,
    say: Annotated[str, Parameter(allow_leading_hyphen=True, metavar="TEXT")],
    label: str | None = None,
    as_json: AsJson = False,
) -> None:
    """Show the words for and against a text's label.

    For example:
      dragpush explain tickets.dragpush --say "I was charged twice"
      dragpush explain tickets.dragpush --say "I was charged twice" --label returns

    Args:
        say: The text.
        label: Explain this label's score, whichever label wins.
    """
    from dragpush.model import load

    classifier = load(model)
    labels = classifier.predict(say) if classifier.multilabel and label is None else []
    explanations = [classifier.explain(say, each) for each in labels or [label]]
    if as_json:
        found = [each.as_dict() for each in explanations]
        show(json.dumps(found if classifier.multilabel else found[0], indent=2))
        return
    for explanation in explanations:
        show(visible(str(explanation)))
        if sys.stdout.isatty():
            show_highlighted(explanation.highlights())
