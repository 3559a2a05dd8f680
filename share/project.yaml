# What the guest may see and change in a shared folder. A project.yaml in vmctl's configuration
# folder adds to these lists, and "-ENTRY" there drops an entry. Patterns are as in a .gitignore
# file, in any case of letters.

# Files that are hidden. A folder of the same name, such as a virtual environment, is not.
secrets:
  - .env
  - .env.*
  - .env-*
  - .env_*
  - .env~
  - "..env*.sw?"
  - ".env*.sw?"
  - "#.env*#"
  - "*.env"
  - .dev.vars
  - .dev.vars.*
  - .netrc
  - .pypirc
  - .pgpass
  - .git-credentials
  - "**/.aws/credentials"
  - "**/config/master.key"
  - "**/config/credentials/*.key"
  - id_rsa
  - id_dsa
  - id_ecdsa
  - id_ecdsa_sk
  - id_ed25519
  - id_ed25519_sk
  - "*.p12"
  - "*.pfx"
  - "*.ppk"

# Files that are hidden if they hold a private key, and not only a certificate.
keys:
  - "*.pem"
  - "*.key"
  - "*.p8"
  - "*.asc"
  - "*_rsa"
  - "*_ecdsa"
  - "*_ed25519"
  - "id_rsa[-_.]*"
  - "id_ed25519[-_.]*"
  - "*deploy[-_]key"
  - "*service[-_]account*.json"

# Exceptions to both: templates, and what others have published or git keeps.
not-secrets:
  - "*.example"
  - "*.sample"
  - "*.template"
  - "*.dist"
  - "*example.env"
  - "*sample.env"
  - node_modules
  - site-packages
  - "**/.git/refs"
  - "**/.git/logs"

# In the own folder of a repository that the guest did not make, it may write only these, and they
# may only be plain files and folders.
git-writable:
  - /HEAD
  - /*_HEAD
  - /*_EDITMSG
  - /*_MSG
  - /MERGE_*
  - /AUTO_MERGE
  - /BISECT_*
  - /NOTES_MERGE_*
  - /NOTES_MERGE_WORKTREE/*
  - /EDIT_DESCRIPTION
  - /*.lock
  - /index
  - /index.*
  - /next-index-*
  - /sharedindex*
  - /packed-refs
  - /packed-refs.new
  - /shallow
  - /shallow_*
  - /gc.pid
  - /gc.log
  - /*.patch
  - /addp-hunk-edit.diff
  - /objects/**
  - /refs/**
  - /reftable/**
  - /logs/**
  - /rebase-apply/**
  - /rebase-merge/**
  - /sequencer/**
  - /rr-cache/**
  - /lfs/**
  - /info
  - /info/exclude
  - /info/refs*
  - /info/sparse-checkout*
  # `git gc` expires the logs of every worktree.
  - /worktrees/*/HEAD.lock
  - /worktrees/*/logs/**

# Exceptions to those.
git-protected:
  - /config.lock
  - /config.worktree.lock
  - /objects/info/alternates
  - /objects/info/http-alternates

# Where one of these is a link, what it leads to is read-only too.
git-hooks:
  [applypatch-msg, commit-msg, fsmonitor-watchman, post-applypatch, post-checkout, post-commit,
   post-index-change, post-merge, post-receive, post-rewrite, post-update, pre-applypatch,
   pre-auto-gc, pre-commit, pre-merge-commit, pre-push, pre-rebase, pre-receive,
   prepare-commit-msg, proc-receive, push-to-checkout, reference-transaction, sendemail-validate,
   update]
