"""What the processes of `forks.py` find imported."""

import gc
import importlib


def preload(ours, others=()):
    for name in [*(f"polish_bank_api.{name}" for name in ours), *others]:
        importlib.import_module(name)
    gc.freeze()  # or each fork's first collection would copy every page
    gc.set_threshold(20_000)
