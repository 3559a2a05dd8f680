description: GitLab's site, API, LFS, and git over HTTPS and SSH
hosts:
  - gitlab.com
  - gitlab.com:22
