# Passes `docker compose config`, but has never run: no Docker engine was at hand. See docs/operating.md.
name: lore

x-lore: &lore
  build: {context: .., dockerfile: deploy/Dockerfile}
  env_file: [.env]
  environment:
    LORE_PUBLIC_URL: ${LORE_PUBLIC_URL:?Copy lore.env.example to .env, and fill it in}
    LORE_SECRET_KEY: ${LORE_SECRET_KEY:?Make one with `openssl rand -hex 32`}
    LORE_DATABASE_URL: postgres://lore:${POSTGRES_PASSWORD:?}@postgres/lore
    LORE_REDIS_URL: redis://valkey:6379/0
  volumes: [home:/var/lib/lore, cache:/var/cache/lore]
  depends_on:
    postgres: {condition: service_healthy}
    valkey: {condition: service_healthy}
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  web:
    <<: *lore
    command: [runlore, --only, web, --host, 0.0.0.0]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:8096/healthz')"]
      start_period: 2m

  worker:
    <<: *lore
    command: [runlore, --only, worker]

  bot:
    <<: *lore
    command: [runlore, --only, slack, --only, beat]

  proxy:
    image: caddy:2
    environment:
      LORE_PUBLIC_URL: ${LORE_PUBLIC_URL}
      UPSTREAM: web:8096
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    restart: unless-stopped

  postgres:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: lore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Make one with `openssl rand -hex 32`}
    command:
      - postgres
      - --shared_buffers=2GB
      - --work_mem=32MB
      - --maintenance_work_mem=2GB
      - --max_wal_size=4GB
      - --max_connections=200
      - --random_page_cost=1.1
      - --jit=off
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    shm_size: 3gb  # a parallel index build keeps maintenance_work_mem here
    volumes: [database:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lore]
      interval: 5s
      retries: 60
    restart: unless-stopped

  valkey:
    image: valkey/valkey:8
    command: [valkey-server, --save, ""]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s
    restart: unless-stopped

volumes: {home: {}, cache: {}, database: {}, certificates: {}}
