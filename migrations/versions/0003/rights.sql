-- The revisions whose objects `migrate` has cleared of what default privileges gave, in which copy of the database.
-- Any right that appears on them afterwards was granted by hand. See postgres/rights.py.
CREATE TABLE cleared_of_defaults (
    revision text NOT NULL,
    copy     jsonb NOT NULL,
    PRIMARY KEY (revision, copy)
);
