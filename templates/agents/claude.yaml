description: Claude Code
template: base
# The VM is the boundary, so the agent asks for no permission.
command: [claude, --dangerously-skip-permissions]
prompt-command: [claude, --dangerously-skip-permissions, --print, --]

build-allow: ["@npm"]
cloud-init: |
  runcmd:
    - npm install --global --no-audit --no-fund --no-update-notifier @anthropic-ai/claude-code
    - npm cache clean --force

secret:
  - ANTHROPIC_API_KEY?@api.anthropic.com
  - CLAUDE_CODE_OAUTH_TOKEN?@api.anthropic.com
# Where a sign-in gets its tokens.
allow: [platform.claude.com:443]
sign-in: |
  with a subscription: type /login, open the link, and paste the code back
  with a key: set $ANTHROPIC_API_KEY, or run `vmctl secret set ANTHROPIC_API_KEY`
  with a subscription's token from `claude setup-token`: the same, as CLAUDE_CODE_OAUTH_TOKEN
keep: [~/.claude/.credentials.json]
keep-project: [~/.claude/projects/**/*.jsonl]

env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  DISABLE_AUTOUPDATER: "1"
setup: |
  mkdir -p ~/.claude
  echo '{"skipDangerousModePermissionPrompt": true}' >~/.claude/settings.json
  jq -n '{
    hasCompletedOnboarding: true,
    projects: {(env.PWD): {hasTrustDialogAccepted: true}},
    customApiKeyResponses: {approved: [(env.ANTHROPIC_API_KEY // empty)[-20:]], rejected: []}
  }' >~/.claude.json
