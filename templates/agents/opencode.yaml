description: opencode, with any of several providers' models
template: base
# The VM is the boundary, so the agent asks for no permission. At each start it would fetch npm
# packages into every folder of settings; the plugin below lifts the variable again.
command: [env, npm_config_offline=true, opencode, --auto]
acp-command: [env, npm_config_offline=true, opencode, acp]
prompt-command:
  - sh
  - -c
  - |
    # opencode would add quotes and backslashes to a task that it gets as an argument.
    left=$#
    for word; do
      shift
      [ $((left -= 1)) = 0 ] || set -- "$@" "$word"
    done
    { printf '%s\n' "$word"; [ -t 0 ] || cat; } | npm_config_offline=true opencode run --auto "$@"
  - opencode

npm: [opencode-ai]

secret: ["@anthropic", "@openai", "@google", "@openrouter", "@opencode", "@cerebras", "@deepseek",
         "@fireworks", "@groq", "@mistral", "@moonshot", "@together", "@xai"]
sign-in: |
  set a provider's key, such as $ANTHROPIC_API_KEY, $OPENAI_API_KEY, $GEMINI_API_KEY or $OPENROUTER_API_KEY
  or store one, as with `vmctl secret set OPENROUTER_API_KEY`
# The second is the model that was chosen last.
keep-project: [~/.local/share/opencode/conversations/*.json, ~/.local/state/opencode/model*.json]

env:
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
  OPENCODE_DISABLE_MODELS_FETCH: "1"

note: /run/vmctl/note.md
merge:
  # Above the user's settings and the project's, whose lists it adds to.
  /etc/opencode/opencode.json: |
    {"$schema": "https://opencode.ai/config.json", "share": "disabled",
     "instructions": ["/run/vmctl/note.md"], "plugin": ["{env:HOME}/.local/share/opencode/vmctl.js"]}
setup: |
  mkdir -p ~/.local/share/opencode/conversations
  cat >~/.local/share/opencode/vmctl.js <<'END'
  // opencode keeps conversations in one database, beside tokens and permissions. So vmctl keeps
  // a file for each conversation instead, which this plugin writes and reads back.
  import { Database } from "bun:sqlite"
  import fs from "node:fs"

  const folder = `${import.meta.dir}/conversations`
  const tables = { session: "id", message: "session_id", part: "session_id", todo: "session_id" }

  function restore(db, file, project) {
    const kept = JSON.parse(fs.readFileSync(file, "utf8"))
    Object.assign(kept.session[0], { project_id: project.id, permission: null, revert: null })
    for (const table in tables) {
      const known = db.query(`PRAGMA table_info(${table})`).all().map((column) => column.name)
      for (const row of kept[table]) {
        const names = known.filter((name) => name in row)
        const columns = names.map((name) => `"${name}"`)
        db.query(`INSERT OR IGNORE INTO ${table} (${columns}) VALUES (${names.map(() => "?")})`)
          .run(names.map((name) => row[name]))
      }
    }
  }

  function save(db, id) {
    const kept = {}
    for (const [table, key] of Object.entries(tables))
      kept[table] = db.query(`SELECT * FROM ${table} WHERE ${key} = ?`).all(id)
    if (kept.session.length == 0) return
    fs.writeFileSync(`${folder}/.${process.pid}`, JSON.stringify(kept))
    fs.renameSync(`${folder}/.${process.pid}`, `${folder}/${id}.json`)
  }

  export default async function ({ project }) {
    delete process.env.npm_config_offline
    // opencode offers Gemini for the one variable, and reads the key from the other.
    if (process.env.GEMINI_API_KEY) process.env.GOOGLE_GENERATIVE_AI_API_KEY ??= process.env.GEMINI_API_KEY
    const db = new Database(`${import.meta.dir}/opencode.db`)
    db.run("PRAGMA busy_timeout = 30000")
    for (const name of fs.readdirSync(folder).filter((name) => name.endsWith(".json")))
      try {
        db.transaction(restore).immediate(db, `${folder}/${name}`, project)
      } catch (error) {
        console.error(`vmctl: can't restore the conversation ${name}: ${error.message}`)
      }

    const changed = new Set()
    const flush = () => changed.forEach((id) => changed.delete(id) && save(db, id))
    setInterval(flush, 2000).unref()
    process.on("exit", flush)
    return {
      async event({ event: { type, properties } }) {
        if (/^(session|message)\.(updated|removed|idle)$/.test(type)) changed.add(properties.sessionID)
        if (type == "session.idle") flush()
      },
      // Without a key, opencode's own free models would be the default, at a host that is closed.
      async config(settings) {
        if (!process.env.OPENCODE_API_KEY) (settings.disabled_providers ??= []).push("opencode")
      },
    }
  }
  END

# Its tokens are elsewhere, in ~/.local/share/opencode.
user-files:
  - ${XDG_CONFIG_HOME:-~/.config}/opencode/{AGENTS.md,opencode.json,opencode.jsonc,tui.json,tui.jsonc}
  - ${XDG_CONFIG_HOME:-~/.config}/opencode/{agent,agents,command,commands,mode,modes,skill,skills,themes}
  - ${XDG_CONFIG_HOME:-~/.config}/opencode/{plugin,plugins,tool,tools}
  - ${XDG_STATE_HOME:-~/.local/state}/opencode/model.json
  - ~/.agents/skills
