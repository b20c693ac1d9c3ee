configuration:
  read_only:
    name: Read only
    description: >-
      While this is on, assistants can look at your home and change nothing. Turn it off to let them do what your
      policy allows.
  public_url:
    name: Public address
    description: >-
      The address of your tunnel to this app, such as https://bridge.example.com. ChatGPT and claude.ai need one.
      It is not Home Assistant's own address.
network:
  8000/tcp: >-
    For assistants on your home network, and for the Tailscale app. The sidebar and the Cloudflared app work without it.
