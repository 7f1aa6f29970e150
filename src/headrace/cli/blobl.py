"""`headrace blobl`: try a mapping on lines of stdin."""

import codecs
import os
import sys
from argparse import Namespace

import msgspec

from headrace.bloblang import Mapping
from headrace.bloblang.errors import locate
from headrace.bloblang.message import UNPARSED, Environment, Message
from headrace.bloblang.values import decode_text
from headrace.cli import DONE, FAILED
from headrace.diagnostics import Diagnostic, Source
from headrace.document import read_source


def main(options: Namespace) -> int:
    source = read_source(options.file) if options.file else Source(options.mapping, "<mapping>")
    mapping = Mapping(source, Environment(folder=os.path.dirname(options.file or "")))
    code, out, live = DONE, sys.stdout.buffer, not sys.stdin.seekable()
    for number, line in enumerate(sys.stdin.buffer, 1):
        line = line.removeprefix(codecs.BOM_UTF8 if number == 1 else b"").removesuffix(b"\n").removesuffix(b"\r")
        try:
            if result := mapping.run([Message(line, decode_text(line) if options.raw else UNPARSED, {})]):
                content = result.content()
                out.write((msgspec.json.format(content) if options.pretty and result.raw is None else content) + b"\n")
        except OSError:
            raise
        except Exception as error:
            if line.strip():
                text, place = locate(error)
                out.flush()
                print(Diagnostic("failed", f"line {number} of the input: {text}", place).render(), file=sys.stderr)
                code = FAILED
        if live:
            out.flush()
    return code
