-- +goose Up
-- Times are milliseconds since 1970, or where noted on the uptime clock.

-- One row. Every write of config locks it, so its counters rise in the order of commits.
CREATE TABLE store (
    id             BIGINT PRIMARY KEY CHECK (id = 1),
    epoch          TEXT   NOT NULL,
    changes        BIGINT NOT NULL,
    access_changes BIGINT NOT NULL
);
INSERT INTO store VALUES (1, lower(hex(randomblob(16))), 0, 0);

-- One row: a clock that runs only while some replica reaches the database.
CREATE TABLE uptime (
    id     BIGINT PRIMARY KEY CHECK (id = 1),
    millis BIGINT NOT NULL,
    wound  BIGINT NOT NULL
);
INSERT INTO uptime VALUES (1, 0, 0);

CREATE TABLE data_keys (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    wrapped BLOB NOT NULL
);

-- The address is a SHA-256 of the data or, with a key, an HMAC of its plain text.
CREATE TABLE contents (
    address TEXT PRIMARY KEY,
    key_id  BIGINT REFERENCES data_keys,
    data    BLOB NOT NULL
);

CREATE TABLE scopes (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    app         TEXT    NOT NULL,
    version     TEXT    NOT NULL,
    env         TEXT    NOT NULL,
    folded_node TEXT    NOT NULL UNIQUE,
    generation  BIGINT  NOT NULL,
    head        BIGINT  NOT NULL,
    stable      BIGINT  NOT NULL,
    candidate   BIGINT  NOT NULL,
    archived    BOOLEAN NOT NULL,
    specific    TEXT    NOT NULL,
    last_change BIGINT  NOT NULL,
    updated     BIGINT  NOT NULL
);
CREATE INDEX scopes_by_app ON scopes (app);
CREATE INDEX scopes_by_change ON scopes (last_change);

CREATE TABLE releases (
    scope_id      BIGINT NOT NULL REFERENCES scopes,
    revision      BIGINT NOT NULL,
    uid           TEXT   NOT NULL,
    previous      BIGINT NOT NULL,
    author        TEXT   NOT NULL,
    message       TEXT   NOT NULL,
    rollback_of   BIGINT NOT NULL,
    cause         TEXT   NOT NULL,
    review        BIGINT NOT NULL, -- the change request that it came from, or 0
    emergency     TEXT   NOT NULL, -- why it went without review
    changed       TEXT   NOT NULL,
    changed_count BIGINT NOT NULL,
    created       BIGINT NOT NULL,
    PRIMARY KEY (scope_id, revision)
);
CREATE INDEX releases_by_time ON releases (created);

-- Every ancestor whose own entries a release was resolved from, in the order of their layers.
CREATE TABLE release_ancestors (
    scope_id          BIGINT NOT NULL,
    revision          BIGINT NOT NULL,
    layer             BIGINT NOT NULL,
    ancestor_id       BIGINT NOT NULL,
    ancestor_revision BIGINT NOT NULL,
    parent_rank       BIGINT NOT NULL, -- from 1 for a parent; 0 for a farther ancestor
    PRIMARY KEY (scope_id, revision, layer),
    FOREIGN KEY (scope_id, revision) REFERENCES releases,
    FOREIGN KEY (ancestor_id, ancestor_revision) REFERENCES releases
);
CREATE INDEX release_ancestors_by_ancestor ON release_ancestors (ancestor_id);

-- A release's own entries and, beside them, the resolved ones that instances get.
CREATE TABLE release_entries (
    scope_id     BIGINT  NOT NULL,
    revision     BIGINT  NOT NULL,
    resolved     BOOLEAN NOT NULL,
    kind         TEXT    NOT NULL,
    name         TEXT    NOT NULL,
    format       TEXT    NOT NULL,
    charset      TEXT    NOT NULL,
    secret       BOOLEAN NOT NULL,
    address      TEXT    NOT NULL,
    holds_secret BOOLEAN NOT NULL,
    inherited    TEXT,
    uses         TEXT,
    PRIMARY KEY (scope_id, revision, resolved, kind, name),
    FOREIGN KEY (scope_id, revision) REFERENCES releases
);
CREATE INDEX release_entries_by_address ON release_entries (address);

-- What each entry's znode should hold. A deleted entry keeps its row, as it keeps its node.
CREATE TABLE entry_nodes (
    scope_id   BIGINT NOT NULL REFERENCES scopes,
    kind       TEXT   NOT NULL,
    name       TEXT   NOT NULL,
    revision   BIGINT NOT NULL,
    generation BIGINT NOT NULL,
    PRIMARY KEY (scope_id, kind, name)
);

-- Unpublished changes. The holder is a user's draft, a schedule or a change request. A deletion has no address.
CREATE TABLE held_changes (
    scope_id BIGINT  NOT NULL REFERENCES scopes,
    holder   TEXT    NOT NULL,
    kind     TEXT    NOT NULL,
    name     TEXT    NOT NULL,
    format   TEXT    NOT NULL,
    charset  TEXT    NOT NULL,
    secret   BOOLEAN NOT NULL,
    address  TEXT    NOT NULL,
    base     BIGINT  NOT NULL,
    stamp    TEXT    NOT NULL,
    PRIMARY KEY (scope_id, holder, kind, name)
);
CREATE INDEX held_changes_by_address ON held_changes (address);

CREATE TABLE schemas (
    app     TEXT   NOT NULL,
    file    TEXT   NOT NULL,
    text    TEXT   NOT NULL,
    author  TEXT   NOT NULL,
    updated BIGINT NOT NULL,
    PRIMARY KEY (app, file)
);

-- Each instance's last report. Only the key is indexed, so that a heartbeat rewrites no index.
CREATE TABLE instances (
    scope_id       BIGINT  NOT NULL,
    token_id       BIGINT  NOT NULL,
    name           TEXT    NOT NULL,
    run            TEXT    NOT NULL,
    sequence       BIGINT  NOT NULL,
    host           TEXT    NOT NULL,
    address        TEXT    NOT NULL,
    labels         TEXT    NOT NULL,
    client         TEXT    NOT NULL,
    client_version TEXT    NOT NULL,
    watch          TEXT    NOT NULL,
    running        TEXT    NOT NULL,
    revision       BIGINT  NOT NULL,
    from_cache     BOOLEAN NOT NULL,
    offered        TEXT    NOT NULL,
    state          TEXT    NOT NULL,
    reason         TEXT    NOT NULL,
    drift          TEXT    NOT NULL,
    unhealthy      TEXT    NOT NULL,
    leaving        BOOLEAN NOT NULL,
    started        BIGINT  NOT NULL,
    answered       BIGINT  NOT NULL,
    seen           BIGINT  NOT NULL,
    heard          BIGINT  NOT NULL, -- uptime
    PRIMARY KEY (scope_id, token_id, name)
);

CREATE TABLE rollouts (
    scope_id BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    plan     TEXT   NOT NULL,
    phase    TEXT   NOT NULL,
    stage    BIGINT NOT NULL,
    passed   BOOLEAN NOT NULL,
    bake_end BIGINT NOT NULL, -- uptime; 0 until the stage has applied the release
    reason   TEXT   NOT NULL,
    failures TEXT,
    members  BIGINT NOT NULL,
    started  BIGINT NOT NULL,
    ended    BIGINT NOT NULL,
    PRIMARY KEY (scope_id, revision),
    FOREIGN KEY (scope_id, revision) REFERENCES releases
);
CREATE UNIQUE INDEX rollouts_under_way ON rollouts (scope_id) WHERE ended = 0;

-- The members of the rollout that is under way.
CREATE TABLE rollout_members (
    scope_id   BIGINT NOT NULL REFERENCES scopes,
    token_id   BIGINT NOT NULL,
    name       TEXT   NOT NULL,
    generation BIGINT NOT NULL,
    offered    BIGINT NOT NULL, -- uptime
    PRIMARY KEY (scope_id, token_id, name)
);

CREATE TABLE default_plans (
    env  TEXT PRIMARY KEY,
    plan TEXT NOT NULL
);

CREATE TABLE schedules (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    scope_id BIGINT NOT NULL REFERENCES scopes,
    kind     TEXT   NOT NULL,
    state    TEXT   NOT NULL,
    due      BIGINT NOT NULL,
    author   TEXT   NOT NULL,
    terms    TEXT   NOT NULL,
    entries  TEXT   NOT NULL,
    revision BIGINT NOT NULL,
    error    TEXT   NOT NULL
);
CREATE INDEX schedules_by_state ON schedules (state, due);
CREATE INDEX schedules_by_scope ON schedules (scope_id);
