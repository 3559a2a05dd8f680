# A model server on your own computer, such as Ollama on its usual port. Nothing else is reachable.
#
#   vmctl agent create local --file local-model.yaml
#   vmctl start local --env MODEL=llama3.2 <<<'Say hello'
description: Asks a model server on the host
command:
  - sh
  - -ec
  - |
    jq -n --arg text "$(cat)" '{model: env.MODEL, messages: [{role: "user", content: $text}]}' |
      curl -sS --fail-with-body --json @- -H "Authorization: Bearer ${LOCAL_API_KEY-none}" \
        "$OPENAI_BASE_URL/chat/completions" | jq -r '.choices[0].message.content'

env:
  OPENAI_BASE_URL: http://host.internal:11434/v1
  MODEL: llama3.2
# This allows the port. If the server wants a key, set $LOCAL_API_KEY on the host.
secret: ["LOCAL_API_KEY?@host.internal:11434"]
