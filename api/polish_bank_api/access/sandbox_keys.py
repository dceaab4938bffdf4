"""A sandbox's credentials, which are the same for every one."""

API_KEY = "pb_sandbox"
WEBHOOK_SECRET = "whsec_cG9saXNoLWJhbmstc2FuZGJveC13ZWJob29rcy0wMDE="  # noqa: S105 (published in the manual)
