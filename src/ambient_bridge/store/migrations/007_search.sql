-- All that most filters test, in a small fraction of the table's size. audit/fields.py spells the same expressions.
CREATE INDEX audit_by_fields ON audit (
    seq,
    at,
    CASE WHEN json_valid(entry) THEN json_extract(entry, '$.event') END,
    CASE WHEN json_valid(entry) THEN json_extract(entry, '$.decision') END,
    CASE WHEN json_valid(entry) THEN json_extract(entry, '$.client') END,
    CASE WHEN json_valid(entry) THEN json_extract(entry, '$.op_id') END,
    CASE WHEN json_valid(entry) THEN json_extract(entry, '$.trace_id') END,
    CASE WHEN json_valid(entry) THEN json_extract(entry, '$.trust_items') END
);
CREATE INDEX audit_prunings ON audit (seq)
    WHERE CASE WHEN json_valid(entry) THEN json_extract(entry, '$.event') END = 'pruned';

DROP INDEX operations_by_caller;
CREATE INDEX operations_by_caller ON operations (caller_id, id, tool);
CREATE INDEX operations_by_age ON operations (created_at);

-- Always empty. A row is put in and taken out again to learn whether the file can be written.
CREATE TABLE write_probe (filler BLOB NOT NULL);
