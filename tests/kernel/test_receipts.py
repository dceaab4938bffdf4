import jwt
import msgspec
import pytest
from nacl.signing import SigningKey

from polish_bank.receipts import Signer, base64url, fingerprint, from_base64url, jwks, open_receipt
from polish_bank.records import Head

# RFC 8037, appendix A
SECRET = from_base64url("nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A")
X = "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"
THUMBPRINT = "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k"
KID, KEYS = THUMBPRINT[:12], {THUMBPRINT[:12]: from_base64url(X)}


def test_a_fingerprint_is_the_keys_thumbprint():
    assert fingerprint(from_base64url(X)) == THUMBPRINT


def test_a_jose_library_reads_the_keys_and_the_receipt():
    signer = Signer(SECRET)
    [jwk] = msgspec.to_builtins(jwks({signer.kid: signer.public_key}))["keys"]
    assert jwk == {"kty": "OKP", "crv": "Ed25519", "use": "sig", "alg": "EdDSA", "kid": KID, "x": X}
    receipt = signer.sign(Head("table", 7, "hash"))
    assert jwt.get_unverified_header(receipt) == {"alg": "EdDSA", "kid": KID}
    assert jwt.decode(receipt, jwt.PyJWK(jwk)) == {"table_id": "table", "version": 7, "hash": "hash"}


def test_a_receipt_that_names_another_algorithm_is_refused_although_it_is_signed():
    parts = {"alg": "none", "kid": KID}, Head("table", 7, "hash")
    message = ".".join(base64url(msgspec.json.encode(part)) for part in parts)
    receipt = f"{message}.{base64url(SigningKey(SECRET).sign(message.encode()).signature)}"
    with pytest.raises(ValueError, match=r"^does not name the algorithm EdDSA$"):
        open_receipt(receipt, KEYS)


def test_base64url_drops_its_padding_and_nothing_else():
    assert [base64url(data) for data in (b"\0", b"\0\0\x17")] == ["AA", "AAAX"]


@pytest.mark.parametrize("text", ["+/8", "-_9", "-_8=", "-_ 8"])
def test_base64url_has_one_spelling(text):
    assert from_base64url("-_8") == b"\xfb\xff"
    with pytest.raises(ValueError, match=r"^not canonical base64url$"):
        from_base64url(text)
