description: OpenAI's Codex
template: base
command: [codex]
prompt-command: [codex, exec, --skip-git-repo-check, --]

build-allow: ["@npm"]
cloud-init: |
  runcmd:
    - npm install --global --no-audit --no-fund --no-update-notifier @openai/codex
    - npm cache clean --force

secret:
  - OPENAI_API_KEY?@api.openai.com
  - CODEX_API_KEY?@api.openai.com
# A subscription signs in at the first, and has its models at the second.
allow: [auth.openai.com:443, chatgpt.com:443]
sign-in: |
  with a subscription: choose "Sign in with ChatGPT", and open the link on this computer
  with a key: set $OPENAI_API_KEY, or run `vmctl secret set OPENAI_API_KEY`
sign-in-port: 1455
keep: [~/.codex/auth.json]
keep-project: [~/.codex/sessions/**/*.jsonl]

setup: |
  mkdir -p ~/.codex
  # The VM is the boundary, so the agent asks for no permission.
  cat >~/.codex/config.toml <<END
  approval_policy = "never"
  sandbox_mode = "danger-full-access"
  check_for_update_on_startup = false
  cli_auth_credentials_store = "file"
  analytics.enabled = false
  features.plugins = false
  features.api_key_model_discovery = false
  features.daemon_auto_start = false
  projects.$(jq -n env.PWD).trust_level = "trusted"
  END
  # Codex takes a key only from its login file. One with a stand-in is never kept.
  key=${CODEX_API_KEY:-${OPENAI_API_KEY-}}
  if [ -n "$key" ] && [ ! -e ~/.codex/auth.json ]; then
    echo "$key" | codex login --with-api-key
  fi
