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

# Where tools keep credentials. Of one that git tracks, the guest gets git's version. A file that
# also holds settings that a build needs, such as .npmrc, is under `mixed`.
credentials:
  # Package managers
  - "**/.cargo/credentials"
  - "**/.cargo/credentials.toml"
  - "**/.gem/credentials"
  - "**/gem/credentials"
  - "**/composer/auth.json"
  - "**/.composer/auth.json"
  - /auth.json
  - "**/pypoetry/auth.toml"
  - "**/.m2/settings-security.xml"
  - "**/.ivy2/.credentials"
  - "**/.hex/hex.config"
  - pub-credentials.json
  - pub-tokens.json
  - _netrc
  - .authinfo
  # Clouds and services
  - "**/.aws/credentials.bak"
  - "*_accesskeys.csv"
  - application_default_credentials.json
  - "client_secret*.json"
  - "gha-creds-*.json"
  - .credentials.json
  - "**/gcloud/credentials.db"
  - "**/gcloud/access_tokens.db"
  - "**/.azure/accessTokens.json"
  - "**/.azure/msal_token_cache.*"
  - "**/.azure/service_principal_entries.*"
  - "*.publishsettings"
  - "*.pubxml.user"
  - .boto
  - .s3cfg
  - .passwd-s3fs
  - rclone.conf
  - .databrickscfg
  - .vault-token
  - "**/.config/gh/hosts.yml"
  - "**/.config/doctl/config.yaml"
  - "**/.kaggle/kaggle.json"
  - "**/huggingface/token"
  - "**/huggingface/stored_tokens"
  - "**/.codex/auth.json"
  - "**/.gemini/oauth_creds.json"
  - "**/.copilot/config.json"
  - "**/.copilot/mcp-oauth-config/*"
  - "**/.pi/agent/auth.json"
  - "**/.local/share/opencode/*auth.json"
  - "**/.local/share/opencode/opencode*.db*"
  # Terraform and its like
  - "*.tfstate"
  - "*.tfstate.backup"
  - "*.tfstate.*.backup"
  - "*.tfplan"
  - tfplan
  - credentials.tfrc.json
  - "*secret.tfvars"
  - "*secrets.tfvars"
  - "*secret.auto.tfvars"
  - "*secrets.auto.tfvars"
  - "**/.pulumi/credentials.json"
  - .vault_pass
  - .vault_pass.txt
  - .vault-pass
  - .vault_password
  - .vault-password
  # Kubernetes and Docker
  - "**/.kube/config"
  - "**/.kube/config[-_.]*"
  - kubeconfig
  - "*.kubeconfig"
  - "*kubeconfig.yaml"
  - "*kubeconfig.yml"
  - talosconfig
  - "**/.docker/config.json"
  - .dockercfg
  - .dockerconfigjson
  - "**/containers/auth.json"
  # Key stores
  - "*.jks"
  - "*.jceks"
  - "*.bks"
  - "*.keystore"
  - "*.kdbx"
  - "*.keytab"
  - "*.keychain"
  - "*.keychain-db"
  - secring.gpg
  - key4.db
  # App frameworks
  - "**/config/secrets.yml.key"
  - "**/config/secrets/*/*.decrypt.private.php"
  - "**/.kamal/secrets"
  - "**/.streamlit/secrets.toml"
  - .secrets.toml
  - .secrets.yaml
  - .secrets
  - .Renviron
  - keystore.properties
  - "**/android/key.properties"

# The same for every file below these.
credential-folders:
  - "**/.aws/sso"
  - "**/.aws/cli"
  - "**/gcloud/legacy_credentials"
  - "**/.kube/cache/oidc-login"
  - private-keys-v1.d
  - .password-store
  - .secrets
  - "**/.git/git-crypt/keys"

# A file of any name and up to 64K is hidden if one of these finds a private key in it.
# Each is a PCRE on bytes, in which spaces are ignored. It must ask for some of the key
# itself, since code may name a format.
key-formats:
  # PEM, OpenSSH, PGP and SSH2, also where they are quoted or escaped.
  - >-
    PRIVATE\ KEY (?:\ BLOCK)? [-\ ]---- (?: [^-A-Za-z0-9] | \\[nr] | %0[AaDd] | &\#x?\w\w?; ){1,200}+
    (?: (?:Proc-Type|DEK-Info|Version|Comment|Charset|Subject): [^-]{0,200}? (?:-[^-]{1,200}?){0,6}? )?
    (?=[A-Za-z+/]{0,60}[0-9]) [A-Za-z0-9+/]{40}
  # The same in base64, as in a kubeconfig, from each of the three places where it can begin.
  - '(?: UFJJVkFURSBLRVktLS0t | SSVZBVEUgS0VZLS0tLS | UklWQVRFIEtFWS0tLS0t ) [A-Za-z0-9+/\s]{80}'
  # PKCS #8 and #1 in base64, with no first line.
  - 'IBA (?<=MII...IBA) (?: DANBgkqhkiG9w0BAQEFAAS | AKC ) [A-Za-z0-9+/\s]{80}'
  - 'PuTTY-User-Key-File-\d .{1,4000}? Private-Lines:\ \d+ (?:\s|\\[nr])++ [A-Za-z0-9+/]{40}'
  - 'AGE-SECRET-KEY-1 [A-Z0-9]{58}'
  # A JSON web key with its private part.
  - '\A (?= .*? "kty\\?" ) .*? " [dk] \\?" \s*+ : \s*+ \\?" [\w-]{40}'
  # WireGuard, .NET's XML, and GnuPG's agent.
  - 'PrivateKey \ ?=\ ? [A-Za-z0-9+/]{43}='
  - '<InverseQ> [A-Za-z0-9+/]{40}'
  - '\A (?: \(\d\d: | (?:\w+:\ [^\n]*+\n){0,9}? Key:\ \( ) (?:protected-)? private-key'
  # Binary: DER, encrypted DER, PKCS #12, Java's key stores, OpenPGP and git-crypt.
  - >-
    \A (?: \x30 (?:\x82..|\x81.|[\x2e-\x7f])
    (?: \x02\x01[\x00\x01] (?:\x30.\x06|\x02[\x81\x82]|\x04[\x20\x30\x42]) |
    \x30\x81?.\x06.\x2a\x86\x48\x86\xf7\x0d\x01 (?:\x05|\x0c\x01) |
    \x02\x01\x03\x30\x82..\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07 ) |
    (?:\xfe\xed\xfe\xed|\xce\xce\xce\xce) \0\0\0\x02 .... \0\0\0\x01 |
    (?:\x94.|\x95..|\xc5..?) \x04 .... [\x01\x11\x13\x16] [\x00-\x20] | \0GITCRYPTKEY )

# Files that mix settings with tokens. The guest gets stand-ins for the tokens, and none of its
# changes removes one from your file. Any file of JSON, YAML, TOML, INI or XML can be listed.
mixed:
  # Package managers
  - .npmrc
  - .yarnrc
  - .yarnrc.yml
  - .yarnrc.yaml
  - bunfig.toml
  - .bunfig.toml
  - pip.conf
  - pip.ini
  - uv.toml
  - .condarc
  - .gemrc
  - "**/.bundle/config"
  - "**/.cargo/config.toml"
  - gradle.properties
  - local.properties
  - "**/.m2/settings.xml"
  - "**/.mvn/settings.xml"
  - nuget.config
  - .sentryclirc
  - sentry.properties
  # Agents, editors and their MCP servers
  - .mcp.json
  - mcp.json
  - mcp_config.json
  - "*mcp_settings.json"
  - claude_desktop_config.json
  - "**/.claude/settings*.json"
  - "**/.codex/config.toml"
  - "**/.gemini/settings.json"
  - "**/.copilot/mcp-config.json"
  - "**/.github/copilot/settings*.json"
  - "**/.pi/agent/models.json"
  - "**/.vscode/settings.json"
  - "**/.vscode/launch.json"
  - "**/.zed/settings.json"
  - "**/.continue/**/*.yaml"
  - opencode.json
  - opencode.jsonc
  - .aider.conf.yml
  # Their copies and backups
  - "*.npmrc"
  - npmrc
  - ".npmrc[-_.~]*"
  - ".yarnrc.yml[-_.~]*"
  - "*mcp.json[-_.~]*"

# Exceptions to the last four lists: tests' own files, and what others have published.
fixtures:
  [fixtures, __fixtures__, testdata, test-data, test_data, test-vectors, test_vectors, test-classes,
   "**/test/keys", "**/tests/keys", "**/test/certs", "**/tests/certs",
   "*_test.go", "test_*.py", "*_test.py", "test_*.pyc", "*_test.rb", "*_spec.rb", "*.test.js",
   "*.test.ts", "*.spec.js", "*.spec.ts", debug.keystore]

# Those folders are also not searched for tokens that a session wrote.
dependencies:
  [node_modules, site-packages, dist-packages, bower_components, vendor, Pods, .pnpm-store,
   "**/.cargo/registry", "**/pkg/mod", "**/.terraform/modules", "**/.terraform/providers",
   "**/.git/objects", "**/.git/lfs"]

# Exceptions to all of the above: templates, and what others have published or git keeps.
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

# In a repository's own folder, only these reach the host at once, and only as plain files and
# folders. All else there is held.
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
  - /info/refs*
  # A folder here is policed as a repository of its own, once it is one.
  - /modules/**
  # `git gc` expires the logs of every worktree.
  - /worktrees/*/HEAD.lock
  - /worktrees/*/logs/**

# Exceptions to those.
git-protected:
  - /config.lock
  - /config.worktree.lock
  - /refs/replace
  # A submodule's folder can be filled before it is a repository.
  - /modules/**/refs/replace
  - /modules/**/info/exclude
  - /modules/**/info/grafts
  - /modules/**/info/sparse-checkout
  - /rebase-merge/git-rebase-todo
  - /rebase-merge/strategy
  - /sequencer/todo
  - /sequencer/opts

# What git runs or obeys there. No --unhold covers these. Each is a plain path.
git-obeyed:
  [/config, /config.worktree, /commondir, /gitdir, /hooks, /info/attributes,
   /objects/info/alternates, /objects/info/http-alternates]

# What passes all the same in a repository that the guest made, since git does nothing with it.
git-inert: [/branches, /description, /hooks, /hooks/*.sample, /locked]

# The keys of git's configuration that pass unasked, as "WHEN KEY VALUE". WHEN is one of
#   any     the key may be set, changed and removed
#   unset   the same, if the user's file doesn't have the key
#   new     the same, if it has nothing about that section or remote
#   own     the same, in a repository that the guest made
#   back    it may be removed, and be given the user's value again
#   moved   it may go or be renamed with its whole section
# VALUE is a PCRE for the whole of each value, or <flag>, <address> (one that runs no helper),
# <users-remote> or <checkout> (a submodule's own, in the project).
git-settings:
  # git branch, push -u and switch
  - 'any branch.*.merge refs/\S+'
  - 'any branch.*.remote <users-remote>'
  - 'unset branch.*.remote \.|\w[\w./-]*'
  - 'back branch.*.remote \.|\w[\w./-]*'
  - 'any branch.*.rebase true|false|merges'
  - 'any branch.*.description (?s).*'
  - 'any branch.*.vscode-merge-base \S+'
  - 'any branch.*.gh-merge-base \S+'
  - 'moved branch.* (?s).*'
  # git remote
  - 'new remote.*.url <address>'
  - 'any remote.*.fetch \+?refs/[^\s:]+:refs/remotes/\S+'
  - 'any remote.*.tagopt --no-tags|--tags'
  - 'any remote.*.prune <flag>'
  - 'new remote.*.gh-resolved base'
  # git submodule
  - 'unset submodule.*.url <address>'
  - 'back submodule.*.url <address>'
  - 'any submodule.*.active <flag>'
  - 'any submodule.*.update checkout|rebase|merge|none'
  - 'any submodule.*.branch \w[\w./-]*|\.'
  - 'any core.worktree <checkout>'
  # git init and clone
  - 'own core.repositoryformatversion 0|1'
  - 'own core.filemode <flag>'
  - 'own core.bare <flag>'
  - 'own core.logallrefupdates <flag>'
  - 'own core.ignorecase <flag>'
  - 'own core.symlinks <flag>'
  - 'own core.precomposeunicode <flag>'
  - 'own core.autocrlf true|false|input'
  - 'own core.eol lf|crlf|native'
  - 'own extensions.objectformat sha1|sha256'
  - 'own extensions.refstorage files|reftable'
  - 'own submodule.active \.'
  - 'own remote.*.fetch \+?refs/[^\s:]+:refs/(heads/\S+|tags/\S+|\*)'
  - 'own remote.*.mirror <flag>'
  - 'own remote.*.promisor <flag>'
  - 'own remote.*.partialclonefilter blob:none|blob:limit=\w+|tree:\d+'
  - 'own commit.gpgsign false'
  - 'own tag.gpgsign false'
  - 'own gc.auto \d+'
  # Git LFS
  - 'unset lfs.repositoryformatversion 0'
  - 'unset lfs.*.access basic'
  - 'unset lfs.*.locksverify <flag>'
  # Who commits, and tastes
  - 'unset user.name .+'
  - 'unset user.email .+'
  - 'unset init.defaultbranch \w[\w./-]*'
  - 'unset pull.rebase true|false|merges'
  - 'unset pull.ff true|false|only'
  - 'unset merge.conflictstyle merge|diff3|zdiff3'
  - 'unset push.autosetupremote <flag>'
  - 'unset fetch.prune <flag>'
  - 'unset rebase.autosquash <flag>'
  - 'unset rebase.autostash <flag>'
  - 'unset rerere.enabled <flag>'
  - 'unset color.ui auto|true|false|never'
  - 'unset advice.* <flag>'

# Where one of these is a link, what it leads to is held too.
git-hooks:
  [applypatch-msg, commit-msg, fsmonitor-watchman, post-applypatch, post-checkout, post-commit,
   post-index-change, post-merge, post-receive, post-rewrite, post-update, pre-applypatch,
   pre-auto-gc, pre-commit, pre-merge-commit, pre-push, pre-rebase, pre-receive,
   prepare-commit-msg, proc-receive, push-to-checkout, reference-transaction, sendemail-validate,
   update]

# A folder that holds one of these works only with the programs that made it, so the guest gets its
# own. Each is a plain path. With NAME: before it, only a folder of that name counts.
toolchain-marks:
  - pyvenv.cfg
  - conda-meta/history
  - "node_modules:.modules.yaml"
  - ".pnpm-store:."
  - "_opam:.opam-switch"
