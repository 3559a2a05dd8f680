description: Clones, fetches, downloads and API queries at GitHub, and nothing that writes
downloads:
  - github.com
  - api.github.com
  - codeload.github.com
  - raw.githubusercontent.com
  - gist.githubusercontent.com
  - objects.githubusercontent.com
  - release-assets.githubusercontent.com
  # LFS
  - media.githubusercontent.com
  - github-cloud.githubusercontent.com
  - github-cloud.s3.amazonaws.com
# The API takes a POST for a PATCH, whatever its content type, so only one of its paths is here.
hosts:
  - READ github.com/*/*/git-upload-pack
  - READ github.com/*/*/info/lfs/objects/batch
  - READ api.github.com/graphql
