import unicodedata

import pytest
from msgspec.structs import replace

from polish_bank_api.errors import UnusableError
from polish_bank_api.reconciling import ledger
from polish_bank_api.reconciling.amounts import read_amount
from polish_bank_api.reconciling.ledger import Entry, read_ledger

TABLE = "0b6f6c0e-5d5c-4a55-9d0e-3f1f4f6f2a11"
CLEAN = f"player,amount,unit,reference,table_id,version\n007,-1500,EUR,0012,,\nŻaneta,20,EUR,,{TABLE},7\n"
ENTRIES = [
    Entry(row=2, player="007", amount=-1500, unit="EUR", reference="0012", table_id=None, version=None),
    Entry(row=3, player="Żaneta", amount=20, unit="EUR", reference=None, table_id=TABLE, version=7),
]
FROM_EXCEL = f"""Ledger, December: player amounts;;;;;;\r
;;;;;;\r
\r
Note, if any;PLAYER;Amount;Unit;Reference;Table ID;Version\r
"a; b\nc";007;-1.500,00;EUR;0012;;\r
;;;;;;\r
;Żaneta; +20 ;EUR;;{TABLE.upper()};7\r
;Total;-1.480;;;;\r
"""


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", encoding=None):
        (tmp_path / "ledger.csv").write_bytes(text.encode(saved_as))
        return read_ledger(tmp_path / "ledger.csv", encoding)

    return read


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_any_delimiter_and_byte_order_mark_give_the_same_entries(read, delimiter, saved_as):
    assert read(CLEAN.replace(",", delimiter), saved_as) == ENTRIES
    assert read(unicodedata.normalize("NFD", CLEAN), saved_as) == ENTRIES


def test_a_file_from_excel_gives_the_same_entries_with_its_own_row_numbers(read):
    expected = [replace(entry, row=row) for entry, row in zip(ENTRIES, (5, 7), strict=True)]
    assert read(FROM_EXCEL, "utf-8-sig") == read(FROM_EXCEL, "cp1250", encoding="cp1250") == expected
    assert len(read(FROM_EXCEL.replace("Żaneta", "bo").replace("December", "grudzień"), "cp1250")) == 2
    with pytest.raises(UnusableError, match=r"row 7 is in another encoding.*--encoding"):
        read(FROM_EXCEL, "cp1250")


@pytest.mark.parametrize(
    "text",
    [
        "-1234567",
        "\u22121,234,567",
        "(1.234.567)",
        "-1 234 567,00",
        "- 1\u00a0234\u00a0567",
        "-1'234'567.0",
        "1234567-",
        "-1.234567E+06",
    ],
)
def test_an_amount_that_can_mean_one_number_is_read(text):
    assert read_amount(text) == -1_234_567


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ('ada,"1,500",x', "row 3 has the amount '1,500', which is ambiguous"),
        ("ada,-1.000,x", "row 3 has the amount '-1.000', which is ambiguous"),
        ("ada,12.50,x", "row 3 .* not a whole number"),
        ("ada,1.23E+11,x", "row 3 .* lost its last digits"),
        ("ada,1.234.56,x", "row 3 .* not a number"),
        ("ada,,x", "row 3 .* not a number"),
        ("ada,1,500,x", "row 3 has more cells"),
        (",5,x", "row 3 has no player"),
        ('ada,5,"x\nbo,6,y', "row 3 .*quot"),
    ],
)
def test_a_row_that_cannot_be_read_for_certain_is_named(read, row, says):
    with pytest.raises(UnusableError, match=says):
        read(f"player,amount,reference\nbo,1,y\n{row}\n")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "no line near its top is a header"),
        ("player,amount,table_id\n", "either reference, or table_id and version"),
        ("player,amount,Amount,reference\n", "two columns called amount"),
        ("player,amount,table_id,version\nada,5,0b6f6c0e,7\n", "row 2 .* whole UUID"),
        ("player,amount,reference\n" + "ada,5,x\n" * 200, "larger than"),
    ],
)
def test_a_file_that_is_no_ledger_is_refused(read, monkeypatch, text, says):
    monkeypatch.setattr(ledger, "MAX_BYTES", 1000)
    with pytest.raises(UnusableError, match=says):
        read(text)
