description: An assistant that works with your files and a browser (Claude)
like: claude
template: desktop
command: [assistant]
prompt-command: [assistant, --print, --]
acp-command: []

npm: ["@playwright/mcp"]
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

sign-in: |
  with a subscription: run `vmctl agent login assistant`, open the link, and paste the code back
  with a key: set $ANTHROPIC_API_KEY, or run `vmctl secret set ANTHROPIC_API_KEY`
# A programmer's settings for Claude Code would not suit it.
user-files: ["-*"]
env:
  # The browser's server is slow to start under emulation.
  MCP_TIMEOUT: "300000"
  MCP_CONNECTION_NONBLOCKING: "0"
  MCP_CONNECT_TIMEOUT_MS: "300000"
