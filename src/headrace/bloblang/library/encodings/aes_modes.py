"""AES in each mode, behind one interface."""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.decrepit.ciphers.modes import OFB
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.ciphers.modes import CBC, CTR

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.encodings.common import chosen

_IV_SIZES = {"ctr": 16, "gcm": 12, "ofb": 16, "cbc": 16}
_PLAIN_MODES: dict[str, type[CTR | OFB | CBC]] = {"ctr": CTR, "ofb": OFB, "cbc": CBC}


def cipher(scheme: str, key: bytes, iv: bytes) -> Authenticated | Plain:
    iv_size = chosen(_IV_SIZES, scheme, "schemes")
    if len(key) not in (16, 24, 32):
        raise MappingError("expected a `key` of 16, 24 or 32 bytes")
    if len(iv) != iv_size:
        raise MappingError(f"expected an `iv` of {iv_size} bytes for {scheme}")
    return Authenticated(key, iv) if scheme == "gcm" else Plain(key, _PLAIN_MODES[scheme](iv))


class Authenticated:
    def __init__(self, key: bytes, nonce: bytes) -> None:
        self._cipher = AESGCM(key)
        self._nonce = nonce

    def encrypt(self, data: bytes) -> bytes:
        return self._cipher.encrypt(self._nonce, data, None)

    def decrypt(self, data: bytes) -> bytes:
        try:
            return self._cipher.decrypt(self._nonce, data, None)
        except InvalidTag:
            raise MappingError("cannot decrypt: the key or iv is wrong, or the data was altered") from None


class Plain:
    def __init__(self, key: bytes, mode: CTR | OFB | CBC) -> None:
        self._cipher = Cipher(AES(key), mode)

    def encrypt(self, data: bytes) -> bytes:
        return _run(self._cipher.encryptor(), data)

    def decrypt(self, data: bytes) -> bytes:
        return _run(self._cipher.decryptor(), data)


def _run(context: CipherContext, data: bytes) -> bytes:
    try:
        return context.update(data) + context.finalize()
    except ValueError:
        raise MappingError("expected a multiple of 16 bytes, since cbc adds no padding") from None
