description: Downloads from RubyGems.org, for gem and Bundler
downloads:
  - rubygems.org
  - index.rubygems.org
  - api.rubygems.org
