"""dragpush info"""

import json

from dragpush.cli.parameters import AsJson, ModelFile
from dragpush.cli.quality import estimate_lines
from dragpush.cli.terminal import aligned, show


def info(model: ModelFile, /, *, as_json: AsJson = False) -> None:
    """Show a model's labels, their strongest terms, and how it was trained.

    For example:
      dragpush info tickets.dragpush
      dragpush info tickets.dragpush --json
    """
    from dragpush.model import load

    classifier = load(model)
    about = classifier.info()
    about["bytes"] = model.stat().st_size
    strongest = classifier.strongest_terms(10)
    about["strongest_terms"] = list(strongest.values())
    if as_json:
        show(json.dumps(about, indent=2))
        return
    facts = {
        "documents": f"{about['documents']:,}",
        "terms": f"{about['terms']:,}",
        "text columns": ", ".join(about["columns"]["text"]) or None,
        "label columns": ", ".join(about["columns"]["label"]) or None,
        **about["options"],
        "multilabel": about["multilabel"],
        "file": f"{about['bytes'] / 1e6:.2f} MB, format {about['format']}",
        "made by": f"dragpush {about['dragpush_version']}, Unicode {about['unicode_version']}",
    }
    support = zip(
        about["labels"],
        map("{:,}".format, about["support"]),
        (", ".join(terms[:6]) for terms in strongest.values()),
        strict=True,
    )
    show(
        *aligned([fact for fact in facts.items() if fact[1] is not None], numbers=False),
        "",
        *estimate_lines(classifier),
        "",
        *aligned([("label", "documents", "strongest terms"), *support], numbers=False),
    )
