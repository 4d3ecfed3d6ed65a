"""The bodies of requests and replies, and their description in OpenAPI."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from dragpush.decision.drift import Drift
from dragpush.decision.explanation import Contribution
from dragpush.decision.thresholds import Share
from dragpush.inputs.labels import Label

MAX_BODY_BYTES, MAX_TEXTS = 10_000_000, 10_000
MAX_EXPLAINED_BYTES, MAX_EXPLAINED_TEXTS = 200_000, 100


class PredictRequest(msgspec.Struct, forbid_unknown_fields=True):
    """Texts to label."""

    texts: Annotated[list[str | None], msgspec.Meta(max_length=MAX_TEXTS)]
    min_confidence: Share | dict[str, Share] | None = None
    precision: Share | None = None
    top: Annotated[int, msgspec.Meta(ge=0, le=100)] = 0


class Prediction(msgspec.Struct, omit_defaults=True, gc=False):
    """The answer for one text."""

    predicted: Label | list[Label] | None
    confidence: float | None
    suggested: Label | list[Label] | None = None
    top: list[tuple[Label, float]] | None = None


class PredictResponse(msgspec.Struct):
    """An answer for each text."""

    results: list[Prediction]


class ExplainRequest(msgspec.Struct, forbid_unknown_fields=True):
    """Texts to explain."""

    texts: Annotated[list[str], msgspec.Meta(max_length=MAX_EXPLAINED_TEXTS)]
    label: Label | None = None


class Explained(msgspec.Struct):
    """The words behind one text's score for one label."""

    text: str
    label: Label | None
    confidence: float | None
    score: float
    bias: float
    contributions: list[Contribution]
    highlights: list[tuple[str, float]]


class ExplainResponse(msgspec.Struct):
    """An explanation for each text."""

    results: list[Explained]


@dataclass(frozen=True)
class DriftReport(Drift):
    """How the latest texts compare with those held out in training."""

    summary: str


class Health(msgspec.Struct):
    """The model that is being served."""

    status: str
    model: str
    checksum: str
    labels: list[Label]
    multilabel: bool
    drift: DriftReport | None


class Refusal(msgspec.Struct):
    """Why a request was refused."""

    detail: str


_MEANINGS = {
    "PredictRequest": {
        "texts": "The texts. null counts as an empty one.",
        "min_confidence": "Withhold labels with a lower probability. One number for all labels, "
        "or an object with a number for each label named.",
        "precision": "Withhold labels under the confidence from which held-out answers were right "
        "this often, such as 0.95.",
        "top": "Also give this many of the likeliest labels.",
    },
    "PredictResponse": {"results": "In the order of the texts."},
    "Prediction": {
        "predicted": "The label or, from a multi-label model, a list with the best first. null or "
        "empty if it was withheld, or if the model knows no word of the text.",
        "confidence": "The probability that the label is right; with several, that of the least "
        "sure, and with none, that none fits. null if the model knows no word of the text.",
        "suggested": "What was withheld, if anything.",
        "top": "With `top`: [label, probability] pairs, best first.",
    },
    "ExplainRequest": {
        "texts": "The texts.",
        "label": "The label to explain. By default, each text's best.",
    },
    "ExplainResponse": {"results": "In the order of the texts."},
    "Explained": {
        "text": "The text, as it was sent.",
        "label": "The label that is explained. null if the model knows no word of the text.",
        "confidence": "The probability of that label.",
        "score": "`bias` plus the values of all the contributions.",
        "bias": "The label's score before any word is read.",
        "contributions": "What each word and phrase adds, the largest first.",
        "highlights": "The whole text as [stretch, weight] pairs. A weight runs from -1, against "
        "the label, to 1, for it.",
    },
    "Contribution": {
        "text": "A word or phrase, as it is first spelled in the text.",
        "value": "What it adds to the score. A negative one speaks against the label.",
        "spans": "Each [start, stop] where it stands, in Unicode code points.",
    },
    "Health": {
        "status": "Always ok. Drift does not change it.",
        "model": "The name of the model's file.",
        "checksum": "The SHA-256 of that file when it was loaded, as sha256sum prints it.",
        "labels": "Every label that the model can give.",
        "multilabel": "Whether a text gets a list of labels.",
        "drift": "For the latest texts sent to /predict. null if nothing was held out in training.",
    },
    "DriftReport": {
        "texts": "How many texts were compared.",
        "unfamiliar": "The share of them whose wording the model knows little of.",
        "usually_unfamiliar": "That share among the held-out texts.",
        "in_words": "Whether clearly more texts are unfamiliar. null in place of false if the "
        "model overlooks unknown words, and so may not see that.",
        "in_labels": "The labels whose shares have clearly moved, the furthest first.",
        "detected": "Whether there is drift of either kind.",
        "summary": "The finding, as a sentence.",
    },
    "Shift": {
        "label": "The label.",
        "share": "Its share of the labels given.",
        "usual": "That share among the held-out texts.",
    },
    "Refusal": {"detail": "The cause and, where there is one, the cure."},
}


def documented(response: type, request: type | None = None, limit: int = 0) -> dict[str, Any]:
    """A route's part of the OpenAPI document. Its body may have `limit` bytes."""
    responses = {"200": _described(response)}
    if request is None:
        return {"responses": responses}
    refusals = {
        "413": f"The body is over {limit:,} bytes.",
        "422": "The body is not such JSON, has too many texts, names a label that the model lacks, "
        "or asks for a precision that it cannot give.",
    }
    responses |= {
        code: _described(Refusal) | {"description": why} for code, why in refusals.items()
    }
    body = _described(request, example={"texts": ["I was charged twice"]})
    return {"requestBody": {"required": True, **body}, "responses": responses}


def _described(kind: type, **more: Any) -> dict[str, Any]:
    """Its schema and, since Swagger UI folds that away, a list of its fields."""
    (schema,), parts = msgspec.json.schema_components([kind], ref_template="{name}")
    lines = []
    for name, part in parts.items():
        lines += ["", f"**{part['description']}**", ""]
        for field, own in part["properties"].items():
            own["description"] = _MEANINGS[name][field]
            lines.append(f"- {field}: {own['description']}")

    def inlined(node: Any) -> Any:
        if isinstance(node, dict):
            node = parts[node["$ref"]] if "$ref" in node else node
            return {key: inlined(value) for key, value in node.items()}
        return list(map(inlined, node)) if isinstance(node, list) else node

    content = {"application/json": {"schema": inlined(schema), **more}}
    return {"description": "\n".join(lines).strip(), "content": content}
