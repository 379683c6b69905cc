# A board, a worker and their database on one machine. docs/cluster.md says how to use it.
name: fusion

x-node: &node
  build: {context: ../.., dockerfile: config/docker/Dockerfile}
  init: true
  restart: unless-stopped
  depends_on:
    database: {condition: service_healthy}
  environment:
    FUSION_DATABASE_URL: postgresql://fusion@database/fusion
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    FUSION_CLUSTER_KEY: ${FUSION_CLUSTER_KEY:?Choose at least 20 random characters}

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: fusion
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fusion]
      interval: 2s
      retries: 30
    volumes: [database:/var/lib/postgresql/data]

  board:
    <<: *node
    command: [serve, --host, 0.0.0.0, --name, board]
    ports: ["127.0.0.1:4040:4040"]
    volumes: [board:/data, "ssh:/home/fusion/.ssh"]

  worker:
    <<: *node
    command: [worker, --name, worker]
    volumes: [worker:/data, "ssh:/home/fusion/.ssh"]

volumes:
  database:
  board:
  worker:
  ssh:
