-- A row holds only while its xmin is the transaction that `migrate` wrote it in. Restoring a dump makes every object
-- anew, with the default privileges, and loads the row in another transaction. OIDs would not show that: two new
-- clusters can give the same ones to the same dump.
DELETE FROM cleared_of_defaults WHERE copy -> 'copy' <> database_identity() -> 'copy';
DELETE FROM cleared_of_defaults one USING cleared_of_defaults other
WHERE one.revision = other.revision AND one.ctid < other.ctid;
ALTER TABLE cleared_of_defaults DROP COLUMN copy, ADD COLUMN written_in xid, ADD PRIMARY KEY (revision);
UPDATE cleared_of_defaults SET written_in = pg_current_xact_id()::xid;
