# What a project's files show of its needs, for `vmctl project init` and for the notice at a start.
# Rows in ~/.config/vmctl/project-signs.yaml add to these, or replace them. Where two files disagree
# on a version, the one nearer the top wins, and in one folder the earlier row.
#
#   files     The row holds for a folder with one of these.
#   unless    But not with one of these.
#   only-top  And only for the project's top.
#   section   A regular expression for the part of the file that the pattern is sought in.
#   pattern   One that must match. Its groups `tool` and `version` give those two; with a group
#             `tool`, each match counts. A guest may have written the file, so keep it linear.
#   tool      A name in tools.yaml.
#   version   The version or the range. Beside a group `version`, the operator that goes before it.
#   packages, allow, cache, env
#             For those keys. A cache is a name in the file's folder.
#   devcontainer
#             The row holds for each of the project's dev containers.

dev container:
  files: .devcontainer .devcontainer.json
  only-top: yes
  devcontainer: yes

# Version managers
mise:
  files: mise.toml .mise.toml .config/mise.toml .config/mise/config.toml mise/config.toml
  section: '^\[tools\](?:.*+\n(?!\[))*+.*'
  pattern: '^[ \t]*+["'']?(?<tool>[\w:@/.-]++)["'']?[ \t]*+=\s*+(?:\[\s*+)?(?:\{[^}\n]{0,200}?\bversion[ \t]*+=[ \t]*+)?["''](?<version>[^"''\n]*+)'
mise's tables:
  files: mise.toml .mise.toml .config/mise.toml .config/mise/config.toml mise/config.toml
  pattern: '^\[tools\.["'']?(?<tool>[\w:@/.-]++)["'']?\].*+\n(?:(?!\[|version\b).*+\n)*+version[ \t]*+=[ \t]*+["''](?<version>[^"''\n]*+)'
asdf:
  files: .tool-versions
  pattern: '^[ \t]*+(?<tool>[\w:@/.-]++)[ \t]++(?<version>[^#\s]++)'

# JavaScript
node's version:
  files: .nvmrc .node-version
  tool: node
  pattern: '^[ \t]*+(?<version>[^#\s]++)'
bun's version:
  files: .bun-version
  tool: bun
  pattern: '^[ \t]*+(?<version>[^#\s]++)'
deno's version:
  files: .dvmrc .deno-version
  tool: deno
  pattern: '^[ \t]*+(?<version>[^#\s]++)'
package manager:
  files: package.json
  pattern: '"packageManager"\s*+:\s*+"(?<tool>pnpm|yarn|bun)@(?<version>[^"+]*+)'
volta:
  files: package.json
  section: '"volta"\s*+:\s*+\{[^{}]*+'
  pattern: '"(?<tool>node|pnpm|yarn)"\s*+:\s*+"(?<version>[^"]*+)'
engines:
  files: package.json
  section: '"engines"\s*+:\s*+\{[^{}]*+'
  pattern: '"(?<tool>node|bun)"\s*+:\s*+"(?<version>[^"]*+)'
devEngines:
  files: package.json
  section: '"devEngines"\s*+:\s*+\{(?:[^{}]++|\{[^{}]*+\})*+'
  pattern: '"name"\s*+:\s*+"(?<tool>node|bun|deno|pnpm|yarn)"\s*+,\s*+"version"\s*+:\s*+"(?<version>[^"+]*+)'
what pnpm 11 runs on:
  files: package.json
  pattern: '"packageManager"\s*+:\s*+"pnpm@11\.'
  tool: node
  version: ">=22.13"
npm:
  files: package-lock.json npm-shrinkwrap.json
  allow: "@npm"
pnpm:
  files: pnpm-lock.yaml
  allow: "@npm"
# The base's corepack brings a pnpm that reads only the later lockfiles.
pnpm 7:
  files: pnpm-lock.yaml
  pattern: '^lockfileVersion: ["'']?5\.4'
  tool: pnpm
  version: 7
pnpm 8:
  files: pnpm-lock.yaml
  pattern: '^lockfileVersion: ["'']?6\.'
  tool: pnpm
  version: 8
yarn:
  files: yarn.lock
  allow: "@npm"
bun:
  files: bun.lock bun.lockb
  tool: bun
  allow: "@npm"
deno:
  files: deno.json deno.jsonc deno.lock
  tool: deno
  allow: "@npm"
node package:
  files: package.json
  allow: "@npm"
  cache: node_modules

# Python
python's version:
  files: .python-version
  tool: python
  pattern: '^[ \t]*+(?:c?python[-@]?)?(?<version>[^#\s]++)'
requires-python:
  files: pyproject.toml
  tool: python
  pattern: '^[ \t]*+requires-python[ \t]*+=[ \t]*+["''](?<version>[^"''\n]*+)'
poetry's python:
  files: pyproject.toml
  tool: python
  section: '^\[tool\.poetry\.dependencies\](?:.*+\n(?!\[))*+.*'
  pattern: '^python[ \t]*+=[ \t]*+["''](?<version>[^"''\n]*+)'
python_requires:
  files: setup.py setup.cfg
  tool: python
  pattern: '\bpython_requires[ \t]*+=[ \t]*+["'']?(?<version>[<>=~!][^"''\n]*+)'
pipenv's python:
  files: Pipfile
  tool: python
  pattern: '^python_version[ \t]*+=[ \t]*+["''](?<version>[^"''\n]*+)'
uv:
  files: uv.lock
  tool: uv
  allow: "@pip"
  cache: .venv
poetry:
  files: poetry.lock
  tool: poetry
  allow: "@pip"
  cache: .venv
  env: POETRY_VIRTUALENVS_IN_PROJECT=true
pipenv:
  files: Pipfile
  tool: pipenv
  allow: "@pip"
  cache: .venv
  env: PIPENV_VENV_IN_PROJECT=1
pdm:
  files: pdm.lock
  tool: pdm
  allow: "@pip"
  cache: .venv
pip:
  files: requirements.txt requirements-dev.txt requirements.in pylock.toml
  allow: "@pip"
  cache: .venv
python package:
  files: pyproject.toml setup.py
  allow: "@pip"
python project:
  files: pyproject.toml setup.py
  unless: uv.lock poetry.lock Pipfile pdm.lock requirements.txt
  only-top: yes
  cache: .venv

# Go
go's version:
  files: .go-version
  tool: go
  pattern: '^[ \t]*+(?:go)?(?<version>[^#\s]++)'
go's toolchain:
  files: go.work go.mod
  tool: go
  pattern: '^toolchain[ \t]++go(?<version>[\d.]++)'
  version: ">="
go's minimum:
  files: go.work go.mod
  tool: go
  pattern: '^go[ \t]++(?<version>[\d.]++)'
  version: ">="
go module:
  files: go.mod
  tool: go
  allow: "@go"

# Rust
rustup:
  files: rust-toolchain rust-toolchain.toml
  tool: rust
  pattern: '^[ \t]*+(?:(?:toolchain\.)?channel[ \t]*+=[ \t]*+["'']|(?=\w[\w.-]*+[ \t]*+$))(?<version>[\w.-]++)'
cargo:
  files: Cargo.toml
  tool: rust
  allow: "@cargo"
cargo's lockfile:
  files: Cargo.lock
  tool: rust
  allow: "@cargo"
  cache: target
cargo with no lockfile:
  files: Cargo.toml
  unless: Cargo.lock
  only-top: yes
  cache: target

# Java. Each vendor spells its releases in its own way, so only the major version counts.
java's version:
  files: .java-version
  tool: java
  pattern: '^[ \t]*+(?:[A-Za-z][\w-]{0,40}?-)?(?:1\.(?=[5-8]))?(?<version>\d++)'
sdkman:
  files: .sdkmanrc
  tool: java
  pattern: '^[ \t]*+java[ \t]*+=[ \t]*+(?<version>\d++)'
sdkman's builders:
  files: .sdkmanrc
  pattern: '^[ \t]*+(?<tool>maven|gradle)[ \t]*+=[ \t]*+(?<version>[^#\s]++)'
gradle's toolchain:
  files: build.gradle build.gradle.kts
  tool: java
  pattern: '\b(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*+(?<version>\d++)'
maven's release:
  files: pom.xml
  tool: java
  pattern: '<(?:java\.version|maven\.compiler\.(?:release|source)|release)>\s*+(?<version>1[7-9]|[2-9]\d)\b'
  version: ">="
gradle:
  files: build.gradle build.gradle.kts settings.gradle settings.gradle.kts
  tool: java
  allow: "@gradle"
  cache: .gradle
gradle with no wrapper:
  files: build.gradle build.gradle.kts settings.gradle settings.gradle.kts
  unless: gradlew
  only-top: yes
  tool: gradle
# `mvn clean` fails if it can't remove `target`, so that is no cache.
maven:
  files: pom.xml
  tool: java
  allow: "@maven"
maven with no wrapper:
  files: pom.xml
  unless: mvnw
  only-top: yes
  tool: maven

# Ruby
ruby's version:
  files: .ruby-version
  tool: ruby
  pattern: '^[ \t]*+(?:ruby-)?(?<version>\d[\d.]*+|[^#\s]++)'
bundler's ruby:
  files: Gemfile
  tool: ruby
  pattern: '^[ \t]*+ruby[ \t(]++["''](?<version>[^"''\n#]*+)["'']'
bundler:
  files: Gemfile Gemfile.lock
  tool: ruby
  allow: "@gems"

# Hook managers. pre-commit clones each hook's repository, and installs most with pip.
pre-commit:
  files: .pre-commit-config.yaml
  only-top: yes
  packages: pre-commit
pre-commit's repositories:
  files: .pre-commit-config.yaml
  only-top: yes
  pattern: '^[ \t-]*+repo:[ \t]*+["'']?(?:https://|git@)github\.com[/:]'
  allow: "@github-read @pip"
husky:
  files: .husky
  allow: "@npm"
lefthook:
  files: lefthook.yml lefthook.yaml .lefthook.yml .lefthook.yaml lefthook.toml lefthook.json
  only-top: yes
  tool: lefthook
