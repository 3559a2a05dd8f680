description: Pulls of images from Docker Hub, GitHub's registry, Quay and Microsoft's registry
downloads:
  - docker.io
  - index.docker.io
  - registry-1.docker.io
  - auth.docker.io
  - production.cloudflare.docker.com
  - production.cloudfront.docker.com
  - docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com
  - ghcr.io
  - pkg-containers.githubusercontent.com
  - quay.io
  - "*.quay.io"
  - mcr.microsoft.com
  - "*.data.mcr.microsoft.com"
# A client that has a login may ask for its token by POST.
hosts:
  - POST auth.docker.io/token
  - POST ghcr.io/token
  - POST quay.io/v2/auth
