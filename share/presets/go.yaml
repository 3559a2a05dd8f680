description: Downloads of Go modules and toolchains, from the host's proxies or the public one
mirrors-of: go
downloads:
  - sum.golang.org
  - vuln.go.dev
  - go.dev/dl/**
redirects:
  - storage.googleapis.com/proxy-golang-org-prod/** # Large modules
  - dl.google.com/go/** # Toolchains
