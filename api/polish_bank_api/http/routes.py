"""Every operation, in the order that the spec shows them."""

from polish_bank_api.http import about, commands, reads, streams

OPERATIONS = [*commands.OPERATIONS, *reads.OPERATIONS, *streams.OPERATIONS, *about.OPERATIONS]
