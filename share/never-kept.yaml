# Names that are not kept from within a `keep-project` folder, since an agent would run or obey
# them in a later session. Case makes no difference, and a folder stands for all that it holds.
never:
  - ".*"
  - "*rc"
  - "*config*"
  - "*settings*"
  - "*mcp*"
  - "hook*"
  - agents
  - bin
  - commands
  - extensions
  - memory
  - plugins
  - rules
  - skills
  - AGENTS*.md
  - CLAUDE*.md
  - GEMINI*.md
  - MEMORY*.md
  - "*.sh"
  - "*.py"
  - "*.js"
  - "*.[cm]js"
  - "*.toml"
  - "*.so"
