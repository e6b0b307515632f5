# PostgreSQL, ZooKeeper, the server, and an example service with its sidecar. See docs/compose.md.
#
#   docker compose up --build --detach
#   docker compose exec server cat /secrets/server/admin-password
#
# Then log in as admin at http://127.0.0.1:8080.
name: rollcall

x-example-client: &example-client
  ROLLCALL_SERVER: http://server:8080
  ROLLCALL_TOKEN_FILE: /secrets/example/token

x-timing: &timing
  interval: 5s
  timeout: 10s
  retries: 12
  start_period: 30s

services:
  secrets:
    build: .
    command: [sh, /usr/local/share/rollcall/generate-secrets.sh, /secrets/database, /secrets/server]
    network_mode: none
    volumes:
      - database-secret:/secrets/database
      - server-secrets:/secrets/server

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    depends_on:
      secrets: { condition: service_completed_successfully }
    environment:
      POSTGRES_USER: rollcall
      POSTGRES_DB: rollcall
      POSTGRES_PASSWORD_FILE: /secrets/database/password
    volumes:
      - database-secret:/secrets/database:ro
      - postgres-data:/var/lib/postgresql/data
    healthcheck:
      <<: *timing
      # Over TCP, since the temporary server of the first start answers on the socket only.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, rollcall]

  zookeeper:
    image: zookeeper:3.9
    restart: unless-stopped
    environment:
      ZOO_ADMINSERVER_ENABLED: "false"
      ZOO_AUTOPURGE_PURGEINTERVAL: "24"
    volumes:
      - zookeeper-data:/data
      - zookeeper-log:/datalog
    healthcheck:
      <<: *timing
      test: [CMD, zkServer.sh, status]

  server:
    build: .
    command: [rollcall, serve]
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }
      zookeeper: { condition: service_healthy }
    environment:
      ROLLCALL_LISTEN: 0.0.0.0:8080
      ROLLCALL_DATABASE: postgres://rollcall@postgres:5432/rollcall?sslmode=disable
      ROLLCALL_DATABASE_PASSWORD_FILE: /secrets/database/password
      ROLLCALL_ZOOKEEPER: zookeeper:2181
      ROLLCALL_ADMIN_PASSWORD_FILE: /secrets/server/admin-password
      ROLLCALL_ADMIN_TOKEN_FILE: /secrets/server/admin-token
      ROLLCALL_MASTER_KEY_FILE: /secrets/server/master-key
    ports:
      - 127.0.0.1:${ROLLCALL_PORT:-8080}:8080
    volumes:
      - database-secret:/secrets/database:ro
      - server-secrets:/secrets/server:ro
    healthcheck:
      <<: *timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]

  seed:
    build: .
    command: [sh, /usr/local/share/rollcall/seed-example.sh, /secrets/example/token]
    depends_on:
      server: { condition: service_healthy }
    environment:
      ROLLCALL_SERVER: http://server:8080
      ROLLCALL_TOKEN_FILE: /secrets/server/admin-token
    volumes:
      - server-secrets:/secrets/server:ro
      - example-token:/secrets/example

  sidecar:
    build: .
    command: [rollcall-agent]
    restart: unless-stopped
    depends_on:
      seed: { condition: service_completed_successfully }
    environment:
      <<: *example-client
      ROLLCALL_SCOPE: shop/1.0/prod
      ROLLCALL_DIR: /etc/shop
      ROLLCALL_CACHE: /var/lib/rollcall/sidecar
      ROLLCALL_INSTANCE: sidecar
      ROLLCALL_STATUS_LISTEN: 127.0.0.1:8082
    volumes:
      - example-token:/secrets/example:ro
      - example-config:/etc/shop
      - example-cache:/var/lib/rollcall
    healthcheck:
      <<: *timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8082/readyz"]

  example:
    build: .
    command: [example-service, --instance, example, --listen, "0.0.0.0:8081", --cache, /var/lib/rollcall/example]
    restart: unless-stopped
    depends_on:
      sidecar: { condition: service_healthy }
    environment: *example-client
    ports:
      - 127.0.0.1:${ROLLCALL_EXAMPLE_PORT:-8081}:8081
    volumes:
      - example-token:/secrets/example:ro
      - example-config:/etc/shop:ro
      - example-cache:/var/lib/rollcall
    healthcheck:
      <<: *timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8081/"]

volumes:
  database-secret:
  server-secrets:
  postgres-data:
  zookeeper-data:
  zookeeper-log:
  example-token:
  example-config:
  example-cache:
