# Looks up who gets the export, streams the orders through a redaction, waits for approval, and mails the result.
#   python make_data.py                 writes shop.db and a million rows in orders.csv
#   headrace run flow.lobster --var salt=choose-a-secret --var smtp_host=mail.example.com
#   headrace resume last --approve yes
name: monthly-export
args:
  salt: {required: true, secret: true}
  smtp_host: {required: true}
  smtp_port: {default: 25}
steps:
  - id: auditor
    type: sql
    config:
      url: sqlite:///shop.db
      statement: select email from contacts where role = 'auditor'

  # A stream appends to its file, so the one from an earlier run goes first.
  - id: clear
    type: shell
    config: {command: rm -f export.jsonl}

  - id: redact
    type: stream
    dependsOn: clear
    config:
      variables: {SALT: "${salt}"}
      config:
        input:
          csv: {paths: [orders.csv]}
        pipeline:
          processors:
            - mapping: |
                root = this.without("email")
                root.customer = this.email.hash("hmac_sha256", env("SALT")).encode("hex").slice(0, 16)
        output:
          file: {path: export.jsonl}

  - id: mail
    type: email
    approval: Tell $steps.auditor.json.0.email that $steps.redact.json.written orders are ready?
    config:
      host: ${smtp_host}
      port: ${smtp_port}
      sender: exports@example.com
      to: $steps.auditor.json.0.email
      subject: The monthly export is ready
      body: export.jsonl holds $steps.redact.json.written orders, with no e-mail addresses.
