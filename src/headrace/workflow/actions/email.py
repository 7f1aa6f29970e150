"""The `email` action."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from msgspec import field

from headrace.document import BadField
from headrace.workflow.actions import Action, converted
from headrace.workflow.actions.deadline import seconds_of, within
from headrace.workflow.actions.escaping.bodies import escaped_body
from headrace.workflow.actions.escaping.mail import (
    Mailbox,
    address_header,
    mailboxes,
    one_line,
    text_header,
    valid_text,
)
from headrace.workflow.actions.escaping.paths import confined_path
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import Value, to_text

if TYPE_CHECKING:
    from email.message import EmailMessage

_RECIPIENTS = ("to", "cc", "bcc")


class Email(Action, kw_only=True):
    """Sends a mail over SMTP, and gives the recipients that the server accepted. It fails if all are refused.

    Certificates are verified, and a password is never sent in the clear to another machine unless `secure` is `never`.
    A value cannot add a header, and is escaped in an HTML body.
    """

    host: str
    port: int = 25
    sender: str
    # Each is a list, or text with commas.
    to: list[str] = field(default_factory=list)
    cc: list[str] = field(default_factory=list)
    bcc: list[str] = field(default_factory=list)
    # Line breaks become spaces.
    subject: str
    # By default the step's input.
    body: str | None = None
    subtype: Literal["plain", "html"] = "plain"
    attach: list[str] = field(default_factory=list)
    username: str | None = None
    password: str = ""
    # try: STARTTLS if the server offers it. starttls: insist on that. always: TLS from the start.
    secure: Literal["try", "starttls", "always", "never"] = "try"
    # The certificate authorities to trust, in place of the system's.
    ca_file: str | None = None
    # For the whole exchange with the server.
    timeout_ms: int = 60_000

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        for name in ("sender", *_RECIPIENTS):
            _mailboxes(name, literals.get(name))

    def run(self, context: StepContext) -> Output:
        from headrace.connectors import smtp
        from headrace.connectors.network import Tls

        if self.password:
            context.conceal(self.password)
        try:
            boxes = {name: _mailboxes(name, getattr(self, name)) for name in ("sender", *_RECIPIENTS)}
            recipients = list(dict.fromkeys(box.address for name in _RECIPIENTS for box in boxes[name]))
            self._check_completeness(boxes["sender"], recipients)
        except BadField as error:
            raise StepFailed(str(error), repeatable=False) from None
        server = smtp.Server(
            host=self.host.strip(),
            port=self.port,
            secure=self.secure,
            tls=Tls(authorities=self.ca_file and confined_path(self.ca_file, context.cwd)),
            username=self.username,
            password=self.password,
            timeout=seconds_of(self.timeout_ms),
        )
        # An attachment may be a pipe, or large.
        mail = context.cancellation.abandoning(lambda: self._compose(boxes, context).as_bytes())
        sender = boxes["sender"][0].address
        try:
            refused = within(
                server.timeout, context.cancellation, lambda stop: smtp.send(server, sender, recipients, mail, stop)
            )
        except (smtp.SmtpError, TimeoutError) as error:
            permanent = isinstance(error, smtp.SmtpError) and error.permanent
            message = f"cannot send mail through {server.host}:{server.port}: {error}"
            raise StepFailed(message, repeatable=not permanent) from None
        for address, reason in refused.items():
            context.log(f"the server refused {address}: {reason}")
        return Output(data=[address for address in recipients if address not in refused])

    def _check_completeness(self, senders: list[Mailbox], recipients: list[str]) -> None:
        if not self.host.strip() or not 0 < self.port < 65536:
            raise BadField("host", "`host` cannot be empty, and `port` must be from 1 to 65535")
        if len(senders) != 1:
            raise BadField("sender", "`sender` must be one address")
        if not recipients:
            raise BadField("to", "there is no recipient in `to`, `cc` or `bcc`")
        if self.password and not self.username:
            raise BadField("password", "`password` needs a `username`")

    def _compose(self, boxes: Mapping[str, list[Mailbox]], context: StepContext) -> EmailMessage:
        from email import policy, utils
        from email.message import EmailMessage

        mail = EmailMessage(policy.SMTP.clone(refold_source="none"))
        for header, name in (("From", "sender"), ("To", "to"), ("Cc", "cc")):
            if boxes[name]:
                mail.set_raw(header, address_header(boxes[name]))
        mail.set_raw("Subject", text_header(self.subject))
        mail["Date"] = utils.localtime()
        mail["Message-ID"] = utils.make_msgid(domain=boxes["sender"][0].address.rpartition("@")[2])
        body = to_text(context.input) if self.body is None else self.body
        body = valid_text(escaped_body(body, f"text/{self.subtype}"))
        mail.set_content(body, self.subtype, cte=None if body.isascii() and "\0" not in body else "quoted-printable")
        for path in self.attach:
            _attach(mail, path, context.cwd)
        return mail


def _mailboxes(name: str, value: Value) -> list[Mailbox]:
    try:
        return [box for text in converted(value, list[str], name) for box in mailboxes(text)]
    except ValueError as error:
        raise BadField(name, f"`{name}`: {error}") from None


def _attach(mail: EmailMessage, path: str, cwd: str) -> None:
    import mimetypes

    try:
        with open(confined_path(path, cwd), "rb") as file:
            content = file.read()
    except OSError as error:
        raise StepFailed(f"cannot attach `{path}`: {error.strerror}") from None
    kind, compression = mimetypes.guess_file_type(path)
    # MIME does not let a `message/...` be encoded, and `a.csv.gz` is not CSV.
    if not kind or compression or kind.startswith(("message/", "multipart/")):
        kind = "application/octet-stream"
    maintype, subtype = kind.split("/")
    name = one_line(os.path.basename(path)).replace("=?", "=_")
    mail.add_attachment(content, maintype, subtype, filename=name)
