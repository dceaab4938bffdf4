"""Keeping users' text from running as a formula, when a CSV file is opened in a spreadsheet."""

_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))  # Python's \s, which Arrow's patterns lack

# Such a cell gets a ' in front. One that starts with ' does too, so that the escape can be undone.
FORMULA_START = f"^([{_SPACES}]*[-=+@\uff1d\uff0b\uff0d\uff20]|')"
