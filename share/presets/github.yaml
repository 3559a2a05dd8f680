description: GitHub's site, API, downloads, and git over HTTPS and SSH
hosts:
  - github.com
  - github.com:22
  - api.github.com
  - codeload.github.com
  - uploads.github.com
  - "*.githubusercontent.com"
