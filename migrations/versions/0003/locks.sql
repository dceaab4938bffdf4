-- Rows that exist only to be locked. Any role may take an advisory lock, and the whole database shares those. To lock
-- one of these rows takes the right to update it. See postgres/locks.py.
CREATE TABLE locks (name text PRIMARY KEY);
INSERT INTO locks VALUES ('feed'), ('indexes'), ('secrets');

-- A process claims a table by locking the row that the table's id hashes to.
CREATE TABLE claims (slot integer PRIMARY KEY);
INSERT INTO claims SELECT generate_series(0, 1023);
CREATE FUNCTION claim_slot(table_id uuid) RETURNS integer LANGUAGE sql IMMUTABLE RETURN uuid_hash(table_id) & 1023;
