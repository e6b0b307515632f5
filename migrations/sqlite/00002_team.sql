-- +goose Up

-- A user has a password, or is known to the single sign-on provider by issuer and subject.
CREATE TABLE users (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    name          TEXT    NOT NULL UNIQUE,
    password_hash TEXT    NOT NULL,
    sso_identity  TEXT    NOT NULL,
    sso_groups    TEXT,
    disabled      BOOLEAN NOT NULL,
    created       BIGINT  NOT NULL,
    last_login    BIGINT  NOT NULL
);
CREATE UNIQUE INDEX users_by_identity ON users (sso_identity) WHERE sso_identity <> '';

CREATE TABLE user_groups (
    name    TEXT PRIMARY KEY,
    members TEXT
);

CREATE TABLE grants (
    subject TEXT    NOT NULL,
    scope   TEXT    NOT NULL,
    role    TEXT    NOT NULL,
    reveal  BOOLEAN NOT NULL,
    PRIMARY KEY (subject, scope)
);

CREATE TABLE sessions (
    hash    TEXT PRIMARY KEY,
    user_id BIGINT NOT NULL REFERENCES users,
    expires BIGINT NOT NULL
);

-- The name is hashed, as people sometimes type their password there.
CREATE TABLE login_failures (
    name_hash TEXT   NOT NULL,
    address   TEXT   NOT NULL,
    created   BIGINT NOT NULL
);

CREATE TABLE tokens (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    name      TEXT    NOT NULL,
    hash      TEXT    NOT NULL UNIQUE,
    signing   BLOB, -- an Apollo access key, encrypted
    role      TEXT    NOT NULL,
    reveal    BOOLEAN NOT NULL,
    scopes    TEXT,
    creator   TEXT    NOT NULL,
    created   BIGINT  NOT NULL,
    expires   BIGINT  NOT NULL, -- 0: never
    revoked   BIGINT  NOT NULL, -- 0: not yet
    last_used BIGINT  NOT NULL
);
CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked = 0;

CREATE TABLE audit_records (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    created    BIGINT NOT NULL,
    actor      TEXT   NOT NULL,
    token      TEXT   NOT NULL,
    address    TEXT   NOT NULL,
    request_id TEXT   NOT NULL,
    action     TEXT   NOT NULL,
    scope      TEXT   NOT NULL,
    detail     TEXT   NOT NULL
);
CREATE INDEX audit_records_by_time ON audit_records (created);

CREATE TABLE protections (
    scope   TEXT PRIMARY KEY,
    author  TEXT   NOT NULL,
    created BIGINT NOT NULL
);

-- Change requests. Their content is in held_changes.
CREATE TABLE reviews (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    state   TEXT   NOT NULL,
    author  TEXT   NOT NULL,
    version BIGINT NOT NULL,
    terms   TEXT   NOT NULL,
    scopes  TEXT,
    made    TEXT,
    created BIGINT NOT NULL,
    updated BIGINT NOT NULL
);
CREATE INDEX reviews_by_state ON reviews (state);

CREATE TABLE review_notes (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    review_id BIGINT NOT NULL REFERENCES reviews,
    author    TEXT   NOT NULL,
    kind      TEXT   NOT NULL,
    text      TEXT   NOT NULL,
    stamp     TEXT   NOT NULL,
    scopes    TEXT,
    created   BIGINT NOT NULL
);
CREATE INDEX review_notes_by_review ON review_notes (review_id);

CREATE TABLE notification_targets (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT NOT NULL UNIQUE,
    kind        TEXT NOT NULL,
    host        TEXT NOT NULL,
    credentials BLOB, -- the URL and the signing secret, encrypted
    recipients  TEXT,
    events      TEXT,
    scopes      TEXT
);

-- The outbox, which is also the delivery log. An event names its release, so no content is copied here.
CREATE TABLE notifications (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    target_id BIGINT NOT NULL REFERENCES notification_targets,
    once      TEXT   NOT NULL,
    event     TEXT   NOT NULL,
    state     TEXT   NOT NULL,
    attempts  BIGINT NOT NULL,
    due       BIGINT NOT NULL,
    result    TEXT   NOT NULL,
    created   BIGINT NOT NULL,
    UNIQUE (target_id, once)
);
CREATE INDEX notifications_by_state ON notifications (state, due);

CREATE TABLE replicas (
    name      TEXT PRIMARY KEY,
    version   TEXT    NOT NULL,
    zookeeper BOOLEAN NOT NULL,
    leader    BOOLEAN NOT NULL,
    started   BIGINT  NOT NULL,
    seen      BIGINT  NOT NULL
);
