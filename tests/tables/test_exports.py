"""What other tools write gives the model that a clean CSV gives. Each form follows its maker's
documentation or source."""

import csv
import io
import json
import re
import zipfile
from email.message import EmailMessage
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import dragpush
from dragpush.tables.formats.open_document import write_ods

TEXTS = [
    *("I was charged twice for café pods", "Refund the fee, please", "My invoice isn't right"),
    *("Where is my parcel now?", "The courier never came here", "Tracking shows no van today"),
]
ONE = ["billing"] * 3 + ["shipping"] * 3
SEVERAL = [["billing"], ["billing", "shipping"], ["billing"], *[["shipping"]] * 3]
STRAY = "Nobody has looked at this one"
LATE = "Moved to the other team after a long talk, and closed as solved with a voucher"


def table(heading, rows, **dialect):
    csv.writer(buffer := io.StringIO(), **dialect).writerows([heading, *rows])
    return buffer.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def listed(label):
    return label if isinstance(label, list) else [label]


def label_studio(pairs):
    def person(labels, cancelled=False):
        result = {"from_name": "topic", "to_name": "text", "type": "choices"}
        return {"was_cancelled": cancelled, "result": [result | {"value": {"choices": labels}}]}

    def task(text, people):
        return {
            "id": 1,
            "data": {"text": text},
            "annotations": people,
            "predictions": [person(["x"])],
        }

    outvoted = [person(["x"]), person(["y"], True), person(["y"], True)]
    tasks = [task(text, [*outvoted, *[person(listed(label))] * 2]) for text, label in pairs]
    return {
        "a.json": json.dumps([*tasks, task(STRAY, []), task(STRAY, [person(["x"]), person(["y"])])])
    }


def label_studio_csv(pairs):
    def cell(labels):
        return labels[0] if len(labels) == 1 else json.dumps({"choices": labels})

    rows = [(n, n % 2, n, 1.5, text, cell(listed(label))) for n, (text, label) in enumerate(pairs)]
    return {
        "a.csv": table(["annotation_id", "annotator", "id", "lead_time", "text", "topic"], rows)
    }


def doccano(pairs):
    return {
        f"all/{person}.jsonl": lines(
            {"id": n, "text": text, "label": listed(label) * (n // 3 == person), "Comments": []}
            for n, (text, label) in enumerate(pairs)
        )
        for person in range(2)
    }


def doccano_csv(pairs):
    rows = [(n, text, "#".join(listed(label)), "") for n, (text, label) in enumerate(pairs)]
    return {"a.csv": table(["id", "text", "label", "Comments"], rows)}


def prodigy_choice(pairs):
    options = [{"id": name, "text": name} for name in ("billing", "shipping")]
    rows = [(text, listed(label), "accept") for text, label in pairs]
    rows += [(STRAY, ["billing"], "reject"), (STRAY, [], "ignore")]
    return {
        "a.jsonl": lines(
            {"text": t, "options": options, "accept": a, "answer": v} for t, a, v in rows
        )
    }


def prodigy_binary(pairs):
    rows = [*((text, label, "accept") for text, label in pairs), (TEXTS[0], "shipping", "reject")]
    return {"a.jsonl": lines({"text": t, "label": label, "answer": v} for t, label, v in rows)}


def prodigy_of_several_recipes(pairs):
    def task(n, text):
        return {"text": text, "title": text.split()[0], "_input_hash": n, "_task_hash": -n}

    answers = [
        {"accept": [label], "answer": "accept"} if n % 2 else {"label": label}
        for n, (_, label) in enumerate(pairs)
    ]
    rejected = task(9, STRAY) | {"label": "billing", "answer": "reject"}
    return {"a.jsonl": lines([*(task(n, TEXTS[n]) | a for n, a in enumerate(answers)), rejected])}


def spacy(pairs):
    cats = [{name: float(name in listed(label)) for name in ONE} for _, label in pairs]
    return {
        "a.jsonl": lines(
            {"text": t, "cats": c} for t, c in zip([*TEXTS, STRAY], [*cats, {}], strict=True)
        )
    }


def spacy_in_csv(pairs):
    rows = [(text, {name: name in listed(label) for name in ONE}) for text, label in pairs]
    return {"a.csv": table(["text", "cats"], rows)}


def argilla(pairs):
    def record(text, responses):
        guess = {"label": {"value": "x", "score": 0.9, "agent": None}}
        return {"fields": {"text": text}, "suggestions": guess, "responses": responses}

    records = [record(text, {"label": [{"value": label, "user_id": "u"}]}) for text, label in pairs]
    return {"a.json": json.dumps([*records, record(STRAY, {})], indent=1)}


def argilla_flat(pairs):
    heading = "text", "label.responses", "label.responses.status", "label.suggestion", "status"
    rows = [
        (text, ["x", label], ["discarded", "submitted"], "x", "completed") for text, label in pairs
    ]
    return {"a.csv": table(heading, [*rows, (STRAY, "", "", "x", "pending")])}


def argilla_by_pandas(pairs):
    rows = [(text, f"['{label}' '{label}']") for text, label in pairs]
    return {"a.csv": table(["text", "label.responses"], rows)}


def scored_labels(pairs):
    return {"a.jsonl": lines({"text": t, "label": {"label": y, "score": 0.2}} for t, y in pairs)}


def survey_monkey_table(questions, choices, answers):
    heading = "Respondent ID,Collector ID,Start Date,End Date,IP Address,Email Address,First Name,"
    heading += "Last Name,Custom Data 1"
    about = 7, "03/01/2024 10:00:00 AM", "03/01/2024 10:05:00 AM"
    rows = [(n, *about, f"192.0.2.{n % 2}", *[""] * 4, *each) for n, each in enumerate(answers)]
    return {"a.csv": table([*heading.split(","), *questions], [[""] * 9 + choices, *rows])}


def survey_monkey(pairs):
    return survey_monkey_table(["Why?", "Which team?"], ["Open-Ended Response", "Response"], pairs)


def survey_monkey_other(pairs):
    choices, answers = ["Response", "Other (please specify)"], [pair[::-1] for pair in pairs]
    return survey_monkey_table(["Which team?", ""], choices, answers)


def ticked(pairs):
    return [(text, *(n * (n in listed(label)) for n in ONE[2:4])) for text, label in pairs]


def survey_monkey_tick_boxes(pairs):
    choices = ["Open-Ended Response", *ONE[2:4]]
    files = survey_monkey_table(["Why?", "Which team?", ""], choices, ticked(pairs))
    return files | {"options": ["--label", "Which team?"]}


def hugging_face(pairs):
    names, several = ["shipping", "billing"], isinstance(pairs[0][1], list)
    numbers = [[names.index(name) for name in listed(label)] for _, label in pairs] + [[-1]]
    kind = {"names": names, "_type": "ClassLabel"}
    features = {
        "text": {"dtype": "string"},
        "label": {"feature": kind, "_type": "List"} if several else kind,
    }
    columns = {"text": [*TEXTS, STRAY], "label": numbers if several else [n for (n,) in numbers]}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table(columns, metadata=about), buffer := io.BytesIO())
    return {"a.parquet": buffer.getvalue()}


def jira(pairs):
    heading = "Summary,Issue key,Issue id,Issue Type,Status,Project description,Resolution,Labels,"
    heading += "Labels,Description,Comment,Comment"
    rows = []
    for n, (text, label) in enumerate(pairs):
        summary, description = text.split(" ", 1)
        about = f"S-{n}", n, "Bug", "Done", STRAY, "Fixed", *[*listed(label), ""][:2]
        rows.append((summary, *about, description, f"01/Mar/24 2:05 PM;lee;{LATE}", ""))
    return {"a.csv": table(heading.split(","), rows)}


def zendesk(pairs):
    heading = "Summation column,Id,Requester,Requester id,Requester external id,Requester email,"
    heading += "Requester domain,Submitter,Assignee,Group,Subject,Tags,Status,Priority,Via"
    people = "Kim", 5, "", "kim@example.org", "example.org", "Kim", "Lee", "Help"
    rows = [
        (1, n, *people, text, " ".join(listed(label)), "Solved", "-", "Mail")
        for n, (text, label) in enumerate(pairs)
    ]
    content = table(heading.split(","), rows, quoting=csv.QUOTE_ALL)
    return {"a.csv": content, "options": ["--label", "Tags"]}


def zendesk_json(pairs):
    people = {"requester": {"name": "Kim"}, "assignee": {"name": "Lee"}, "tags": []}
    return {
        "a.json": lines(
            people
            | {"description": text, "group": {"id": 7, "name": label}, "comments": [{"body": LATE}]}
            for text, label in pairs
        )
    }


def qualtrics(pairs):
    heading = "StartDate", "Status", "Finished", "ResponseId", "Q1", "Q2"
    questions = (
        "Start Date",
        "Response Type",
        "Finished",
        "Response ID",
        "What went wrong?",
        "Topic",
    )
    ids = [json.dumps({"ImportId": name}, separators=",:") for name in heading]
    rows = [
        ("2024-03-01 10:00:00", "IP Address", n % 2, f"R_{n}", *pair)
        for n, pair in enumerate(pairs)
    ]
    return {"a.csv": table(heading, [questions, [], ids, *rows])}


def qualtrics_legacy(pairs):
    rows = [(f"R_{n}", "Default Response Set", *pair) for n, pair in enumerate(pairs)]
    questions = "ResponseID", "ResponseSet", "What went wrong?", "Topic"
    return {"a.csv": table(["V1", "V2", "Q1", "Q2"], [questions, *rows])}


def qualtrics_tick_boxes(pairs):
    heading = "ResponseId", "Q1", "Q2_1", "Q2_2"
    questions = "Response ID", "What went wrong?", "Topic - billing", "Topic - shipping"
    ids = [json.dumps({"ImportId": name}) for name in heading]
    rows = [(f"R_{n}", *each) for n, each in enumerate(ticked(pairs))]
    content = table(heading, [questions, ids, *rows], delimiter="\t")
    return {"a.tsv": content.encode("utf-16"), "options": ["--label", "Q2_1", "--label", "Q2_2"]}


def single_quotes(pairs):
    return {"a.csv": table(["text", "label"], pairs, quotechar="'")}


def weka_quotes(pairs):
    dialect = {"quotechar": "'", "escapechar": "\\", "doublequote": False, "quoting": csv.QUOTE_ALL}
    return {"a.csv": table(["text", "label"], pairs, **dialect)}


def placeholders(pairs):
    return {
        "a.csv": table(["text", "label"], [*pairs, (STRAY, -1), (STRAY, "#N/A"), (STRAY, 999)]),
        "options": ["--missing", "999"],
    }


def fasttext_commas(pairs):
    return {
        "a.txt": "".join(
            ", ".join(f"__label__{n}" for n in listed(label)) + f" {text}\n"
            for text, label in pairs
        )
    }


def merged_cells(pairs):
    page = (book := openpyxl.Workbook()).active
    for row in [("text", "label"), *pairs]:
        page.append(row)
    page.merge_cells("B2:B4")
    page.merge_cells("B5:B7")
    book.save(buffer := io.BytesIO())
    return {"a.xlsx": buffer.getvalue()}


def merged_open_cells(pairs):
    def row(place, text, label):
        cell = (
            '<table:table-cell office:value-type="string"{}><text:p>{}</text:p></table:table-cell>'
        )
        merged = cell.format(' table:number-rows-spanned="3"', label)
        last = merged if place in (1, 4) else "<table:covered-table-cell/>"
        last = last if 1 <= place <= 6 else cell.format("", label)
        return f"<table:table-row>{cell.format('', text)}{last}</table:table-row>"

    rows = "".join(row(place, *pair) for place, pair in enumerate([("text", "label"), *pairs]))
    sheets = f'<table:table table:name="empty"></table:table><table:table table:name="b">{rows}'
    write_ods([["text"]], plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(
                name,
                re.sub(
                    "<table:table .*</table:table-row>", sheets, old.read(name).decode(), flags=re.S
                ),
            )
    return {"a.ods": buffer.getvalue()}


def message(number, text):
    mail, (subject, body) = EmailMessage(), text.split(" ", 1)
    mail["From"], mail["Subject"] = "Zoë <zoe@example.org>", subject
    if number % 2:
        html = f"<style>p {{color: red}}</style><p>{body[:2]}<b>{body[2:]}</b></p>"
        mail.set_content(html, "html", cte="quoted-printable")
    else:
        first, rest = body.split(" ", 1)
        mail.set_content(first)
        mail.add_attachment(b"GIF", "image", "gif", disposition="inline")
        mail.add_attachment(rest, charset="latin-1", cte="base64", disposition="inline")
    mail.add_attachment(LATE)
    return bytes(mail)


def eml(pairs):
    return {f"all/{label}/{n}.eml": message(n, text) for n, (text, label) in enumerate(pairs)}


def maildir(pairs):
    files = {f"all/.{label}/cur/{n}:2,S": message(n, text) for n, (text, label) in enumerate(pairs)}
    others = {
        "all/cur/": b"",
        "all/new/": b"",
        "all/tmp/9": message(0, STRAY),
        "all/dovecot-uidlist": "3 V1",
    }
    return files | others


def mbox(pairs):
    files = dict.fromkeys((f"all/{label}.mbox" for label in ONE), b"")
    for n, (text, label) in enumerate(pairs):
        files[f"all/{label}.mbox"] += (
            b"From zoe@example.org Fri Mar  1 10:00:00 2024\n" + message(n, text) + b"\n"
        )
    return files


def pages(pairs):
    page = "<!doctype html><title>{}</title><script>var x</script><div>{}</div>"
    return {
        f"all/{label}/{n}.html": page.format(*text.replace("é", "&eacute;").split(" ", 1))
        for n, (text, label) in enumerate(pairs)
    }


def ris(pairs):
    entry = "TY  - JOUR\r\nT1  - {}\r\nAU  - Doe, J\r\nAB  - {}\r\n{}\r\nLB  - {}\r\nER  - \r\n\r\n"
    return {
        "a.ris": "Provider: a library\r\n\r\n"
        + "".join(entry.format(*t.split(" ", 2), label) for t, label in pairs)
    }


def pubmed(pairs):
    entry = "PMID- 1\nOWN - NLM\nTI  - {}\nAB  - {}\n      {}\nFAU - Doe, Jo\nMH  - Humans\n\n"
    return {
        f"all/{name}/set.nbib": "".join(
            entry.format(*t.split(" ", 2)) for t, label in pairs if label == name
        )
        for name in ONE
    }


def trained_on(run, files):
    options = files.pop("options", [])
    for name, content in files.items():
        Path(name + "x" * name.endswith("/")).parent.mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    outcome = run("train", next(iter(files)).split("/")[0], "-o", "m.dragpush", *options)
    assert outcome.status == 0, outcome.err
    return dragpush.load("m.dragpush")


FOR_BOTH = [
    *(label_studio, label_studio_csv, doccano, doccano_csv, prodigy_choice, spacy, spacy_in_csv),
    *(
        argilla,
        argilla_flat,
        hugging_face,
        jira,
        zendesk,
        fasttext_commas,
        survey_monkey_tick_boxes,
    ),
]
FOR_ONE = [
    *(argilla_by_pandas, scored_labels, survey_monkey, survey_monkey_other),
    *(prodigy_of_several_recipes, qualtrics_legacy),
    *(prodigy_binary, zendesk_json, qualtrics, single_quotes, weka_quotes, placeholders),
    *(merged_cells, merged_open_cells, eml, maildir, mbox, pages, ris, pubmed),
]


@pytest.mark.parametrize(
    ("export", "labels"),
    [
        *((each, ONE) for each in FOR_BOTH + FOR_ONE),
        *((each, SEVERAL) for each in [*FOR_BOTH, qualtrics_tick_boxes]),
    ],
    ids=lambda each: getattr(each, "__name__", "one" if each is ONE else "several"),
)
def test_an_export_gives_the_model_of_the_clean_data(run, export, labels):
    model = trained_on(run, export(list(zip(TEXTS, labels, strict=True))))
    clean = dragpush.train(TEXTS, labels)
    assert (model.labels, model.multilabel) == (clean.labels, clean.multilabel)
    assert (model.info()["documents"], model.info()["terms"]) == (6, clean.info()["terms"])
    assert_array_equal(model.scores(TEXTS), clean.scores(TEXTS))


@pytest.mark.parametrize("export", [label_studio, prodigy_choice, argilla, hugging_face])
def test_evaluate_and_predict_read_an_export_as_train_did(run, export):
    files = export(list(zip(TEXTS, SEVERAL, strict=True)))
    trained_on(run, files)
    assert json.loads(run("evaluate", "m.dragpush", *files, "--json").out)["documents"] == 6
    assert run("predict", "m.dragpush", *files, "-o", "out.csv").status == 0


def test_a_text_that_was_accepted_for_two_labels_has_both(run):
    rows = [
        {"text": text, "label": label, "answer": "accept" if label in labels else "reject"}
        for text, labels in zip(TEXTS, SEVERAL, strict=True)
        for label in ("shipping", "billing")
    ]
    model = trained_on(run, {"a.jsonl": lines(rows)})
    assert_array_equal(model.scores(TEXTS), dragpush.train(TEXTS, SEVERAL).scores(TEXTS))


def test_spacys_own_format_is_refused_with_the_cure(run):
    Path("train.spacy").write_bytes(b"x\x9c\x03\x00")
    assert "as a line of JSON" in run("train", "train.spacy").error


def test_rejections_of_a_lone_label_are_its_negatives(run):
    rows = zip(TEXTS, ["accept"] * 3 + ["reject"] * 2 + ["ignore"], strict=True)
    model = trained_on(
        run, {"a.jsonl": lines({"text": t, "label": "fee", "answer": a} for t, a in rows)}
    )
    assert (model.info()["documents"], model.predict(TEXTS[2:4])) == (5, [["fee"], []])


@pytest.mark.parametrize(
    ("cells", "options", "labels"),
    [
        ([-1, 1] * 3, [], ["-1", "1"]),
        ([-1, 0, 1] * 2, [], ["-1", "0", "1"]),
        ([-1, 0, 1] * 2, ["--missing", "-1"], ["0", "1"]),
        ([-1, 0, 1, 2, -100, 2], [], ["0", "1", "2"]),
        ([-1, 0, 1, 2, 2, 2], ["--literal-labels"], ["-1", "0", "1", "2"]),
        ([-2, -1, 0, 1, 2, 2], [], ["-1", "-2", "0", "1", "2"]),
        (["[0 1]", "[2]", "[-1]"] * 2, [], ["0", "1", "2"]),
        (["C#", "F#", "C"] * 2, [], ["C", "C#", "F#"]),
        (
            ["gift card", "gift box", "post card", "post box", "a", "a"],
            [],
            ["a", "gift box", "gift card", "post box", "post card"],
        ),
        (["{curly}", "[1] plain"] * 3, [], ["[1] plain", "{curly}"]),
    ],
)
def test_what_only_looks_like_syntax_stays_a_label(run, cells, options, labels):
    files = {"a.csv": table(["text", "tags"], zip(TEXTS, cells, strict=True)), "options": options}
    assert trained_on(run, files).labels == labels


def test_fasttext_labels_end_at_ascii_space_alone(run):
    content = "".join(
        f"__label__New\xa0{label} {text}\n" for text, label in zip(TEXTS, ONE, strict=True)
    )
    assert trained_on(run, {"a.txt": content}).labels == ["New\xa0billing", "New\xa0shipping"]


def test_scores_are_refused_and_codes_are_not(run):
    def with_labels(values):
        Path("a.csv").write_text(
            table(["text", "label"], [(f"text {n}", v) for n, v in enumerate(values * 2)])
        )
        return run("train", "a.csv")

    assert "look like scores" in with_labels([round(n / 13, 4) for n in range(13)]).error
    assert run("train", "a.csv", "--literal-labels").status == 0
    assert with_labels([f"25{n}.01" for n in range(13)]).status == 0
    with pytest.raises(dragpush.DragpushError, match="look like scores"):
        dragpush.train(["a text"] * 26, [n / 13 for n in range(13)] * 2)


def test_an_export_with_several_possible_labels_asks(run):
    Path("a.csv").write_text(zendesk(list(zip(TEXTS, ONE, strict=True)))["a.csv"], "utf-8")
    assert "Group, Tags" in run("train", "a.csv").error
    Path("a.xml").write_text('<?xml version="1.0"?>\n<PubmedArticleSet>\n')
    assert "XML" in run("search", "a.xml", "anything").error


def test_tags_of_zendesk_are_split_though_none_is_alone(run):
    files = zendesk([(text, [label, "web"]) for text, label in zip(TEXTS, ONE, strict=True)])
    assert trained_on(run, files).labels == ["billing", "shipping", "web"]


@pytest.mark.parametrize("cells", [("[0 1 0]", "[1 0 1]"), ("[0. 1. 0.]", "[1. 0. 1.]")])
def test_printed_rows_of_0s_and_1s_are_refused(run, cells):
    Path("a.csv").write_text(table(["text", "labels"], zip(TEXTS, cells * 3, strict=True)), "utf-8")
    assert "rows of 0s and 1s" in run("train", "a.csv").error


def test_minus_one_beside_0_and_1_gets_a_notice(run):
    Path("a.csv").write_text(
        table(["text", "label"], zip(TEXTS, [-1, 0, 1] * 2, strict=True)), "utf-8"
    )
    assert "--missing -1" in run("train", "a.csv").err


def test_the_older_format_of_spacy_is_refused_with_a_cure(run):
    paragraphs = [
        {
            "raw": text,
            "sentences": [],
            "cats": [{"label": n, "value": float(n == label)} for n in ONE[2:4]],
        }
        for text, label in zip(TEXTS, ONE, strict=True)
    ]
    Path("a.json").write_text(json.dumps([{"id": 0, "paragraphs": paragraphs}]))
    assert 'each of its "paragraphs" as a line' in run("train", "a.json").error
    assert trained_on(run, {"a.jsonl": lines(paragraphs)}).predict(TEXTS) == ONE


def test_text_that_comes_late_is_never_dropped(run):
    early = [(f"{text} " * 500, "", label) for text, label in zip(TEXTS, ONE, strict=True)] * 60
    rows = [*early, ("", STRAY, "billing")]
    assert (
        trained_on(run, {"a.csv": table(["subject", "body", "label"], rows)}).info()["documents"]
        == 361
    )
    Path("a.csv").write_text(table(["subject", "more", "label"], rows), "utf-8")
    assert "--text subject, and --text more" in run("train", "a.csv", "--label", "label").error
    Path("a.jsonl").write_text(
        lines([*({"text": t, "label": y} for t, _, y in early), {"body": STRAY}])
    )
    assert 'text in "body" from data row 361' in run("train", "a.jsonl").error


def test_references_come_out_with_their_fields(trained):
    Path("a.ris").write_text(
        ris(list(zip(TEXTS, ONE, strict=True)))["a.ris"].removesuffix("ER  - \r\n\r\n"),
        "utf-8",
        newline="",
    )
    rows = list(csv.DictReader(io.StringIO(trained("predict", "tickets.dragpush", "a.ris").out)))
    assert [f"{row['title']} {row['abstract']}" for row in rows] == TEXTS
    assert (rows[0]["authors"], rows[0]["predicted"]) == ("Doe, J", "billing")


@pytest.mark.parametrize(
    ("content", "references"),
    [
        (
            "TY  - JOUR\nAU  - Wu, Y\nAU  - Wu, Y\nTI  - Vans\nAB  - We traced\nGPS - in vain\n"
            "KW  - post\nslow vans\nER  -\n\n2.\nTY  - BOOK\nBT  - Fees\nN2  - A survey\nER  - \n",
            [("Vans", "We traced GPS - in vain", "Wu, Y; Wu, Y", "post; slow vans")],
        ),
        (
            "\nPMID- 1\nTI  - Vans\nAB  - We traced\n      them\nOAB - Les camions\nAU  - Wu Y\n"
            "AU  - Wu Y\nOT  - slow\n      vans\n\nPMID- 2\nBTI - Fees\nOAB - A survey\n",
            [("Vans", "We traced them", "Wu Y; Wu Y", "slow vans")],
        ),
    ],
    ids=["ris", "pubmed"],
)
def test_references_keep_to_the_rules_of_their_tags(trained, content, references):
    Path("a.txt").write_text(content)
    rows = csv.DictReader(io.StringIO(trained("predict", "tickets.dragpush", "a.txt").out))
    found = [(row["title"], row["abstract"], row["authors"], row["keywords"]) for row in rows]
    assert found == [*references, ("Fees", "A survey", "", "")]


@pytest.mark.parametrize(
    ("heading", "other", "chosen"),
    [
        (["product name", "customer comments"], "Blue fern side plate {}", ["customer comments"]),
        (["description", "comment"], "Kettle", ["description", "comment"]),
        (["Resolution", "What happened"], LATE + " {}", ["What happened"]),
        (["file", "words"], "/a/very/long/path/to/the/folder/of/billing/number/{}", ["words"]),
    ],
)
def test_the_text_is_what_the_sender_wrote(run, heading, other, chosen):
    rows = [(other.format(n), *pair) for n, pair in enumerate(zip(TEXTS, ONE, strict=True))]
    model = trained_on(run, {"a.csv": table([*heading, "label"], rows)})
    assert model.info()["columns"]["text"] == chosen


def test_ordinary_files_are_not_taken_for_exports(run):
    rows = [
        (text, label, "ab"[n % 2]) for n, (text, label) in enumerate(zip(TEXTS, ONE, strict=True))
    ]
    Path("a.csv").write_text(table(["text", "status", "channel"], rows), "utf-8")
    assert "any of these could be the label" in run("train", "a.csv").error
    verdicts = [(text, label, "reject") for text, label, _ in rows]
    for files in (
        {"a.csv": table(["text", "label", "answer"], verdicts)},
        {"a.csv": table(["text", "label", "label"], rows)},
        {"a.jsonl": lines({"data": text, "annotations": 3, "label": y} for text, y, _ in rows)},
    ):
        assert trained_on(run, files).labels == ["billing", "shipping"]


def test_a_model_goes_between_an_export_and_a_table(run):
    pairs = list(zip(TEXTS, ONE, strict=True))
    both = label_studio(pairs) | {"a.csv": table(["text", "label"], pairs)}
    for first, second in (["a.json", "a.csv"], ["a.csv", "a.json"]):
        trained_on(run, {first: both[first], second: both[second]})
        assert json.loads(run("evaluate", "m.dragpush", second, "--json").out)["accuracy"] == 1


def test_rejections_count_alike_in_one_file_and_in_two(run):
    files = {
        f"all/{name}.jsonl": lines(
            {"text": text, "label": name, "answer": "accept" if label == name else "reject"}
            for text, label in zip(TEXTS, ONE, strict=True)
        )
        for name in ONE
    }
    assert trained_on(run, files | {"options": ["--multilabel"]}).info()["documents"] == 6
