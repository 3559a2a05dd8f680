description: GitHub Copilot CLI
template: base
# The VM is the boundary, so the agent asks for no permission. No setting does what the other flags do.
command: [copilot, --yolo, --disable-builtin-mcps, --disable-client-telemetry, --no-remote-export]
prompt-command:
  [copilot, --yolo, --disable-builtin-mcps, --disable-client-telemetry, --no-remote-export, --prompt=]
acp-command:
  [copilot, --yolo, --disable-builtin-mcps, --disable-client-telemetry, --no-remote-export, --acp]

npm: ["@github/copilot"]
# Its first run unpacks 235M, which every session would repeat.
cloud-init: |
  runcmd:
    - runuser -u agent -- env HOME=/home/agent copilot --no-auto-update --help >/dev/null

secret: ["@copilot"]
sign-in: |
  with GitHub's CLI: run `gh auth token | vmctl secret set COPILOT_GITHUB_TOKEN`
  with a fine-grained token that has "Copilot Requests": set $COPILOT_GITHUB_TOKEN, or store it so
keep-project:
  - ~/.copilot/session-state/*/events.jsonl
  - ~/.copilot/session-state/*/workspace.yaml

env:
  # Exactly "true" also trusts the project's folder.
  COPILOT_ALLOW_ALL: "true"
  COPILOT_AUTO_UPDATE: "false"
  COPILOT_SETUP_TERMINAL: "false"

note: ~/.copilot/instructions/vmctl.instructions.md
merge:
  # Its memory, the tabs and the footer's pull request are all at GitHub.
  ~/.copilot/settings.json: |
    {"memory": false, "tabs": {"enabled": false}, "footer": {"showPullRequest": false},
     "customAgents": {"defaultLocalOnly": true}}

# Its config.json holds the tokens.
user-files:
  - ${COPILOT_HOME:-~/.copilot}/{copilot-instructions.md,lsp-config.json,mcp-config.json}
  - ${COPILOT_HOME:-~/.copilot}/{agents,extensions,hooks,instructions,skills}
  - ${COPILOT_HOME:-~/.copilot}/settings.json without proxyUrl sandbox
  - ~/.agents/skills
