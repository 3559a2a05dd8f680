# Changes to a project that deserve a look before the host's tools meet them. What a `high` rule
# covers is also held: the host gets it only by `session apply`. A risks/project.yaml in vmctl's
# configuration folder adds rules, or replaces one by its name; "level: off" drops it.
#
# Traits: folder, executable, link, link-outside, link-as-secret, link-to-guarded (a hidden file, or
# a repository's own folder), in-repository, gits-routine (git's ordinary work there, which a diff
# shows as refs), beside-head and below-head (one or two levels from a HEAD that the guest wrote,
# which makes a folder of any name a repository), new-token (it holds a secret that it did not before:
# one of the session's, or of a format in output.yaml), and held-*, which say why a change was held.
# Git's settings and pointers are harmless if they passed unasked.
# An lfs-hook is as git-lfs writes it, and has replaced no other kind of hook.
# A rule with traits holds only links, since the others are not known until the diff.

# The trait "carried" says that git's index, its stash or a ref that the guest moved has the guest's
# version of a held path. These rules come first, since a summary gives a change's first reason.
carried-by-git:
  level: high
  why: The guest staged or committed its version of this held file. Your own `git restore`, checkout
    or merge would write it, and your `git commit -a` would revert it.
  traits: [carried]

carried-unknown:
  level: high
  why: What the guest put into this repository could not all be read, so git may carry held files.
  traits: [carried-unknown]

git-config:
  level: high
  why: Git on the host obeys this, and even `git status` can run a command that it names.
  paths: ["**/.git/config", "**/.git/**/config.worktree", "**/.git/modules/**/config",
          "**/.git/**/info/attributes", "**/*.git/config", .gitconfig]
  changes: [added, modified]
  unless: [folder, harmless]
  ignore-case: true

git-bare-repository:
  level: high
  why: Git takes this folder for a repository, and obeys this file when it runs in there.
  paths: [config, config.worktree, commondir, hooks]
  except: ["**/.git/**", "**/*.git/config"]
  traits: [beside-head]
  changes: [added, modified]
  unless: [harmless]
  ignore-case: true

git-hook:
  level: high
  why: Git on the host runs this hook.
  paths: ["**/.git/hooks", "**/.git/**/hooks/*", "**/.husky/**", "**/.githooks/**"]
  except: ["*.sample", "**/.git/refs/**", "**/.git/logs/**", "**/node_modules/**", "**/site-packages/**"]
  changes: [added, modified]
  unless: [folder, lfs-hook]
  ignore-case: true

git-bare-hook:
  level: high
  why: Git takes the folder above for a repository, and runs this hook.
  paths: ["**/hooks/*"]
  except: ["*.sample", "**/.git/**"]
  traits: [below-head]
  changes: [added, modified]
  unless: [lfs-hook]
  ignore-case: true

git-hook-manager:
  level: high
  why: An installed git hook runs the commands in this file.
  paths: [.pre-commit-config.y*ml, lefthook*.y*ml, .lefthook*, .lintstagedrc*, lint-staged.config.*,
          .huskyrc*, .overcommit.yml]
  except: ["**/node_modules/**", "**/site-packages/**"]
  changes: [added, modified]
  ignore-case: true

git-pointer:
  level: high
  why: This points git on the host at another repository, with its hooks and configuration.
  paths: [.git, "**/.git/**/commondir", "**/.git/**/gitdir", "**/.git/**/objects/info/*alternates"]
  except: ["**/.git/refs/**", "**/.git/logs/**"]
  changes: [added, modified]
  unless: [folder, harmless]
  ignore-case: true

git-rebase:
  level: high
  why: "`git rebase --continue` on the host runs the commands in an unfinished rebase."
  paths: ["**/rebase-merge/git-rebase-todo", "**/rebase-merge/strategy", "**/sequencer/todo",
          "**/sequencer/opts"]
  traits: [in-repository]
  changes: [added, modified]
  ignore-case: true

other-version-control:
  level: high
  why: Mercurial or Jujutsu on the host runs commands that this file names.
  paths: ["**/.hg/hgrc", "**/.jj/repo/config.toml", "**/.sl/config"]
  changes: [added, modified]
  ignore-case: true

editor:
  level: high
  why: An editor on the host can run commands from this file when it opens the folder.
  paths: ["**/.vscode/tasks.json", "**/.vscode/settings.json", "**/.vscode/launch.json",
          "*.code-workspace", "**/.idea/**/*.xml", "**/.run/*.xml", "**/.zed/*.json",
          "**/.devcontainer/**", .devcontainer.json, .exrc, .vimrc, .lvimrc, .nvimrc, .nvim.lua,
          .lazy.lua, .dir-locals.el, .dir-locals-2.el, "*.sublime-project",
          "**/.helix/languages.toml"]
  except: ["**/node_modules/**"]
  changes: [added, modified]
  unless: [folder]
  ignore-case: true

shell-environment:
  level: high
  why: direnv, or a tool like it, runs this when a shell on the host enters the folder.
  paths: [.envrc, .envrc.*, "**/.direnv/*.rc", mise.toml, .mise.toml, mise.*.toml, .mise.*.toml,
          "**/.mise/config.toml", .autoenv*, .gdbinit, .lldbinit]
  except: ["*.example", "*.sample", "**/node_modules/**"]
  changes: [added, modified]
  ignore-case: true

agent-settings:
  level: high
  why: An agent on the host takes hooks, permissions or MCP servers from this file.
  paths: ["**/.claude/settings*.json", "**/.claude/hooks/**", "**/.claude/commands/**",
          "**/.claude/agents/**", "**/.claude/skills/**", .mcp.json, mcp.json, mcp_config.json,
          "**/.cursor/hooks*/**", "**/.cursor/*.json", "**/.codex/**", "**/.gemini/**",
          "**/.opencode/**", opencode.json*, "**/.windsurf/hooks.json", "**/.kiro/hooks/**",
          "**/.continue/**", "**/.github/hooks/**", .aider.conf.yml]
  except: ["**/node_modules/**"]
  changes: [added, modified]
  unless: [folder]
  ignore-case: true

vmctl-settings:
  level: high
  why: This file asks vmctl for what later sessions may reach.
  paths: [.vmctl.yaml, .vmctl.yml]
  changes: [added, modified]
  ignore-case: true

linked-settings:
  level: high
  why: Tools on the host read their settings through this link, from files of any name.
  paths: [.vscode, .idea, .zed, .devcontainer, .claude, .cursor, .codex, .gemini, .opencode, .husky,
          .githooks, .github, .hg, "**/.claude/*", "**/.github/workflows"]
  traits: [link]
  ignore-case: true

link-outside:
  level: high
  why: This link can lead out of the project, and tools on the host will follow it.
  traits: [link-outside]

link-to-guarded:
  level: high
  why: This link leads to a file that the guest could not reach, and tools on the host will follow it.
  traits: [link-to-guarded]

link-as-secret:
  level: high
  why: Secrets that you write here would land in another file, which is not hidden.
  traits: [link-as-secret]

held-for-git:
  level: high
  why: Git on the host would run or obey this.
  traits: [held-for-git, held-git-config]
  changes: [added, modified]
  unless: [folder, lfs-hook]
  fallback: true

held-new-repository:
  level: high
  why: This makes a repository of a folder that has hooks or settings which git on the host would run.
  traits: [held-new-repository]
  fallback: true

held-through-link:
  level: high
  why: Through a link, a tool on the host would take this for its settings or hooks.
  traits: [held-through-link]
  fallback: true

held-for-token:
  level: high
  why: This file holds a token of yours, and the change could send it elsewhere or part it from its settings.
  traits: [held-for-token]
  fallback: true

held-removal:
  level: medium
  why: Tools on the host would go without this, and so without any check or restriction in it.
  traits: [held-by-rule, held-for-git, held-git-config]
  except: ["*.sample"]
  changes: [deleted]
  unless: [folder, lfs-hook]
  fallback: true

held-git-state:
  level: medium
  why: This is not git's ordinary work, and may change what git on the host shows or does.
  traits: [held-git-state]
  unless: [folder]
  fallback: true

overlooked-by-git:
  level: medium
  why: You marked this file skip-worktree or assume-unchanged, so git on the host won't show the change.
  traits: [overlooked-by-git]

new-token:
  level: medium
  why: A token or a key was written here, and a commit would publish it.
  traits: [new-token]

build-script:
  level: medium
  why: Building or testing on the host runs this.
  paths: [Makefile, GNUmakefile, Makefile.am, Makefile.in, "*.mk", CMakeLists.txt, "*.cmake",
          meson.build, configure, configure.ac, autogen.sh, build.sh, build.rs, build.zig,
          "*.gradle", "*.gradle.kts", gradlew, mvnw, pom.xml, "*.csproj", BUILD.bazel, "*.bzl",
          justfile, Taskfile.y*ml, Rakefile, tox.ini, noxfile.py, conftest.py, Dockerfile*,
          "*compose.y*ml", Vagrantfile, flake.nix, shell.nix, "**/.cargo/config*",
          "*.config.js", "*.config.[cm]js", "*.config.ts", .eslintrc.*js]
  except: ["**/node_modules/**", "**/site-packages/**"]
  changes: [added, modified]
  unless: [folder, gits-routine]
  ignore-case: true

install-script:
  level: medium
  why: Installing the project or its dependencies on the host runs or obeys this.
  paths: [package.json, .npmrc, .yarnrc*, .pnpmfile.cjs, binding.gyp, setup.py, setup.cfg,
          pyproject.toml, "requirements*.txt", Cargo.toml, Gemfile, "*.gemspec", composer.json,
          "install*.sh", "*install.sh", setup.sh, bootstrap.sh, .gitmodules]
  except: ["**/node_modules/**", "**/site-packages/**"]
  changes: [added, modified]
  unless: [folder]
  ignore-case: true

installed-code:
  level: medium
  why: The host runs this along with the project's installed tools. --private keeps it in the guest.
  paths: ["**/node_modules/.bin/*", "**/node_modules/.package-lock.json", "**/site-packages/*.pth",
          sitecustomize.py, "**/bin/activate"]
  changes: [added, modified]

ci-workflow:
  level: medium
  why: CI runs this once it is pushed, often with secrets.
  paths: ["**/.github/workflows/*", "**/.github/actions/**", .gitlab-ci.yml, "**/.circleci/*",
          "**/.buildkite/*", "**/.forgejo/workflows/*", "**/.gitea/workflows/*", Jenkinsfile,
          azure-pipelines.yml, bitbucket-pipelines.yml, .travis.yml, .drone.yml, .woodpecker.y*ml]
  except: ["**/node_modules/**"]
  changes: [added, modified]
  unless: [folder]
  ignore-case: true

agent-instructions:
  level: medium
  why: An agent on the host follows the instructions in this file.
  paths: [CLAUDE.md, CLAUDE.local.md, AGENTS.md, GEMINI.md, .cursorrules, "**/.cursor/rules/**",
          .windsurfrules, .clinerules, "**/.github/copilot-instructions.md"]
  except: ["**/node_modules/**"]
  changes: [added, modified]
  unless: [folder]
  ignore-case: true

git:
  level: routine
  traits: [gits-routine]

git-lfs:
  level: routine
  traits: [lfs-hook]
