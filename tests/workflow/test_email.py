import html
import socket
import threading
from email.header import decode_header, make_header

import pytest
from contexts import Context, act, spliced
from hypothesis import example, given
from hypothesis import strategies as st

from headrace.connectors import smtp
from headrace.document import BadField
from headrace.workflow.actions.email import Email
from headrace.workflow.actions.escaping.mail import one_line
from headrace.workflow.cancellation import Cancelled
from headrace.workflow.results import StepFailed

PIECES = [*'\r\n\0"\\<>,;:@() é\u2028', "\r\nBcc: eve@mill.test", "\r\n.\r\n", "=?utf-8?q?a=0AX:_1?=", "long " * 200]
HOSTILE = st.lists(st.sampled_from(PIECES) | st.text(), max_size=6).map("".join)


@pytest.fixture
def send(smtp_server):
    usual = {"host": smtp_server.host, "port": smtp_server.port, "sender": "mill@mill.test", "to": "ada@mill.test"}
    return lambda context=None, **arguments: act("email", context, **usual | {"subject": "Flour"} | arguments)


@pytest.fixture
def login(smtp_server):
    return {"username": smtp_server.username, "password": smtp_server.password}


def test_a_mail_with_everything(send, smtp_server, folder):
    (folder / "säcke.csv").write_bytes(b"a,b\r\n\xff")
    output = send(
        Context("Grüße\n.\nend"),
        sender="The Mill <mill@mill.test>",
        to='"Lovelace, Ada" <ada@mill.test>, bo@mühle.test,',
        cc=["Zoë <zoe@mill.test>", "ada@mill.test"],
        bcc="hidden@mill.test",
        subject="Mehl für\nalle\n",
        attach="säcke.csv",
    )
    [mail] = smtp_server.mails
    message, [attachment] = mail.message, mail.message.iter_attachments()
    assert (
        output.data == mail.recipients == ["ada@mill.test", "bo@xn--mhle-0ra.test", "zoe@mill.test", "hidden@mill.test"]
    )
    assert (mail.sender, message["Subject"]) == ("mill@mill.test", "Mehl für alle")
    assert [box.display_name for name in ("To", "Cc") for box in message[name].addresses] == [
        "Lovelace, Ada",
        "",
        "Zoë",
        "",
    ]
    assert message.get_body().get_content() == "Grüße\n.\nend\n"
    assert (attachment.get_filename(), attachment.get_content_type()) == ("säcke.csv", "text/csv")
    assert attachment.get_payload(decode=True) == b"a,b\r\n\xff"
    assert mail.content.isascii()
    assert b"hidden" not in mail.content


@pytest.mark.parametrize(
    ("port", "secure", "encrypted"),
    [
        ("port", "try", False),
        ("starttls_port", "try", True),
        ("starttls_port", "starttls", True),
        ("starttls_port", "never", False),
        ("tls_port", "always", True),
    ],
)
def test_security(send, smtp_server, login, port, secure, encrypted):
    send(context := Context(), port=getattr(smtp_server, port), secure=secure, ca_file=smtp_server.ca_file, **login)
    assert (smtp_server.mails[0].encrypted, smtp_server.mails[0].authenticated) == (encrypted, True)
    assert context.secrets == [smtp_server.password]


@pytest.mark.parametrize(
    ("port", "secure", "words"),
    [("starttls_port", "try", "not trusted"), ("tls_port", "always", "not trusted"), ("port", "starttls", "not offer")],
)
def test_there_is_no_falling_back_to_the_clear(send, smtp_server, port, secure, words):
    with pytest.raises(StepFailed, match=words):
        send(port=getattr(smtp_server, port), secure=secure)
    assert not smtp_server.mails


def test_a_password_does_not_leave_the_machine_in_the_clear(send, smtp_server, login, monkeypatch):
    monkeypatch.setattr(smtp, "is_loopback", lambda host: False)
    with pytest.raises(StepFailed, match="secure: never"):
        send(**login)
    send(secure="never", **login)
    assert len(smtp_server.mails) == 1


def test_a_wrong_password(send):
    with pytest.raises(StepFailed, match="answered 535") as caught:
        send(username="miller", password="wrong")
    assert not caught.value.repeatable


def test_refused_recipients(send):
    context = Context()
    assert send(context, cc="unknown@mill.test").data == ["ada@mill.test"]
    assert context.logged == ["the server refused unknown@mill.test: 550 no such user"]
    with pytest.raises(StepFailed, match="every recipient was refused"):
        send(to="unknown@mill.test")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"to": ""}, "no recipient"),
        ({"to": "ada@mill.test\r\nBcc: eve@mill.test"}, "is not an address"),
        ({"to": "ada@mill.test eve@mill.test"}, "is not an address"),
        ({"to": spliced("«»@mill.test", "eve@other.test, ada")}, "is not an address"),
        ({"sender": "a@mill.test, b@mill.test"}, "one address"),
        ({"attach": "absent"}, "cannot attach `absent`"),
        ({"attach": spliced("out/«»", "../up")}, "would lead out of"),
    ],
)
def test_mistakes(send, smtp_server, arguments, words):
    with pytest.raises(StepFailed, match=words):
        send(**arguments)
    assert not smtp_server.mails


def test_a_bad_address_is_refused_at_load():
    with pytest.raises(BadField, match="'ada' is not an address"):
        Email.check({"to": ["ada"]})


def test_a_value_that_stands_alone_may_be_several_addresses(send):
    to = spliced("a@mill.test, «», «»", "b@mill.test; c@mill.test\n", ["d@mill.test"])
    assert send(to=to).data == [f"{name}@mill.test" for name in "abcd"]


def test_a_silent_server(send):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        with pytest.raises(StepFailed, match="timed out"):
            send(port=silent.getsockname()[1], timeout_ms=100)
        context = Context()
        threading.Timer(0.1, context.cancellation.cancel, (15, 0)).start()
        with pytest.raises(Cancelled):
            send(context, port=silent.getsockname()[1], timeout_ms=600_000)


@given(HOSTILE)
@example("eve@mill.test, x")
def test_values_stay_text(send, smtp_server, value):
    to, body = spliced("«» <ada@mill.test>", value), spliced("<p>«»</p>", value)
    send(to=to, subject=spliced("<«»>", value), body=body, subtype="html")
    mail = smtp_server.mails[-1]
    assert mail.recipients == ["ada@mill.test"]
    content = ["Content-Type", "Content-Transfer-Encoding", "MIME-Version"]
    assert mail.message.keys() == ["From", "To", "Subject", "Date", "Message-ID", *content]
    assert [box.addr_spec for box in mail.message["To"].addresses] == ["ada@mill.test"]
    assert str(make_header(decode_header(dict(mail.message.raw_items())["Subject"]))) == one_line(f"<{value}>")
    assert mail.message.get_content().encode().splitlines() == f"<p>{html.escape(value)}</p>".encode().splitlines()
