# Settings come from .env (see .env.example). POLICY_FILE there is a path on the host.
services:
  bridge:
    build: .
    restart: unless-stopped
    env_file: .env
    environment:
      MCP_HOST: 0.0.0.0
      DATA_DIR: /data
      POLICY_FILE: /etc/ambient-bridge/policy.toml
    ports:
      # The same port inside and out, so that the links the bridge prints work on the host.
      - "127.0.0.1:${MCP_PORT:-8000}:${MCP_PORT:-8000}"
    volumes:
      - data:/data
      - type: bind
        source: ${POLICY_FILE:-./policies/everyday.toml}
        target: /etc/ambient-bridge/policy.toml
        read_only: true
        bind:
          create_host_path: false
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  data:
