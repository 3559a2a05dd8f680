description: Gemini CLI
template: base
# The VM is the boundary, so the agent asks for no permission.
command: [gemini, --yolo]
prompt-command: [gemini, --yolo, --prompt=]

build-allow: ["@npm"]
cloud-init: |
  runcmd:
    - npm install --global --no-audit --no-fund --no-update-notifier @google/gemini-cli
    - npm cache clean --force

secret:
  - GEMINI_API_KEY?@generativelanguage.googleapis.com
# A Google account gets its tokens from the first, and has its models at the second.
allow: [oauth2.googleapis.com:443, cloudcode-pa.googleapis.com:443]
sign-in: |
  with a Google account: open the link that it shows, and paste the code back
  with a key: set $GEMINI_API_KEY, or run `vmctl secret set GEMINI_API_KEY`
keep: [~/.gemini/oauth_creds.json]
keep-project: [~/.gemini/tmp/*/chats/**/*.json*]

env:
  GEMINI_CLI_NO_RELAUNCH: "true"
  NO_BROWSER: "true"
setup: |
  mkdir -p ~/.gemini
  jq -n '{
    security: {
      auth: {selectedType: (if env.GEMINI_API_KEY then "gemini-api-key" else "oauth-personal" end)},
      folderTrust: {enabled: false}
    },
    privacy: {usageStatisticsEnabled: false},
    general: {enableAutoUpdate: false, enableAutoUpdateNotification: false}
  }' >~/.gemini/settings.json
