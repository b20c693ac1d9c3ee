-- What the guard knows this bridge by. Every process on the database shares it.
CREATE TABLE bridge_identity (id TEXT NOT NULL);
INSERT INTO bridge_identity VALUES (lower(hex(randomblob(16))));

-- The position, in the owner's report, of the step whose call had this context.
ALTER TABLE operation_contexts ADD COLUMN step INTEGER;

CREATE TABLE remembered_routes (
    id TEXT PRIMARY KEY,
    route TEXT NOT NULL,
    client TEXT NOT NULL,
    seen_at REAL NOT NULL,
    stopped INTEGER NOT NULL
) WITHOUT ROWID;
