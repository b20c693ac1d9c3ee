# Home Assistant's Supervisor passes BUILD_ARCH, and so gets the stage `image-app`. Any other build gets `image`.
ARG BUILD_ARCH=""

FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY policies policies
COPY src src
# pip compiles bytecode as it installs, which a read-only root could not do later.
RUN python -m venv --without-pip /opt/ambient-bridge \
 && pip --python /opt/ambient-bridge/bin/python install --no-cache-dir --compile --constraint constraints.txt .

FROM python:3.13-slim AS image
# The base image ships its standard library without bytecode.
RUN python -c "import compileall, sysconfig; compileall.compile_dir(sysconfig.get_path('stdlib'), quiet=2)" \
 && useradd --uid 10001 --user-group --no-create-home --home-dir /data --shell /usr/sbin/nologin bridge \
 && install -d -o bridge -g bridge -m 700 /data
COPY --from=build /opt/ambient-bridge /opt/ambient-bridge
ENV PATH=/opt/ambient-bridge/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    DATA_DIR=/data \
    MCP_HOST=0.0.0.0 \
    MCP_PORT=8000
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
# Liveness only: /health is 200 while the hub is down, since restarting the bridge would not bring it back.
HEALTHCHECK --interval=30s --timeout=5s --start-period=15s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['MCP_PORT'])); c.request('GET', '/health'); sys.exit(c.getresponse().status >= 500)"]
ENTRYPOINT ["ambient-bridge"]
CMD ["serve"]

FROM image AS image-app
# Only root can read the options that the Supervisor writes. The entry point does that, and then becomes user 10001.
# hadolint ignore=DL3002
USER 0:0
# The health probe runs as root and imports from the working folder, so that must not be one the bridge can write to.
WORKDIR /
ENTRYPOINT ["python", "-P", "-m", "ambient_bridge.home_assistant_app"]
CMD []

# hadolint ignore=DL3006
FROM image${BUILD_ARCH:+-app}
