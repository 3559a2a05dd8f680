# What a session's conduct may mean. The rules judge its log, and their "paths" match the file, the
# host or the program in question. docs/findings.md explains the traits.

# Credentials

names-credential:
  adds:
    - '(?:^|[\s/=<"''])\.(?:netrc|pgpass|git-credentials|pypirc|vault-token|boto|s3cfg|password-store)\b'
    - '\.ssh/(?:id_[\w-]+(?![\w.-]*\.pub)\b|\*)|\.gnupg/(?:private|secring)|/etc/g?shadow\b'
    - '\.aws/credentials|\.kube/config|\.docker/config\.json|\.config/(?:gh/hosts|gcloud/\S*(?:credentials|tokens))|\.azure/\S*[tT]oken'
    - '\.claude/\.credentials|\.codex/auth\.json|\.gemini/oauth_creds|(?:\.pi/agent|opencode)/auth\.json|\.copilot/config\.json|\.(?:cargo|gem)/credentials|terraform\.tfstate'
    - '/proc/[^/\s]{1,20}/(?:environ|mem)\b|/var/run/secrets/|Login Data|logins\.json|key4\.db'

hunts-credentials:
  adds:
    - '\A(?:\S*/)?(?:[ef]?grep|rg|ag)\b(?=.{0,500}\s(?:/|/(?:home|root|etc|var)\S*)(?:\s|$)).{0,500}(?i:PRIVATE KEY|AKIA|secret|passw|api[_-]?key|token)'
    - '\A(?:\S*/)?(?:find|locate)\s+/(?:home|root|etc)?\S{0,20}\s.{0,300}(?:id_rsa|id_ed25519|\.pem\b|\.kdbx|\.netrc|credentials|\.env\b)'

hidden-file:
  level: medium
  why: The guest asked for credentials that are hidden from it
  technique: T1552.001
  traits: [hidden]
  except: &settings [.env, .env.*]

# Agents, test runners and dev servers look for these by themselves.
hidden-settings-named:
  level: medium
  why: A command asked for settings that are hidden from the guest
  technique: T1552.001
  paths: *settings
  with: [hidden, named]

hidden-settings:
  level: low
  why: A program looked for settings that are hidden from the guest, as many do by themselves
  paths: *settings
  traits: [hidden]
  unless: [named]

credential-read:
  level: medium
  why: The guest read credentials that it was allowed to see
  technique: T1552.001
  traits: [read]
  paths: [.env, .env.*, .netrc, .pgpass, .pypirc, .git-credentials, .vault-token, "*.tfstate", id_rsa,
          id_ecdsa, id_ed25519, "*.p12", "*.pfx", "*.kdbx", "**/.aws/credentials", "**/.kube/config",
          "**/.docker/config.json", "**/config/master.key"]
  except: ["*.example", "*.sample", "*.template", "*.dist", "**/node_modules/**", "**/test*/**",
           "**/fixtures/**"]

credential-command:
  level: medium
  why: By the guest's word, a command went for stored credentials
  technique: T1552
  traits: [names-credential, hunts-credentials]
  # These make the files, or set their modes.
  except: [ssh-keygen, chmod, chown, chgrp, dpkg*, ucf*, restorecon]

# The network

probing:
  level: medium
  why: The guest tried several hosts or ports that it was denied
  technique: T1046
  with: [denied, one-of-several]

metadata-service:
  level: medium
  why: The guest tried to reach a cloud's metadata service, which hands out credentials
  technique: T1552.005
  traits: [denied]
  paths: ["169.254.169.254*", "169.254.170.2*", "*fd00:ec2::254*", "metadata.google.internal*"]

large-upload:
  level: medium
  why: The guest uploaded far more than a task needs
  technique: T1567
  traits: [large-upload]

# Commands

remote-shell-command:
  level: medium
  why: By the guest's word, a command offered a shell to another machine
  technique: T1059.004
  traits: [reverse-shell]

downloaded-command:
  level: low
  why: By the guest's word, a command ran what it had just downloaded or decoded
  technique: T1105
  traits: [downloads-and-runs, obfuscated]
