# From the project's root:  docker build -f examples/docker/Dockerfile -t webmcp-proxy .

FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY docs/findings.md docs/
COPY webmcp_proxy webmcp_proxy
RUN python -m venv /opt/webmcp && /opt/webmcp/bin/pip install --no-cache-dir .

FROM python:3.13-slim
COPY --from=build /opt/webmcp /opt/webmcp
# Mount the config's folder, not the file: an editor's save replaces the file.
ENV PATH=/opt/webmcp/bin:$PATH \
    WEBMCP_CONFIG=/etc/webmcp/webmcp.toml \
    WEBMCP_HOST=0.0.0.0 \
    WEBMCP_LOG_FORMAT=json
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/_webmcp/ready'); assert c.getresponse().status == 200"]
ENTRYPOINT ["webmcp-proxy"]
CMD ["serve"]
