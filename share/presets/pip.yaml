description: Downloads for pip and uv, from the host's package indexes or the public one
mirrors-of: pip
downloads:
  - releases.astral.sh # uv itself, and the Pythons that it installs
