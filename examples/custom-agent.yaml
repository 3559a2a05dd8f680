# An agent of your own, with a key that never enters its VM.
#
#   vmctl agent create asker --file custom-agent.yaml
#   vmctl secret set EXAMPLE_API_KEY
#   vmctl start asker --prompt 'What is in this folder?'
description: Asks a web service, and keeps its questions
command: [ask]
prompt-command: [ask]

cloud-init: |
  write_files:
    - path: /usr/local/bin/ask
      permissions: "0755"
      content: |
        #!/bin/sh -e
        mkdir -p ~/.asker/chats
        echo "${1:-$(cat)}" >>~/.asker/chats/questions.txt
        curl -sS --fail-with-body -H "Authorization: Bearer $EXAMPLE_API_KEY" \
          --data-binary @"$HOME/.asker/chats/questions.txt" https://api.example.com/ask

secret: [EXAMPLE_API_KEY@api.example.com]
keep-project: [~/.asker/chats]
