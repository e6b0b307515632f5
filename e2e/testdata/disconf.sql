-- disconf's tables as they were before the end of 2015, with the faults that years of use leave.
CREATE TABLE app (app_id BIGINT PRIMARY KEY, name VARCHAR(30) NOT NULL, emails VARCHAR(255));
CREATE TABLE env (env_id BIGINT PRIMARY KEY, name VARCHAR(255) NOT NULL);
CREATE TABLE user (user_id BIGINT PRIMARY KEY, name VARCHAR(50) NOT NULL, password VARCHAR(255));
CREATE TABLE config (
    config_id BIGINT PRIMARY KEY, type TINYINT NOT NULL, name VARCHAR(255) NOT NULL, value TEXT,
    app_id BIGINT NOT NULL, version VARCHAR(255) NOT NULL, env_id BIGINT NOT NULL,
    create_time VARCHAR(14) NOT NULL DEFAULT '20140801080000', update_time VARCHAR(14) NOT NULL DEFAULT '99991231235959'
);
INSERT INTO app (app_id, name) VALUES (1, 'shop'), (2, 'Shop'), (3, 'pay'), (4, 'pay_1'), (5, '商店');
INSERT INTO env VALUES (1, 'online'), (2, 'DEFAULT_ENV');
INSERT INTO user (user_id, name) VALUES (7, 'ann');
INSERT INTO config (config_id, type, name, value, app_id, version, env_id) VALUES
    (1, 0, 'redis.properties', '# \\u4e2d\r\ndir=C:\\\\users\r\nport=6380\r\n', 1, '1_0_0_0', 1),
    (2, 1, 'rate', '0.5', 1, '1_0_0_0', 1),
    (3, 1, 'RATE', '0.9', 1, '1_0_0_0', 1),
    (4, 0, 'menu.properties', 'ok=1\ncafe=caf\\ue9\n', 1, '1_0_0_0', 1),
    (5, 0, 'broken.xml', '<a>中', 1, '1_0_0_0', 1),
    (6, 0, 'notes.txt', '${rollcall:rate}', 1, '1_0_0_0', 1),
    (7, 1, 'blank', NULL, 1, '1_0_0_0', 1),
    (8, 1, 'rate', '1', 1, 'DEFAULT_VERSION', 2),
    (9, 1, 'hidden', '1', 2, '1_0_0_0', 1),
    (10, 1, 'orphan', '1', 99, '1_0_0_0', 1),
    (11, 1, 'rate', '1', 3, '1_0', 1),
    (12, 1, 'rate', '2', 4, '0', 1),
    (13, 1, 'rate', '1', 5, '1', 1),
    (14, 1, 'rate', '1', 3, '2', 1),
    (15, 0, '../x.properties', 'a=1', 3, '2', 1);
