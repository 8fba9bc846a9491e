# junkd for a machine without systemd. See docs/container.md.

FROM docker.io/library/debian:trixie-slim AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 tzdata \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
WORKDIR /source
COPY pyproject.toml README.md config.example.toml ./
COPY daemon daemon
COPY models models
COPY systemd systemd
COPY thunderbird/addon thunderbird/addon
RUN python3 -m venv /opt/junkd && /opt/junkd/bin/pip install --no-cache-dir .

FROM base
COPY --from=build /opt/junkd /opt/junkd
RUN ln -s /opt/junkd/bin/junkd /usr/local/bin/junkd \
    && useradd --uid 1000 --home-dir /data junkd \
    && install -d -o junkd -g junkd -m 700 /data
ENV HOME=/data XDG_CONFIG_HOME=/data/config XDG_STATE_HOME=/data/state
USER 1000:1000
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=1m --timeout=30s --start-period=1m \
    CMD ["junkd", "status", "--check", "--running"]
ENTRYPOINT ["junkd"]
CMD ["run"]
