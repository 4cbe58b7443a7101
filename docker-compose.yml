services:
  cutline:
    build: .
    command: ["cutline", "serve", "--host", "0.0.0.0", "--workers", "${WORKERS:-2}"]
    environment: &settings
      CUTLINE_DATABASE_URL: ${CUTLINE_DATABASE_URL:-postgresql://cutline@database/cutline}
      # Outside the URL, the password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
      # The port is published on loopback only, so requests come from the proxy or from the host.
      CUTLINE_TRUSTED_PROXIES: ${CUTLINE_TRUSTED_PROXIES:-172.16.0.0/12,192.168.0.0/16}
      CUTLINE_PUBLIC_URL: ${CUTLINE_PUBLIC_URL:-${DOMAIN:+https://${DOMAIN}}}
      CUTLINE_BACKUP_WARNING_DAYS: ${CUTLINE_BACKUP_WARNING_DAYS:-2}
      # An empty setting takes Cutline's default.
      CUTLINE_DATABASE_CONNECTIONS: ${CUTLINE_DATABASE_CONNECTIONS:-}
      CUTLINE_JOB_PROCESSES: ${CUTLINE_JOB_PROCESSES:-}
      CUTLINE_LOG_LEVEL: ${CUTLINE_LOG_LEVEL:-}
      CUTLINE_MAIL_FROM: ${CUTLINE_MAIL_FROM:-}
      CUTLINE_SMTP_URL: ${CUTLINE_SMTP_URL:-}
      CUTLINE_TRUSTED_NETWORKS: ${CUTLINE_TRUSTED_NETWORKS:-}
      CUTLINE_VERSION_CACHE_MB: ${CUTLINE_VERSION_CACHE_MB:-}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - files:/data
    depends_on:
      database:
        condition: service_healthy
    stop_grace_period: 30s
    restart: unless-stopped

  backup:
    build: .
    command: ["cutline", "backup", "/backups", "--keep", "${BACKUP_KEEP:-7}", "--every", "${BACKUP_HOURS:-24}"]
    environment: *settings
    volumes:
      - files:/data
      - ${BACKUP_FOLDER:-backups}:/backups
    depends_on:
      database:
        condition: service_healthy
    healthcheck:
      disable: true
    # As process 1, the command would ignore the signal to stop.
    init: true
    restart: unless-stopped

  # It runs only with COMPOSE_PROFILES=https in .env.
  proxy:
    image: caddy:2
    profiles: [https]
    environment:
      DOMAIN: ${DOMAIN:-localhost}
      PROXY_UPSTREAM: cutline:8000
    ports:
      # IPv4 only: Docker may relay IPv6 from an address of its own, and all examinees would share it.
      - 0.0.0.0:80:80
      - 0.0.0.0:443:443
      - 0.0.0.0:443:443/udp
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: cutline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that initialises the volume listens on its socket only.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "cutline"]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  backups:
  certificates:
  database:
  files:
