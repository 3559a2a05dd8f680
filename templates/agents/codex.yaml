description: OpenAI's Codex
template: base
command: [codex]
prompt-command: [codex, exec, --skip-git-repo-check, --]
acp-command: [env, CODEX_PATH=codex, INITIAL_AGENT_MODE=agent-full-access, codex-acp]

npm: ["@openai/codex"]
# The adapter for editors is one bundled file. Installing it would bring a second copy of Codex.
cloud-init: |
  runcmd:
    - |
      set -e
      mkdir /usr/local/lib/acp
      cd /usr/local/lib/acp
      archive=$(npm pack --loglevel=error --no-update-notifier --cache /run/npm @agentclientprotocol/codex-acp@2.14.1)
      tar --no-same-owner --strip-components=1 -xf "$archive"
      rm "$archive"
      # Node.js 20 has no zstd, which the adapter needs only for conversations that are compressed.
      sed -i -E 's/^import \{ (createZstd\w+) as (\w+) \} from ("node:zlib")/const \2 = require(\3).\1/' dist/index.js
      chmod +x dist/index.js
      ln -s ../lib/acp/dist/index.js /usr/local/bin/codex-acp

secret:
  - OPENAI_API_KEY?@api.openai.com
  - CODEX_API_KEY?@api.openai.com
# A subscription signs in at the first, and has its models at the second.
allow: [auth.openai.com:443, chatgpt.com:443]
sign-in: |
  with a subscription: run `vmctl agent login codex`, and open the link on this computer
  with a key: set $OPENAI_API_KEY, or run `vmctl secret set OPENAI_API_KEY`
sign-in-port: 1455
login-command: [codex, login]
login-token-url: https://auth.openai.com/oauth/token
login-file: [~/.codex/auth.json]
# The model, and what the account's plan and its administrators' settings are.
login-allow:
  - chatgpt.com/backend-api/codex/responses
  - POST chatgpt.com/backend-api/codex/responses/compact
  - POST chatgpt.com/backend-api/codex/alpha/search
  - POST chatgpt.com/backend-api/codex/images/*
  - GET chatgpt.com/backend-api/codex/models
  - GET chatgpt.com/backend-api/wham/accounts/check
  - GET chatgpt.com/backend-api/wham/config/bundle
  - GET chatgpt.com/backend-api/wham/rate-limit-reset-credits
  - GET chatgpt.com/backend-api/wham/security-setup
  - GET chatgpt.com/backend-api/wham/settings/user
  - GET chatgpt.com/backend-api/wham/usage
  - GET chatgpt.com/backend-api/wham/workspace-messages
  # For a login file that holds a key.
  - api.openai.com/v1/responses
  - POST api.openai.com/v1/responses/compact
  - GET api.openai.com/v1/models
keep-project: [~/.codex/sessions/**/*.jsonl]

note: /etc/codex/vmctl.md
merge:
  # Below the user's own settings. The VM is the boundary, so the agent asks for no permission.
  /etc/codex/config.toml: |
    approval_policy = "never"
    sandbox_mode = "danger-full-access"
    analytics.enabled = false
    features.api_key_model_discovery = false
    features.daemon_auto_start = false
    projects."{{project}}".trust_level = "trusted"
  # Above them. The features are the apps and plugins that are connected to the account.
  /etc/codex/requirements.toml: |
    additional_developer_instructions = "{{note}}"
    check_for_update_on_startup = false
    cli_auth_credentials_store = "file"
    features = { apps = false, plugins = false, remote_plugin = false }
  # Nothing is added here, but a malformed file stops the start.
  ~/.codex/config.toml: ""
setup: |
  # Codex takes a key only from its login file.
  key=${CODEX_API_KEY:-${OPENAI_API_KEY-}}
  if [ -n "$key" ] && [ ! -e ~/.codex/auth.json ]; then
    echo "$key" | codex login --with-api-key
  fi

user-files:
  - ${CODEX_HOME:-~/.codex}/{AGENTS.md,AGENTS.override.md,hooks.json,*.config.toml}
  - ${CODEX_HOME:-~/.codex}/{agents,hooks,prompts,rules,themes}
  - ${CODEX_HOME:-~/.codex}/skills without .system
  - ~/.agents/skills
  - >-
    ${CODEX_HOME:-~/.codex}/config.toml without projects cli_auth_credentials_store
    forced_login_method forced_chatgpt_workspace_id
