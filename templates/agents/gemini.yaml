description: Gemini CLI
template: base
# The VM is the boundary, so the agent asks for no permission.
command: [gemini, --yolo]
prompt-command: [gemini, --yolo, --prompt=]
acp-command: [gemini, --yolo, --acp]

npm: ["@google/gemini-cli"]

secret:
  - GEMINI_API_KEY?@generativelanguage.googleapis.com
# An organisation's account gets its tokens from the first, and has its models at the second.
allow: [oauth2.googleapis.com:443, cloudcode-pa.googleapis.com:443]
sign-in: |
  with a key: set $GEMINI_API_KEY, or run `vmctl secret set GEMINI_API_KEY`
  with an organisation's Google account: run `vmctl agent login gemini`, and name its Cloud project
login-command:
  - sh
  - -ec
  - |
    if [ -z "${GOOGLE_CLOUD_PROJECT-}" ]; then
      echo 'Google refuses personal accounts here. For one of those, press Enter and use a key.'
      printf "Your organisation's Google Cloud project (GOOGLE_CLOUD_PROJECT): "
      read -r GOOGLE_CLOUD_PROJECT
    fi
    if [ -z "$GOOGLE_CLOUD_PROJECT" ]; then
      echo 'Get a key at https://aistudio.google.com/apikey, and run: vmctl secret set GEMINI_API_KEY'
      exit 1
    fi
    echo "GOOGLE_CLOUD_PROJECT=$GOOGLE_CLOUD_PROJECT" >~/.gemini/.env
    sed -i s/gemini-api-key/oauth-personal/ ~/.gemini/settings.json
    exec gemini --prompt-interactive /quit
login-token-url: https://oauth2.googleapis.com/token
login-file: [~/.gemini/oauth_creds.json, ~/.gemini/.env]
# The token itself is good for all of Google Cloud.
login-allow:
  - POST oauth2.googleapis.com/tokeninfo
  - POST cloudcode-pa.googleapis.com/v1internal:*enerateContent
  - POST cloudcode-pa.googleapis.com/v1internal:countTokens
  - POST cloudcode-pa.googleapis.com/v1internal:fetchAdminControls
  - POST cloudcode-pa.googleapis.com/v1internal:listExperiments
  - POST cloudcode-pa.googleapis.com/v1internal:loadCodeAssist
  - POST cloudcode-pa.googleapis.com/v1internal:onboardUser
  - POST cloudcode-pa.googleapis.com/v1internal:recordCodeAssistMetrics
  - POST cloudcode-pa.googleapis.com/v1internal:retrieveUserQuota
  - GET cloudcode-pa.googleapis.com/v1internal/operations/*
keep-project: [~/.gemini/tmp/*/chats/**/*.json*]
keep-memory: [~/.gemini/project-memory]
# Gemini has its memory in a folder that it names after the project, and no setting changes that.
setup: |
  name=$(printf %s "${PWD##*/}" | tr A-Z a-z | tr -cs a-z0-9 -) || :
  name=${name#-}
  name=${name%-}
  usual=~/.gemini/tmp/${name:-project}
  mkdir -p ~/.gemini/project-memory "$usual" && echo "$PWD" >"$usual/.project_root" &&
    { [ -L "$usual/memory" ] || ln -sT ../../project-memory "$usual/memory"; } ||
    echo "Gemini's memory is not kept in this session" >&2

env:
  GEMINI_CLI_NO_RELAUNCH: "true"
  NO_BROWSER: "true"

note: ~/.gemini/extensions/vmctl/GEMINI.md
merge:
  ~/.gemini/extensions/vmctl/gemini-extension.json: |
    {"name": "vmctl", "version": "1.0.0"}
  /etc/gemini-cli/settings.json: |
    {"security": {"folderTrust": {"enabled": false}},
     "privacy": {"usageStatisticsEnabled": false},
     "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}
  # Gemini calls any sign-in with Google "oauth-personal", and follows no link out of its workspace.
  ~/.gemini/settings.json: |
    {"security": {"auth": {"selectedType": "{{$GEMINI_API_KEY ? gemini-api-key : oauth-personal}}"}},
     "context": {"includeDirectories": ["~/.gemini/project-memory"]}}

user-files:
  - ${GEMINI_CLI_HOME:-~}/.gemini/{GEMINI.md,keybindings.json}
  - ${GEMINI_CLI_HOME:-~}/.gemini/{agents,commands,extensions,hooks,policies,skills}
  - ~/.agents/skills
  # The VM has no Docker for Gemini's own sandbox.
  - ${GEMINI_CLI_HOME:-~}/.gemini/settings.json without security.auth tools.sandbox
