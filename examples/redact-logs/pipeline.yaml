# Keeps warnings and errors from a log file, and takes personal data out of them.
# Run it from the project's folder. Set SALT to a secret of your own, so that the ids cannot be guessed.
name: redact-logs
type: pipeline
restart_policy: never
config:
  input:
    file:
      paths: [examples/redact-logs/app.log]
  pipeline:
    processors:
      - label: keep_problems
        mapping: root = if !["WARN", "ERROR"].contains(this.level) { deleted() }
      - label: redact
        mapping: |
          root = this.without("user")
          root.user_id = this.user.email.lowercase().hash("hmac_sha256", "${SALT:demo}").encode("hex").slice(0, 12)
          root.message = this.message.
            re_replace_all("[\\w.+-]+@[\\w.-]+\\w", "[email]").
            re_replace_all("\\b(?:\\d{4} ?){3}(\\d{4})\\b", "[card ending $1]")
  output:
    stdout: {}
