"""The methods that encrypt and decrypt."""

from collections.abc import Callable

from headrace.bloblang.registry import method
from headrace.bloblang.values import as_bytes, decode_text


@method(prepared=True)
def encrypt_aes(scheme: str, key: bytes, iv: bytes) -> Callable[[str | bytes], str]:
    """Encrypts a string or bytes with AES in `ctr`, `gcm`, `ofb` or `cbc` mode, adding no padding."""
    from headrace.bloblang.library.encodings.aes_modes import cipher

    encrypt = cipher(scheme, key, iv).encrypt
    return lambda data: decode_text(encrypt(as_bytes(data)))


@method(prepared=True)
def decrypt_aes(scheme: str, key: bytes, iv: bytes) -> Callable[[str | bytes], bytes]:
    """Decrypts a string or bytes with AES in `ctr`, `gcm`, `ofb` or `cbc` mode, giving bytes."""
    from headrace.bloblang.library.encodings.aes_modes import cipher

    decrypt = cipher(scheme, key, iv).decrypt
    return lambda data: decrypt(as_bytes(data))
