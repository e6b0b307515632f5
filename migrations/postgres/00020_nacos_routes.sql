-- +goose Up
-- With no group, a route sends a namespace to an env. With one it sends configs to an app, and an empty namespace
-- or data_id stands for all.
CREATE TABLE nacos_routes (
    namespace  TEXT   NOT NULL,
    group_name TEXT   NOT NULL,
    data_id    TEXT   NOT NULL,
    target     TEXT   NOT NULL,
    author     TEXT   NOT NULL,
    created    BIGINT NOT NULL,
    PRIMARY KEY (namespace, group_name, data_id)
);

-- One row: the store's count of changes when a route last changed. A new column of `store` would fail the statements
-- that running replicas of an earlier version have prepared.
CREATE TABLE nacos_routing (last_change BIGINT NOT NULL);
INSERT INTO nacos_routing (last_change) VALUES (0);
