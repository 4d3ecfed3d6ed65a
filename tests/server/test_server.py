import hashlib
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.server.served import serving


@pytest.fixture(scope="module")
def ask(model, tmp_path_factory):
    with serving(model, tmp_path_factory.mktemp("served") / "m") as server:
        yield server


def test_parallel_requests_get_the_models_own_answers(ask, model, tickets):
    batches = [tickets.texts[:size] for size in [1, 2, 270, 5] * 16]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda texts: ask("/predict", {"texts": texts})[1], batches))
    expected = [
        {"predicted": label, "confidence": p} for ((label, p),) in model.top(tickets.texts, 1)
    ]
    assert answers == [{"results": expected[: len(texts)]} for texts in batches]


@pytest.mark.parametrize("copies", [1, 50])
def test_doubt_runners_up_and_nothing_to_go_on(ask, model, copies):
    body = {"texts": ["my order", None] * copies, "min_confidence": 1, "top": 2}
    doubtful, empty = ask("/predict", body)[1]["results"][-2:]
    assert (doubtful["predicted"], doubtful["suggested"]) == (None, model.predict("my order"))
    assert doubtful["top"] == list(map(list, model.top("my order", 2)))
    assert empty == {"predicted": None, "confidence": None, "top": []}


def test_precision_and_a_confidence_for_each_label(ask, model, new_tickets):
    asked = {"precision": 0.9, "min_confidence": {"billing": 1}}
    results = ask("/predict", {"texts": new_tickets.texts, **asked})[1]["results"]
    assert [each["predicted"] for each in results] == model.predict(new_tickets.texts, **asked)
    assert "billing" in [each.get("suggested") for each in results]
    status, body = ask("/predict", {"texts": ["a"], "precision": 1})
    assert (status, "Ask for a precision of" in body["detail"]) == (422, True)


def test_explain_health_and_the_schema(ask, model):
    (result,) = ask("/explain", {"texts": ["charged twice"]})[1]["results"]
    assert result["score"] == model.explain("charged twice").score
    assert ask("/health")[1]["labels"] == model.labels
    body = ask("/openapi.json")[1]["paths"]["/predict"]["post"]["requestBody"]
    assert body["content"]["application/json"]["schema"]["required"] == ["texts"]


@pytest.mark.parametrize(
    ("route", "body", "status", "reason"),
    [
        ("/predict", b"{", 422, "truncated"),
        ("/predict", b'{"texts": ["\xff"]}', 422, "utf-8"),
        ("/predict", {"text": "hello"}, 422, "unknown field `text`"),
        ("/predict", {"texts": "hello"}, 422, "Expected `array`"),
        ("/predict", {"texts": [""] * 10_001}, 422, "length <= 10000"),
        ("/predict", {"texts": ["a" * 10**7]}, 413, "over 10,000,000 bytes"),
        ("/explain", {"texts": ["a"], "label": "sales"}, 422, 'no label "sales"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_a_reason(ask, route, body, status, reason):
    found, answer = ask(route, body)
    assert (found, reason.lower() in answer["detail"].lower()) == (status, True), answer


def test_a_request_addressed_to_another_name_is_refused(ask):
    assert ask("/health", Host="example.test")[0] == 400


def test_a_port_in_use_is_one_line(ask, trained):
    assert "Try another --port" in trained("serve", "tickets.dragpush", "--port", ask.port).error


@pytest.mark.parametrize("route", ["/predict", "/explain"])
def test_half_an_emoji_does_not_fail_its_batch(ask, route):
    status, answer = ask(route, {"texts": ["my parcel \ud83d", "😀 \\ud83d parcel"]})
    assert (status, [r.get("predicted") or r["label"] for r in answer["results"]]) == (
        200,
        ["shipping"] * 2,
    )


def metrics_of(server):
    families = text_string_to_metric_families(server("/metrics")[1])
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_health_and_metrics_follow_the_traffic(model, new_tickets, tmp_path):
    label = 'say "bill"\\\n'
    model = model.rename({"billing": label})
    with serving(model, tmp_path / "live.dragpush") as server:
        checksum = hashlib.sha256((tmp_path / "live.dragpush").read_bytes()).hexdigest()
        (tmp_path / "live.dragpush").write_text("replaced since")
        health = server("/health")[1]
        assert (health["model"], health["checksum"]) == ("live.dragpush", checksum)

        server("/predict", {"texts": [*new_tickets.texts, *[" "] * 99], "min_confidence": 1})
        server("/predict", b"{")
        server("/try", {"texts": ["где"] * 99})
        found = metrics_of(server)
        assert [found[f"dragpush_{name}_total",] for name in ("texts", "withheld")] == [159, 60]
        given = model.predict(new_tickets.texts)
        assert found["dragpush_labels_total", model.labels[1]] == given.count(model.labels[1]) > 0
        for status in ("200", "422"):
            assert found["dragpush_request_seconds_count", "/predict", status] == 1
        drift = server("/health")[1]["drift"]
        assert (drift["texts"], drift["detected"]) == (60, False)

        # Only the latest thousand count, so drift comes and goes.
        for texts, drifts in ((["где мой заказ"] * 60, True), (new_tickets.texts, False)):
            for _ in range(34):
                server("/predict", {"texts": texts})
            assert metrics_of(server)["dragpush_drift", "words"] == drifts
            assert server("/health")[1]["drift"]["detected"] == drifts
        server.process.terminate()
        said = [line for line in server.process.stderr if "drift" in line.lower()]
        assert ("Drift:" in said[0], "No drift" in said[-1]) == (True, True)


def test_sigterm_lets_a_request_finish_and_waits_for_no_stalled_client(model, tmp_path):
    body = b'{"texts": ["I was charged twice"]}'
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    with (
        serving(model, tmp_path / "m") as server,
        socket.create_connection(("127.0.0.1", server.port)) as slow,
        socket.create_connection(("127.0.0.1", server.port)) as stalled,
    ):
        for client in (slow, stalled):
            client.sendall(head + b"Content-Length: %d\r\n\r\n" % len(body))
            assert b"100 Continue" in client.recv(1000)
        server.process.send_signal(signal.SIGTERM)
        slow.sendall(body)
        assert b"billing" in b"".join(iter(lambda: slow.recv(1000), b""))
        assert (server.process.wait(timeout=30), server.process.stderr.read()) == (0, "")
