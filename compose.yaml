# See docs/container.md.

services:
  junkd:
    build:
      context: .
      dockerfile: Containerfile
    restart: unless-stopped
    # It passes signals on, and collects what a password or notify command leaves behind.
    init: true
    # junkd finishes the move that it is making, and saves its model.
    stop_grace_period: 30s
    environment:
      TZ: ${TZ:-UTC}
    volumes:
      - data:/data
    secrets:
      - mail_password
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  data:

secrets:
  mail_password:
    file: secrets/mail_password
