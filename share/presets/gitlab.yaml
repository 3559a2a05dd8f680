description: GitLab's site and API, and git over HTTPS and SSH
hosts:
  - gitlab.com
  - gitlab.com:22
