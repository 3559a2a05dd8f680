description: An assistant that works with your files and a browser (Claude)
template: desktop
command: [assistant]
prompt-command: [assistant, --print, --]

npm: ["@anthropic-ai/claude-code", "@playwright/mcp"]
cloud-init: |
  write_files:
    - path: /etc/assistant/mcp.json
      content: |
        {"mcpServers": {"browser": {"command": "playwright-mcp", "args": [
          "--executable-path", "/usr/bin/chromium", "--user-data-dir", "/home/agent/.config/chromium",
          "--output-dir", "/tmp/browser", "--allow-unrestricted-file-access",
          "--timeout-action", "60000", "--timeout-navigation", "180000"]}}}
    - path: /etc/assistant/instructions
      content: |
        You are helping someone who is not a programmer, and who is watching your desktop. Their
        files are in the current folder; keep your own scratch files in /tmp. Use the browser tools
        for websites. pdftotext and `soffice --headless` read and convert documents. If a site does
        not load, they have been asked whether to allow it: say so, and try again when they have.
        Answer briefly and in plain words.
    - path: /usr/local/bin/assistant
      permissions: "0755"
      content: |
        #!/bin/sh
        # Given a task it ends when that is done, unless the app wants the conversation to go on.
        [ -z "${VMCTL_CONVERSATION-}" ] || [ "${1-}" != --print ] || shift
        exec claude --mcp-config=/etc/assistant/mcp.json --dangerously-skip-permissions \
            --append-system-prompt "$(cat /etc/assistant/instructions)" "$@"

secret:
  - ANTHROPIC_API_KEY?@api.anthropic.com
  - CLAUDE_CODE_OAUTH_TOKEN?@api.anthropic.com
# Where a sign-in gets its tokens.
allow: [platform.claude.com:443]
sign-in: |
  with a subscription: run `vmctl agent login assistant`, open the link, and paste the code back
  with a key: set $ANTHROPIC_API_KEY, or run `vmctl secret set ANTHROPIC_API_KEY`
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

env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  DISABLE_AUTOUPDATER: "1"
  # The apps that are connected to the account.
  ENABLE_CLAUDEAI_MCP_SERVERS: "false"
  # The browser's server is slow to start under emulation.
  MCP_TIMEOUT: "300000"
  MCP_CONNECTION_NONBLOCKING: "0"
  MCP_CONNECT_TIMEOUT_MS: "300000"
setup: |
  mkdir -p ~/.claude
  echo '{"skipDangerousModePermissionPrompt": true}' >~/.claude/settings.json
  jq -n '{
    hasCompletedOnboarding: true,
    projects: {(env.PWD): {hasTrustDialogAccepted: true}},
    customApiKeyResponses: {approved: [(env.ANTHROPIC_API_KEY // empty)[-20:]], rejected: []}
  }' >~/.claude.json
