description: Clones, fetches, downloads and API queries at GitLab, and nothing that writes
downloads:
  - gitlab.com
# Groups nest to any depth. GitLab sends git on to the address that ends in ".git".
hosts:
  - READ gitlab.com/**/*.git/git-upload-pack
  - READ gitlab.com/**/*.git/info/lfs/objects/batch
  - READ gitlab.com/api/graphql
