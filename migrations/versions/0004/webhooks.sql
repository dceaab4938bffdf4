-- Whether it is sent the items of /v1/transfers, in place of records.
ALTER TABLE webhooks ADD COLUMN transfers boolean NOT NULL DEFAULT false;
