-- The first half of migration 3. In the same transaction, package store then writes each release's manifests and
-- drops release_entries, since SQL alone cannot hash.
--
-- A replica of schema 2 that is still running can then read no release, so it delivers only what it holds.

-- A manifest is a tree of parts, each of which is a row of contents. These are the addresses of its roots.
ALTER TABLE releases ADD COLUMN own_manifest TEXT NOT NULL DEFAULT '';
ALTER TABLE releases ADD COLUMN resolved_manifest TEXT NOT NULL DEFAULT '';

-- Every address that some release of a scope names, be it a part or an entry's content.
CREATE TABLE content_uses (
    address  TEXT   NOT NULL,
    scope_id BIGINT NOT NULL REFERENCES scopes,
    PRIMARY KEY (address, scope_id)
);

-- A replica of schema 2 refuses to back up a VARCHAR. With TEXT it would write a backup that has no entries.
ALTER TABLE releases ADD COLUMN origin VARCHAR NOT NULL DEFAULT '';
UPDATE releases SET origin = 'import:disconf' WHERE message = 'Import from disconf' OR substr(message, 1, 21) = 'Import from disconf: ';
UPDATE releases SET origin = 'import:apollo' WHERE message = 'Import from apollo' OR substr(message, 1, 20) = 'Import from apollo: ';
ALTER TABLE reviews ADD COLUMN origin TEXT NOT NULL DEFAULT '';
UPDATE reviews SET origin = 'import:disconf' WHERE terms LIKE '%"delivery":{"message":"Import from disconf"}%';
UPDATE reviews SET origin = 'import:apollo' WHERE terms LIKE '%"delivery":{"message":"Import from apollo"}%';

-- Under another name, no replica of schema 2 can step or steer a rollout.
ALTER TABLE rollouts RENAME TO rollout_states;

-- Drafts are saved without the write lock, so each change holds its own content and shares none. A deletion has no address.
CREATE TABLE draft_changes (
    scope_id BIGINT  NOT NULL REFERENCES scopes,
    author   TEXT    NOT NULL,
    kind     TEXT    NOT NULL,
    name     TEXT    NOT NULL,
    format   TEXT    NOT NULL,
    charset  TEXT    NOT NULL,
    secret   BOOLEAN NOT NULL,
    address  TEXT    NOT NULL,
    key_id   BIGINT  REFERENCES data_keys,
    data     BLOB,
    base     BIGINT  NOT NULL,
    stamp    TEXT    NOT NULL,
    PRIMARY KEY (scope_id, author, kind, name)
);
INSERT INTO draft_changes
    SELECT h.scope_id, substr(h.holder, 7), h.kind, h.name, h.format, h.charset, h.secret, h.address, c.key_id, c.data, h.base, h.stamp
    FROM held_changes h LEFT JOIN contents c ON c.address = h.address WHERE h.holder LIKE 'draft:%';
DELETE FROM held_changes WHERE holder LIKE 'draft:%';
DELETE FROM contents WHERE address IN (SELECT address FROM draft_changes)
    AND NOT EXISTS (SELECT 1 FROM release_entries e WHERE e.address = contents.address)
    AND NOT EXISTS (SELECT 1 FROM held_changes h WHERE h.address = contents.address);
