description: Downloads and audits for npm, pnpm, yarn and corepack, from the host's registries or the public one
mirrors-of: npm
downloads:
  - repo.yarnpkg.com # Yarn itself
