-- From this time a rotated key no longer works. The tokens that it made go on until they expire, or it is revoked.
ALTER TABLE api_keys ADD COLUMN retires_at timestamptz;
