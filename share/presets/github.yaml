description: GitHub's site, API, downloads, LFS, and git over HTTPS and SSH
hosts:
  - github.com
  - github.com:22
  - api.github.com
  - codeload.github.com
  - uploads.github.com
  - "*.githubusercontent.com"
  - lfs.github.com
  - github-cloud.s3.amazonaws.com # Where LFS uploads go
