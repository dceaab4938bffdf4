"""One JSON value as people's tools save it, and files that no verifier should accept."""

import json


def as_saved(value):
    pretty = json.dumps(value, indent=2, ensure_ascii=False)
    return {
        "re-indented": pretty.encode(),
        "reordered and escaped": json.dumps(value, sort_keys=True).encode(),
        "CRLF": pretty.replace("\n", "\r\n").encode(),
        "BOM": pretty.encode("utf-8-sig"),
        "PowerShell": b"\xff\xfe" + (pretty + "\r\n").encode("utf-16-le"),
        "UTF-16 BE": b"\xfe\xff" + pretty.encode("utf-16-be"),
        "UTF-16 without a BOM": pretty.encode("utf-16-le"),
        "numbers as floats": pretty.replace('"version": 2,', '"version": 2.0,').encode(),
    }


def damaged(evidence):
    """Pairs of a file and a word that the cause must have."""
    text = json.dumps(evidence)
    return [
        (b"", "empty"),
        (text[:-40].encode(), "cut off"),
        (b"<html>502 Bad Gateway</html>", "a web page"),
        (b'{"status": 401, "code": "unauthenticated", "detail": "No key."}', "an error from the server"),
        (b"[" + b"{}," * 2_000_000 + b"{}]", "past the limit"),
        (b"%PDF-1.7\n\xff\xd8\xc3", "text"),
        (text.replace('"version": 2,', '"version": 9, "version": 2,').encode(), "duplicate"),
        (text.replace('"version": 2,', '"\\u0076ersion": 9, "version": 2,').encode(), "duplicate"),
        (text.replace('"version": 2,', '"version": NaN,').encode(), "JSON"),
        (text.replace('"format": 2', '"format": 3').encode(), "format 3, and this verifier is too old"),
        (text.replace('"format": 2', '"format": "1"').encode(), "not evidence"),
        (b'{"keys": []}', "not evidence"),
        (b"[]", "not evidence"),
        (b'{"format": 1, "records": [], "receipts": []}', "not evidence"),
        (b'{"format": 1, "records": [{}], "receipts": []}', "not evidence"),
        (b"[" * 100_000, "JSON"),
    ]
