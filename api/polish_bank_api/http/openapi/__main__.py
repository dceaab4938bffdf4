import sys

from polish_bank_api.http.openapi import render

sys.stdout.buffer.write(render())
