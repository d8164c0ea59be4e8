# `docker compose up`, then open http://localhost:8000/. Visitors reach Caddy, then the proxy,
# then the site. Put your own image in place of `site`.

services:
  front:
    image: caddy:2
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
    ports: ["127.0.0.1:8000:80"]
    depends_on: [proxy]
    networks:
      default:
        ipv4_address: 172.28.0.2  # server.trusted_proxies names it.

  proxy:
    build: &proxy-image
      context: ../..
      dockerfile: examples/docker/Dockerfile
    volumes: ["./config:/etc/webmcp:ro"]
    environment:
      WEBMCP_METRICS_PORT: "9464"
    read_only: true
    tmpfs: [/tmp]  # Pages wait there for slow clients.
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 30s  # Above server.drain_delay plus server.drain_timeout.

  site:
    build: *proxy-image
    entrypoint: uvicorn webmcp_proxy.demo.site:app --host 0.0.0.0 --port 8080
    healthcheck:
      disable: true

networks:
  default:
    ipam:
      config:
        - subnet: 172.28.0.0/24
          ip_range: 172.28.0.128/25
