import gzip
import hashlib
import html
import json
import threading
import time
from email.utils import formatdate
from urllib.parse import parse_qsl, unquote
from urllib.request import parse_http_list, parse_keqv_list

import pytest
from contexts import Context, act, spliced
from hypothesis import example, given
from hypothesis import strategies as st
from servers import free_port, serving_http

from headrace.connectors import http as client
from headrace.document import BadField
from headrace.workflow.actions.escaping.urls import escaped_url
from headrace.workflow.actions.http import Http
from headrace.workflow.cancellation import Cancelled
from headrace.workflow.results import StepFailed

HOSTILE = st.lists(st.sampled_from([*"/?#&=%@:;.\\\"' +<>\r\n\0é", "..", "%2e", "{{ x }}", "$(x)"]) | st.text()).map(
    "".join
)


def patient(context=None):
    """A context that notes its pauses and does not take them."""
    context = context or Context()
    context.pauses = []
    context.cancellation.sleep = context.pauses.append
    return context


def test_a_get_gives_the_body(http_server):
    url = http_server.answer("/pumps", {"on": 2})
    output = act("http", url=url + "?a=1#top", query={"b": ["x y", True], "c": None})
    assert (output.stdout, output.json, output.exit_code) == ('{"on": 2}', {"on": 2}, 200)
    assert (http_server.requests[0].method, http_server.requests[0].path) == ("GET", "/pumps?a=1&b=x+y&b=true")


@pytest.mark.parametrize(
    ("arguments", "body", "content_type"),
    [
        ({}, b'{"from":"input"}', "application/json"),
        ({"body": "é\udcff"}, b"\xc3\xa9\xff", "text/plain; charset=utf-8"),
        ({"body": b"\0"}, b"\0", "application/octet-stream"),
        ({"json": "text"}, b'"text"', "application/json"),
        ({"form": {"a": "1&2"}}, b"a=1%262", "application/x-www-form-urlencoded"),
        ({"body": [1], "headers": {"content-type": "a/b"}}, b"[1]", "a/b"),
    ],
)
def test_bodies(http_server, arguments, body, content_type):
    act("http", Context({"from": "input"}), url=http_server.url, **arguments)
    [request] = http_server.requests
    assert (request.method, request.body, request.headers.get_all("Content-Type")) == ("POST", body, [content_type])


@pytest.mark.parametrize(
    "answer",
    [
        (200, "é".encode("latin-1"), {"Content-Type": "text/plain; charset=ISO-8859-1"}),
        (200, "é".encode("utf-8-sig"), {"Content-Type": "text/plain; charset=runic"}),
        (200, gzip.compress("é".encode()), {"Content-Encoding": "gzip"}),
    ],
)
def test_the_answer_is_decoded(http_server, answer):
    assert act("http", url=http_server.answer("/", answer)).stdout == "é"


def test_statuses(http_server):
    url = http_server.answer("/", (404, "no such\npump"))
    assert act("http", url=url, expectedStatus=[200, "404"]).exit_code == 404
    with pytest.raises(StepFailed, match=r"GET http://.*/ answered 404 Not Found: no such pump") as caught:
        act("http", url=url, retries=3)
    assert (caught.value.output.exit_code, len(http_server.requests)) == (404, 2)
    with pytest.raises(StepFailed, match="answered 200 OK, not 201"):
        act("http", url=http_server.url + "/other", expectedStatus=201)


def test_the_full_response(http_server):
    url = http_server.answer("/", (200, [1], {"X-A": "b"}), (500, "down"))
    data = act("http", url=url, response="full").data
    assert data.pop("headers")["X-A"] == "b"
    assert data == {"text": "[1]", "json": [1], "status_code": 200, "content": b"[1]", "ok": True, "url": url}
    with pytest.raises(StepFailed) as caught:
        act("http", url=url, response="full")
    assert caught.value.output.data.items() >= {"json": None, "ok": False, "status_code": 500}.items()


def test_retries_back_off_and_honour_retry_after(http_server):
    later = formatdate(time.time() + 200, usegmt=True)
    waits = [(429, "", {"Retry-After": wait}) for wait in ("7", later, "86400", "soon")]
    url = http_server.answer("/", lambda request: None, *waits, "done")
    context = patient()
    assert act("http", context, url=url, retries=5).stdout == "done"
    first, seconds, date, capped, unreadable = context.pauses
    assert (first <= 0.5, seconds, 100 < date <= 200, capped, 6 <= unreadable <= 8) == (True, 7, True, 300, True)


def test_a_failure_carries_retry_after(http_server):
    with pytest.raises(StepFailed) as caught:
        act("http", patient(), url=http_server.answer("/", (503, "", {"Retry-After": "9"})), retries=1)
    assert (caught.value.retry_after, len(http_server.requests)) == (9, 2)


def test_no_secret_is_in_an_error():
    url = spliced(f"http://bob:«»@127.0.0.1:{free_port()}/?api_key=long-k3y", "pw/123")
    headers = {"Authorization": "Bearer t0ken", "X-Api-Key": "0ther", "Accept": "text/csv"}
    with pytest.raises(StepFailed, match=r"^GET http://127.0.0.1:\d+/: Connection refused$"):
        act("http", context := Context(), url=url, headers=headers, cookies={"id": "long-session", "lang": "en"})
    assert set(context.secrets) == {"pw/123", "pw%2F123", "long-k3y", "t0ken", "0ther", "long-session"}


def test_basic_authentication_and_cookies(http_server):
    act("http", url=http_server.url, auth={"username": "a", "password": "b"}, cookies={"x": "1; y=2", "z": "a=="})
    act("http", url=http_server.url.replace("//", "//a:b@"))
    assert [request.headers["Authorization"] for request in http_server.requests] == ["Basic YTpi"] * 2
    assert http_server.requests[0].headers["Cookie"] == "x=1%3B%20y=2; z=a=="


def test_digest_authentication(http_server):
    def digest(*parts):
        return hashlib.sha256(":".join(parts).encode()).hexdigest()

    def guard(request):
        if answer := request.headers["Authorization"]:
            said = parse_keqv_list(parse_http_list(answer.removeprefix("Digest ")))
            proof = digest(digest("a:mill:b"), "n", said["nc"], said["cnonce"], "auth", digest("GET", request.path))
            return 200 if said["response"] == proof else 403
        return 401, "", {"WWW-Authenticate": 'Digest realm="mill", nonce="n", qop="auth-int, auth", algorithm=SHA-256'}

    url = http_server.answer("/in", guard) + "?q=1"
    assert act("http", url=url, auth={"username": "a", "password": "b", "type": "digest"}).exit_code == 200


def test_credentials_stay_with_their_origin(https_server, authority):
    with serving_http(authority.server_context()) as other:
        other.answer("/c", lambda request: [request.connection.getpeercert()])
        https_server.answer("/b", lambda request: request.connection.getpeercert() and (302, "", {"Location": away}))
        away, url = other.url + "/c", https_server.answer("/a", (307, "", {"Location": "b"}))
        secrets = {"headers": {"X-Pass": "1"}, "cookies": {"a": "2"}, "auth": {"username": "3"}}
        output = act("http", url=url, body="x", verify=authority.file, cert=authority.client_file, **secrets)
    same, [foreign], names = https_server.requests[1], other.requests, {"X-Pass", "Cookie", "Authorization"}
    assert (same.method, same.body, names - set(same.headers)) == ("POST", b"x", set())
    assert (foreign.method, foreign.body, names & set(foreign.headers), output.json) == ("GET", b"", set(), [None])


def test_redirects_that_are_not_followed(http_server):
    url = http_server.answer("/", (302, "", {"Location": "/"}))
    assert act("http", url=url, expectedStatus=302).exit_code == 302
    with pytest.raises(StepFailed, match="answered 302"):
        act("http", url=url, follow_redirects=False)
    with pytest.raises(StepFailed, match="more than 20 redirects"):
        act("http", url=url)
    with pytest.raises(StepFailed, match="the redirect must begin with"):
        act("http", url=http_server.answer("/", (302, "", {"Location": "file:///absent"})))


def test_certificates_are_verified(https_server, authority):
    with pytest.raises(StepFailed, match="certificate is not trusted"):
        act("http", context := patient(), url=https_server.url, retries=2)
    assert not context.pauses
    with pytest.raises(StepFailed, match=r"cannot use the certificate `.*absent.pem`"):
        act("http", url=https_server.url, verify="absent.pem")
    assert act("http", url=https_server.url, verify=False).stdout == "ok"
    assert act("http", Context(env={"SSL_CERT_FILE": authority.file}), url=https_server.url).stdout == "ok"


def test_proxies(http_server, monkeypatch):
    with serving_http() as proxy:
        env = {"http_proxy": proxy.url.replace("//", "//a:b@"), "no_proxy": ""}
        act("http", Context(env=env), url=http_server.url + "/loopback")
        act("http", url=http_server.url + "/named", proxy=proxy.url)
        monkeypatch.setattr(client, "is_loopback", lambda host: False)
        act("http", Context(env=env), url=http_server.url + "/remote")
        act("http", Context(env=env | {"no_proxy": "127.0.0.1"}), url=http_server.url + "/exempt")
    assert [request.path for request in http_server.requests] == ["/loopback", "/exempt"]
    assert [request.path for request in proxy.requests] == [http_server.url + "/named", http_server.url + "/remote"]
    assert proxy.requests[1].headers["Proxy-Authorization"] == "Basic YTpi"


def test_the_size_limit_counts_after_decompression(http_server):
    url = http_server.answer("/", (200, gzip.compress(bytes(5_000_000)), {"Content-Encoding": "gzip"}))
    with pytest.raises(StepFailed, match="larger than `max_bytes`, which is 100,000"):
        act("http", url=url, max_bytes=100_000)
    assert act("http", url=http_server.url + "/next").stdout == "ok"


def test_a_body_that_is_cut_short_fails(http_server):
    url = http_server.answer("/", (200, "half", {"Content-Length": 8, "Connection": "close"}))
    with pytest.raises(StepFailed, match="4 more expected"):
        act("http", url=url)


def test_the_timeout_covers_an_answer_that_trickles(http_server):
    def trickle(request):
        request.connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            request.connection.sendall(b".")
            time.sleep(0.02)

    with pytest.raises(StepFailed, match="timed out"):
        act("http", url=http_server.answer("/", trickle), timeout_ms=200)


def test_cancelling_hangs_up(http_server):
    context, hung_up = Context(), threading.Event()

    def stall(request):
        context.cancellation.cancel(15, 0)
        request.connection.recv(1)
        hung_up.set()

    with pytest.raises(Cancelled):
        act("http", context, url=http_server.answer("/", stall), retries=3, timeout_ms=600_000)
    assert hung_up.wait(30)


def test_a_body_that_a_stop_cuts_short_is_not_taken_for_whole(http_server, monkeypatch):
    stop, read = Context().cancellation, client._content
    monkeypatch.setattr(client, "_content", lambda *arguments: stop.cancel(15, 0) or read(*arguments))

    def endless(request):
        request.connection.sendall(b"HTTP/1.1 200 OK\r\n\r\nhalf")
        request.connection.recv(1)

    with pytest.raises(Cancelled):
        client.send(client.Request(method="GET", url=http_server.answer("/", endless), timeout=60, max_bytes=9), stop)


def test_connections_are_reused(http_server):
    for _ in range(3):
        act("http", url=http_server.url)
    assert len(http_server.connections) == 1


@pytest.mark.parametrize(
    "literals",
    [
        {"url": "mill.test"},
        {"body": "a", "json": 1},
        {"auth": {"token": "a"}},
        {"auth": {"username": "a", "type": "x"}},
    ],
)
def test_mistakes_are_refused_at_load(literals):
    with pytest.raises(BadField):
        Http.check(literals)


@pytest.mark.parametrize(
    ("template", "values", "url"),
    [
        ("«»", ["http://h/a b?c=d\n"], "http://h/a b?c=d"),
        ("«»/items/«»", ["http://h/v1", "a/b"], "http://h/v1/items/a%2Fb"),
        ("«»/items", [spliced("http://h/«»", "a?")], "http://h/a%3F/items"),
        ("«»«»", ["http://h", "/a/b?"], "http://h/a/b%3F"),
        ("http://h/«»", [["a", "b c"]], "http://h/a/b%20c"),
        ("«»://«»:«»/", ["https", "a.test", 8080], "https://a.test:8080/"),
        ("http://«»/", ["[::1]:80"], "http://[::1]:80/"),
        ("http://api-«».h/", ["eu"], "http://api-eu.h/"),
        ("http://«»:«»@h/../a?b=«»", ["a@", "/:", ".."], "http://a%40:%2F%3A@h/../a?b=.."),
    ],
)
def test_values_in_urls(template, values, url):
    assert escaped_url(spliced(template, *values)) == url


@pytest.mark.parametrize(
    ("template", "values"),
    [
        ("http://h/a/«»/b", [".."]),
        ("http://h/a/.«»", ["."]),
        ("http://h/a/«»", [["..", "b"]]),
        ("http://h.test«»", [".other.test"]),
        ("«»«»", ["http://h.test", "@other.test"]),
        ("«»«».json", ["http://h.test", "x"]),
        ("«»«»", ["http://h/a", "/../b"]),
        ("http://«».h.test/", ["other.test/"]),
        ("http://«».h.test/", ["other.test:1"]),
        ("http://«»/other.test", [""]),
        ("http://«»/", ["a@b"]),
        ("http://h:«»/", ["80@other.test"]),
    ],
)
def test_a_value_cannot_change_the_host_or_climb(template, values):
    with pytest.raises(StepFailed):
        escaped_url(spliced(template, *values))


@given(HOSTILE)
def test_values_stay_text_in_a_url(http_server, value):
    act("http", url=spliced(http_server.url + "/in/x«»/end?a=«»&z=1", value, value), query={"q": value})
    path, _, query = http_server.requests[-1].path.partition("?")
    assert [unquote(segment) for segment in path.split("/")] == ["", "in", "x" + value, "end"]
    assert parse_qsl(query, keep_blank_values=True) == [("a", value), ("z", "1"), ("q", value)]


@given(HOSTILE)
@example("a\r\nX-Extra: 1")
@example("a\n b")
def test_values_stay_text_in_a_header(http_server, value):
    headers = {"X-Note": spliced("<«»>", value)}
    if any(character != "\t" and (character < " " or character == "\x7f") for character in value):
        with pytest.raises(StepFailed, match="`X-Note` holds a line break"):
            act("http", url=http_server.url, headers=headers)
    else:
        act("http", url=http_server.url, headers=headers)
        assert dict(http_server.requests[-1].headers.raw_items())["X-Note"].encode("latin-1").decode() == f"<{value}>"


@given(HOSTILE)
def test_values_stay_text_in_a_body(http_server, value):
    def sent(content_type, template, *values):
        act("http", url=http_server.url, headers={"Content-Type": content_type}, body=spliced(template, *values))
        return http_server.requests[-1].body.decode()

    text = sent("application/ld+json; charset=utf-8", '["\\"«»", «», «», «»]', value, "x" + value, [value], "5")
    assert json.loads(text) == ['"' + value, "x" + value, [value], 5]
    assert parse_qsl(sent("application/x-www-form-urlencoded", "a=x«»", value)) == [("a", "x" + value)]
    assert sent("text/xml", "<a>«»</a>", value) == f"<a>{html.escape(value)}</a>"
