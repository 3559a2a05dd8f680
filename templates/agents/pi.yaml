description: Pi, with any of several providers' models
template: base
command: [pi]
prompt-command:
  - sh
  - -c
  - |
    # Pi has no "--", and would take a task that begins with - or @ for an option or a file.
    left=$#
    for word; do
      shift
      case $((left -= 1))$word in 0[-@]*) word=" $word" ;; esac
      set -- "$@" "$word"
    done
    exec pi --print "$@"
  - pi

# npm takes the newest version that runs on the template's Node.js.
npm: ["@earendil-works/pi-coding-agent"]
# Pi completes file names with fd, and would download that from GitHub.
build-allow: ["@apt"]
cloud-init: |
  packages: [fd-find]

secret: ["@anthropic", "@openai", "@google", "@openrouter", "@opencode", "@cerebras", "@deepseek",
         "@fireworks", "@groq", "@mistral", "@moonshot", "@together", "@xai"]
sign-in: |
  set a provider's key, such as $ANTHROPIC_API_KEY, $OPENAI_API_KEY, $GEMINI_API_KEY or $OPENROUTER_API_KEY
  or store one, as with `vmctl secret set OPENROUTER_API_KEY`
keep-project: [~/.pi/agent/sessions/**/*.jsonl]

env:
  PI_OFFLINE: "1"
  PI_TELEMETRY: "0"

# Pi reads this file in every folder above the project.
note: /AGENTS.md

# Its auth.json holds the tokens.
user-files:
  - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/{AGENTS.md,CLAUDE.md,SYSTEM.md,APPEND_SYSTEM.md}
  - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/{keybindings.json,models.json}
  - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/{extensions,prompts,skills,themes}
  - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/settings.json without sessionDir shellPath npmCommand
  - ~/.agents/skills
