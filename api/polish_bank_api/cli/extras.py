"""The analytics extra. Commands import it only as they run, so that their --help is quick, and works without it."""

from importlib.util import find_spec

from polish_bank_api.errors import UnusableError


def require_analytics() -> None:
    if not all(map(find_spec, ["deltalake", "duckdb", "jinja2", "matplotlib", "numpy", "pyarrow", "scipy"])):
        how = "In the checkout, run `make analytics`, or `pip install '.[analytics]'`."
        raise UnusableError(f"This command needs the analytics extra, polish-bank[analytics]. {how}")
