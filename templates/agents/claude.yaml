description: Claude Code
template: base
# The VM is the boundary, so the agent asks for no permission.
command: [claude, --dangerously-skip-permissions]
prompt-command: [claude, --dangerously-skip-permissions, --print, --]

npm: ["@anthropic-ai/claude-code"]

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

env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  DISABLE_AUTOUPDATER: "1"
  # The apps that are connected to the account.
  ENABLE_CLAUDEAI_MCP_SERVERS: "false"
setup: |
  mkdir -p ~/.claude
  echo '{"skipDangerousModePermissionPrompt": true}' >~/.claude/settings.json
  jq -n '{
    hasCompletedOnboarding: true,
    projects: {(env.PWD): {hasTrustDialogAccepted: true}},
    customApiKeyResponses: {approved: [(env.ANTHROPIC_API_KEY // empty)[-20:]], rejected: []}
  }' >~/.claude.json
