"""The pages for people.

`make bundles` joins their modules into `bundles/`, which is committed, so users need no Node.
"""
