import pytest
from mappings import failure, output, refusal, value

KEY = '"2b7e151628aed2a6abf7158809cf4f3c".decode("hex")'
IV = '"000102030405060708090a0b0c0d0e0f".decode("hex")'
BLOCK = "6bc1bee22e409f96e93d7e117393172a"


# From NIST SP 800-38A, and the GCM specification.
@pytest.mark.parametrize(
    ("arguments", "plain", "encrypted"),
    [
        (f'"cbc", {KEY}, {IV}', BLOCK, "7649abac8119b246cee98e9b12e9197d"),
        (f'"ofb", {KEY}, {IV}', BLOCK, "3b3fd92eb72dad20333449f8e83cfb4a"),
        (f'"ctr", {KEY}, "f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff".decode("hex")', BLOCK, "874d6191b620e3261bef6864990db6ce"),
        (f'"gcm", "{"00" * 16}".decode("hex"), "{"00" * 12}".decode("hex")', "", "58e2fccefa7e3061367f1d57a4e7455a"),
    ],
)
def test_published_vectors(arguments, plain, encrypted):
    each = 'this.map_each(v -> v.decode("hex").{}_aes({}).encode("hex"))'
    assert value(each.format("encrypt", arguments), [plain] * 2) == [encrypted] * 2
    assert value(each.format("decrypt", arguments), [encrypted] * 2) == [plain] * 2


def test_a_nonce_from_the_record():
    arguments = f'"gcm", {KEY}, this.nonce'
    mapping = f"root = this.text.encrypt_aes({arguments}).decrypt_aes({arguments})"
    assert output(mapping, {"text": "café", "nonce": "twelve bytes"}) == "café".encode()


def test_altered_data_fails():
    assert "altered" in failure(f'root = this.decrypt_aes("gcm", {KEY}, "twelve bytes")', "x" * 20)


def test_cbc_adds_no_padding():
    assert "multiple of 16" in failure(f'root = this.encrypt_aes("cbc", {KEY}, {IV})', "short")


@pytest.mark.parametrize(
    ("scheme", "key_size", "iv_size", "problem"),
    [("ecb", 16, 16, "schemes"), ("ctr", 64, 16, "`key`"), ("ctr", 16, 12, "16 bytes"), ("gcm", 32, 16, "12 bytes")],
)
def test_refused_arguments(scheme, key_size, iv_size, problem):
    message = refusal(f'root = this.encrypt_aes("{scheme}", "{"k" * key_size}", "{"v" * iv_size}")').message
    assert problem in message
    assert "kkk" not in message
