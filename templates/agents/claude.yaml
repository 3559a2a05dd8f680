description: Claude Code
template: base
# The VM is the boundary, so the agent asks for no permission.
command: [claude, --dangerously-skip-permissions]
prompt-command: [claude, --dangerously-skip-permissions, --print, --]
# The adapter takes its first mode only from the settings.
acp-command:
  - sh
  - -c
  - |
    file=~/.claude/settings.json
    text=$(jq '.permissions.defaultMode //= "bypassPermissions"' "$file") && printf '%s\n' "$text" >"$file"
    CLAUDE_CODE_EXECUTABLE=$(command -v claude) exec claude-agent-acp "$@"
  - claude-agent-acp

npm: ["@anthropic-ai/claude-code"]
# The adapter for editors, and the packages that it pins. These releases run on Node.js 20.
# `npm install` would take twice as long, and bring a second copy of Claude Code.
cloud-init: |
  runcmd:
    - |
      set -e -- @agentclientprotocol/claude-agent-acp@0.117.1 @agentclientprotocol/sdk@2.14.0 \
        @anthropic-ai/claude-agent-sdk@0.3.341 diff@9.0.0 zod@4.6.7
      mkdir -p /usr/local/lib/acp/node_modules
      cd /usr/local/lib/acp/node_modules
      archives=$(npm pack --loglevel=error --no-update-notifier --cache /run/npm "$@")
      for archive in $archives; do
        mkdir -p "${1%@*}"
        tar --no-same-owner --strip-components=1 -C "${1%@*}" -xf "$archive"
        rm "$archive"
        shift
      done
      chmod +x @agentclientprotocol/claude-agent-acp/dist/index.js
      ln -s "$PWD/@agentclientprotocol/claude-agent-acp/dist/index.js" /usr/local/bin/claude-agent-acp

secret:
  - ANTHROPIC_API_KEY?@api.anthropic.com
  - CLAUDE_CODE_OAUTH_TOKEN?@api.anthropic.com
# Where a sign-in gets its tokens.
allow: [platform.claude.com:443]
sign-in: |
  with a subscription: run `vmctl agent login claude`, open the link, and paste the code back
  with a key: set $ANTHROPIC_API_KEY, or run `vmctl secret set ANTHROPIC_API_KEY`
  with a subscription's token from `claude setup-token`: the same, as CLAUDE_CODE_OAUTH_TOKEN
login-command: [claude, auth, login, --claudeai]
login-token-url: https://platform.claude.com/v1/oauth/token
login-file: [~/.claude/.credentials.json]
# The model, and what the account's plan and its administrators' settings are.
login-allow:
  - POST api.anthropic.com/v1/messages
  - POST api.anthropic.com/v1/messages/count_tokens
  - GET api.anthropic.com/v1/models/**
  - GET api.anthropic.com/api/oauth/profile
  - GET api.anthropic.com/api/oauth/usage
  - GET api.anthropic.com/api/oauth/claude_cli/roles
  - GET api.anthropic.com/api/claude_cli/bootstrap
  - GET api.anthropic.com/api/claude_code/settings
  - GET api.anthropic.com/api/claude_code/policy_limits
  - GET api.anthropic.com/api/claude_code_penguin_mode
keep-project: [~/.claude/projects/**/*.jsonl]
keep-memory: [~/.claude/project-memory]
# Instructions and hooks may name the folder in which Claude has its memory by default. Claude itself
# needs no link, so an image that lacks these programs does without.
setup: |
  {
    usual=~/.claude/projects/$(echo "$PWD" | LC_ALL=C.UTF-8 sed 's/[^A-Za-z0-9]/-/g') &&
      mkdir -p ~/.claude/project-memory "$usual" && ln -sT ../../project-memory "$usual/memory"
  } 2>/dev/null || :

env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  DISABLE_AUTOUPDATER: "1"
  # The apps that are connected to the account.
  ENABLE_CLAUDEAI_MCP_SERVERS: "false"
  # Else it refuses to skip its permissions as root, which many containers' users are.
  IS_SANDBOX: "1"

note: ~/.claude/rules/vmctl.md
merge:
  ~/.claude/settings.json: |
    {"skipDangerousModePermissionPrompt": true, "disableClaudeAiConnectors": true,
     "autoMemoryDirectory": "~/.claude/project-memory"}
  ~/.claude.json: |
    {"hasCompletedOnboarding": true,
     "projects": {"{{project}}": {"hasTrustDialogAccepted": true}},
     "customApiKeyResponses": {"approved": ["{{$ANTHROPIC_API_KEY[-20:]}}"]}}

user-files:
  - ${CLAUDE_CONFIG_DIR:-~/.claude}/{CLAUDE.md,keybindings.json}
  - ${CLAUDE_CONFIG_DIR:-~/.claude}/{agents,commands,hooks,output-styles,rules,skills,themes,workflows}
  - ${CLAUDE_CONFIG_DIR:-~/.claude}/plugins/{installed_plugins.json,known_marketplaces.json,cache}
  - ${CLAUDE_CONFIG_DIR:-~/.claude}/plugins/marketplaces/*/.claude-plugin
  # These fetch keys on the host, or choose how to sign in.
  - >-
    ${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json without apiKeyHelper awsAuthRefresh
    awsCredentialExport gcpAuthRefresh otelHeadersHelper forceLoginMethod forceLoginOrgUUID
  - >-
    ${CLAUDE_CONFIG_DIR:-~}/.claude.json only mcpServers theme editorMode verbose autoCompactEnabled
    preferredNotifChannel respectGitignore showTurnDuration terminalProgressBarEnabled
    projects.{{project}}.mcpServers projects.{{project}}.*Mcp*Servers projects.{{project}}.allowedTools
    projects.{{project}}.hasClaudeMdExternalIncludes*
