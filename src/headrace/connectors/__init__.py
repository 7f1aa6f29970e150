"""Files, codecs and protocols, written once for every part that needs them."""
