"""Encodings, hashes, ciphers and data formats.

The modules imported here declare methods. The rest hold the work that is too heavy to import on every run.
"""

from headrace.bloblang.library.encodings import aes, compressed, hashes, json, schema, schemes, urls, xml, yaml

__all__ = ["aes", "compressed", "hashes", "json", "schema", "schemes", "urls", "xml", "yaml"]
