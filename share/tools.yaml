# The tools that `tools` in a .vmctl.yaml installs, in the order in which they are installed. Rows in
# ~/.config/vmctl/tools.yaml add to these, or replace them. A row NAME@WORD serves the versions that
# begin with that word or number, and a row BACKEND: the names that begin so.
#
# For the build:
#   downloads  A line for each preset or place to download from. Variables may follow a place. If
#              the host sets one, its mirror is used instead, and the installer gets the first name.
#   install    mise's name for the tool, if that differs.
#   aliases    Its other names.
#   needs      A tool that is installed with it.
#   default    The version where the project names none; otherwise that is "latest".
#   synonyms   WORD=VERSION, for the words of other version managers.
#
# For `vmctl project init`, and for the notice at a start:
#   words      A regular expression for the versions that are no plain numbers, beside "latest".
#   newest     The least that such a word stands for today.
#   series     The step from one supported release to the next: 1 (the default), 2 or 0.1.
#   debian     Debian's package with the tool.
#   base       The version in the base template, for as long as that is not built.
#   mention    A regular expression for a script that may have installed the tool. A start checks
#              only the tools that have one.

# The installer. The hosts below are those that this version uses.
mise:
  default: 2026.9.15
  downloads: "@npm"

node:
  aliases: nodejs
  downloads: nodejs.org/dist/** MISE_NODE_MIRROR_URL NODEJS_ORG_MIRROR NVM_NODEJS_ORG_MIRROR
    NODE_BUILD_MIRROR_URL FNM_NODE_DIST_MIRROR N_NODE_MIRROR
  default: lts
  synonyms: lts/*=lts node=latest stable=latest current=latest lts/erbium=12 lts/fermium=14
    lts/gallium=16 lts/hydrogen=18 lts/iron=20 lts/jod=22 lts/krypton=24
  words: lts(/[a-z]+)?
  newest: 24
  series: 2
  debian: nodejs
  base: 20.19.2
  mention: \b(nodejs|nodesource|nvm|fnm|volta|node-v\d+)\b

python:
  downloads: |
    github.com/astral-sh/python-build-standalone/releases/download/** UV_PYTHON_INSTALL_MIRROR
    release-assets.githubusercontent.com
    mise-versions.jdx.dev
    downloads.python.org/pypy/**
  newest: 3.14
  series: 0.1
  debian: python3
  base: 3.13.5
  mention: \b(pyenv|conda|uv python|python3\.\d+)\b

go:
  aliases: golang
  downloads: |
    dl.google.com/go/** MISE_GO_DOWNLOAD_MIRROR
    mise-versions.jdx.dev
  series: 0.1
  debian: golang-go
  mention: \b(golang|go1\.\d+)

rust:
  downloads: |
    static.rust-lang.org/dist/** RUSTUP_DIST_SERVER
    static.rust-lang.org/rustup/** RUSTUP_UPDATE_ROOT
  default: stable
  synonyms: latest=stable
  words: (stable|beta|nightly)(-\d{4}-\d\d-\d\d)?
  series: 0.1
  debian: rustc
  mention: \b(rustc|rustup|cargo)\b

# Temurin, unless the version names a vendor.
java:
  downloads: |
    mise-java.jdx.dev
    github.com/adoptium/*/releases/download/**
    release-assets.githubusercontent.com
    mise-versions.jdx.dev
  default: 21
  words: (temurin|corretto|zulu|openjdk)-\d[\w.+]*
  debian: default-jdk-headless
  mention: jdk|\b(temurin|corretto|sdkman|maven|gradle)\b
java@corretto:
  downloads: |
    mise-java.jdx.dev
    corretto.aws/downloads/**
    mise-versions.jdx.dev
java@openjdk:
  downloads: |
    mise-java.jdx.dev
    download.java.net/java/**
    mise-versions.jdx.dev
java@zulu:
  downloads: |
    mise-java.jdx.dev
    cdn.azul.com/zulu/**
    static.azul.com/zulu/**
    mise-versions.jdx.dev

ruby:
  downloads: |
    github.com/jdx/ruby/releases/download/**
    release-assets.githubusercontent.com
    mise-versions.jdx.dev
    api.github.com/repos/jdx/ruby/**
  series: 0.1
  debian: ruby
  mention: \b(ruby|rbenv|rvm|bundler)

bun:
  downloads: |
    github.com/oven-sh/bun/releases/download/**
    release-assets.githubusercontent.com
    mise-versions.jdx.dev
    api.github.com/repos/oven-sh/bun/**
  series: 0.1
  mention: \bbun\b

deno:
  downloads: |
    dl.deno.land/release/**
    deno.com/versions.json
    mise-versions.jdx.dev
  mention: \bdeno\b

uv:
  downloads: |
    github.com/astral-sh/uv/releases/download/**
    release-assets.githubusercontent.com
    mise-versions.jdx.dev
    api.github.com/repos/astral-sh/uv/**
  series: 0.1
  mention: \buv\b

maven:
  downloads: |
    archive.apache.org/dist/maven/**
    mise-versions.jdx.dev
    api.github.com/repos/apache/maven/**

gradle:
  downloads: |
    github.com/gradle/gradle-distributions/releases/download/**
    release-assets.githubusercontent.com
    mise-versions.jdx.dev
    api.github.com/repos/gradle/gradle-distributions/**

# These come from the package registries, and so from the host's mirrors of those.
npm: {install: "npm:npm", downloads: "@npm"}
pnpm: {install: "npm:pnpm", downloads: "@npm"}
yarn: {install: "npm:@yarnpkg/cli-dist", downloads: "@npm"}
yarn@1: {install: "npm:yarn", downloads: "@npm"}
lefthook: {install: "npm:lefthook", downloads: "@npm"}
"npm:": {downloads: "@npm"}
poetry: {install: "pypi:poetry", needs: uv, downloads: "@pip"}
pipenv: {install: "pypi:pipenv", needs: uv, downloads: "@pip"}
pdm: {install: "pypi:pdm", needs: uv, downloads: "@pip"}
pre-commit: {install: "pypi:pre-commit", needs: uv, downloads: "@pip"}
"pypi:": {needs: uv, downloads: "@pip"}
