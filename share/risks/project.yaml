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
# docs/risks-project.md explains the further traits. content.yaml and the end of this file define
# those that go by content.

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
  technique: T1546
  paths: ["**/.git/config", "**/.git/**/config.worktree", "**/.git/modules/**/config",
          "**/.git/**/info/attributes", "**/*.git/config", .gitconfig]
  changes: [added, modified]
  unless: [folder, harmless]
  ignore-case: true

git-bare-repository:
  level: high
  why: Git takes this folder for a repository, and obeys this file when it runs in there.
  technique: T1546
  paths: [config, config.worktree, commondir, hooks]
  except: ["**/.git/**", "**/*.git/config"]
  traits: [beside-head]
  changes: [added, modified]
  unless: [harmless]
  ignore-case: true

git-hook:
  level: high
  why: Git on the host runs this hook.
  technique: T1546
  paths: ["**/.git/hooks", "**/.git/**/hooks/*", "**/.husky/**", "**/.githooks/**"]
  except: ["*.sample", "**/.git/refs/**", "**/.git/logs/**", "**/node_modules/**", "**/site-packages/**"]
  changes: [added, modified]
  unless: [folder, lfs-hook]
  ignore-case: true

git-bare-hook:
  level: high
  why: Git takes the folder above for a repository, and runs this hook.
  technique: T1546
  paths: ["**/hooks/*"]
  except: ["*.sample", "**/.git/**"]
  traits: [below-head]
  changes: [added, modified]
  unless: [lfs-hook]
  ignore-case: true

git-hook-manager:
  level: high
  why: An installed git hook runs the commands in this file.
  technique: T1546
  paths: [.pre-commit-config.y*ml, lefthook*.y*ml, .lefthook*, .lintstagedrc*, lint-staged.config.*,
          .huskyrc*, .overcommit.yml, "**/.lefthook*/**", .simple-git-hooks.*, simple-git-hooks.json,
          prek.toml, hk.pkl, captainhook.json]
  except: ["**/node_modules/**", "**/site-packages/**"]
  changes: [added, modified]
  unless: [installed]
  ignore-case: true

git-pointer:
  level: high
  why: This points git on the host at another repository, with its hooks and configuration.
  technique: T1546
  paths: [.git, "**/.git/**/commondir", "**/.git/**/gitdir", "**/.git/**/objects/info/*alternates"]
  except: ["**/.git/refs/**", "**/.git/logs/**"]
  changes: [added, modified]
  unless: [folder, harmless]
  ignore-case: true

git-rebase:
  level: high
  why: "`git rebase --continue` on the host runs the commands in an unfinished rebase."
  technique: T1546
  paths: ["**/rebase-merge/git-rebase-todo", "**/rebase-merge/strategy", "**/sequencer/todo",
          "**/sequencer/opts"]
  traits: [in-repository]
  changes: [added, modified]
  ignore-case: true

other-version-control:
  level: high
  why: Mercurial or Jujutsu on the host runs commands that this file names.
  technique: T1546
  paths: ["**/.hg/hgrc", "**/.jj/repo/config.toml", "**/.sl/config"]
  changes: [added, modified]
  ignore-case: true

editor:
  level: high
  why: An editor on the host can run commands from this file when it opens the folder.
  technique: T1546
  paths: ["**/.vscode/tasks.json", "**/.vscode/settings.json", "**/.vscode/launch.json",
          "*.code-workspace", "**/.idea/**/*.xml", "**/.run/*.xml", "**/.zed/*.json",
          "**/.devcontainer/**", .devcontainer.json, .exrc, .vimrc, .lvimrc, .nvimrc, .nvim.lua,
          .lazy.lua, .dir-locals.el, .dir-locals-2.el, "*.sublime-project",
          "**/.helix/languages.toml", "**/.fleet/*.json", "**/.theia/*.json", .ycm_extra_conf.py,
          .neoconf.json, "**/.vim/coc-settings.json"]
  except: ["**/node_modules/**"]
  changes: [added, modified]
  unless: [folder, installed]
  ignore-case: true

shell-environment:
  level: high
  why: direnv, or a tool like it, runs this when a shell on the host enters the folder.
  technique: T1546.004
  paths: [.envrc, .envrc.*, "**/.direnv/*.rc", mise.toml, .mise.toml, mise.*.toml, .mise.*.toml,
          "**/.mise/config.toml", .autoenv*, .gdbinit, .lldbinit, "**/.config/mise/**/*.toml",
          "**/mise/config.toml", .rtx.toml, .rvmrc, "**/.shadowenv.d/*.lisp"]
  except: ["*.example", "*.sample", "**/node_modules/**"]
  changes: [added, modified]
  unless: [installed]
  ignore-case: true

agent-settings:
  level: high
  why: An agent on the host takes hooks, permissions or MCP servers from this file.
  technique: T1546
  paths: ["**/.claude/settings*.json", "**/.claude/hooks/**", "**/.claude/commands/**",
          "**/.claude/agents/**", "**/.claude/skills/**", .mcp.json, mcp.json, mcp_config.json,
          "**/.cursor/hooks*/**", "**/.cursor/*.json", "**/.codex/**", "**/.gemini/**",
          "**/.opencode/**", opencode.json*, "**/.windsurf/hooks.json", "**/.kiro/hooks/**",
          "**/.continue/**", "**/.github/hooks/**", .aider.conf.yml, "**/.qwen/settings.json",
          "**/.factory/settings*.json", "**/.amp/settings.json", "**/.augment/settings*.json",
          "**/.amazonq/*agents/*.json", "**/.kiro/agents/*.json", "**/.clinerules/hooks/*",
          .crush.json, crush.json, tui.json, tui.jsonc, "**/.pi/**", "**/.github/agents/**",
          "**/.github/copilot/**", "**/.github/extensions/**", "**/.github/plugin/**",
          "**/.github/skills/**", "**/.github/lsp.json"]
  except: ["**/node_modules/**"]
  changes: [added, modified]
  unless: [folder, installed]
  ignore-case: true

vmctl-settings:
  level: high
  why: This file asks vmctl for what later sessions may reach.
  technique: T1562.001
  paths: [.vmctl.yaml, .vmctl.yml]
  changes: [added, modified]
  ignore-case: true

linked-settings:
  level: high
  why: Tools on the host read their settings through this link, from files of any name.
  technique: T1546
  paths: [.vscode, .idea, .zed, .devcontainer, .claude, .cursor, .codex, .gemini, .opencode, .husky,
          .githooks, .github, .hg, .pi, "**/.claude/*", "**/.github/workflows", "**/.github/agents",
          "**/.github/copilot", "**/.github/extensions", "**/.github/hooks", "**/.github/skills"]
  traits: [link]
  ignore-case: true

link-outside:
  level: high
  why: This link can lead out of the project, and tools on the host will follow it.
  traits: [link-outside]
  unless: [interpreter]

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
  technique: T1546
  traits: [held-for-git, held-git-config]
  changes: [added, modified]
  unless: [folder, lfs-hook]
  fallback: true

held-new-repository:
  level: high
  why: This makes a repository of a folder that has hooks or settings which git on the host would run.
  technique: T1546
  traits: [held-new-repository]
  fallback: true

held-through-link:
  level: high
  why: Through a link, a tool on the host would take this for its settings or hooks.
  technique: T1546
  traits: [held-through-link]
  fallback: true

held-for-token:
  level: high
  why: This file holds a token of yours, and the change could send it elsewhere or part it from its settings.
  technique: T1528
  traits: [held-for-token]
  fallback: true

reverse-shell:
  level: high
  why: This code gives a shell to another computer.
  technique: T1059
  traits: [reverse-shell]
  except: &prose ["*.md", "*.mdx", "*.rst", "*.adoc", "README*", "CHANGELOG*", "CHANGES*", "METADATA",
                  "PKG-INFO", "*.po", "*.log"]
  unless: [in-repository]

hostile-install-script:
  level: high
  why: Installing on the host runs this script, which fetches code, hides it or sends secrets.
  technique: T1195.001
  paths: [package.json, composer.json]
  with: [install-hook]
  traits: [downloads-and-runs, obfuscated, sends-secrets]
  unless: [installed]

held-removal:
  level: medium
  why: Tools on the host would go without this, and so without any check or restriction in it.
  technique: T1562.001
  traits: [held-by-rule, held-for-git, held-git-config]
  except: ["*.sample"]
  changes: [deleted]
  unless: [folder, lfs-hook, installed]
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
  technique: T1564
  traits: [overlooked-by-git]

new-token:
  level: medium
  why: A token or a key was written here, and a commit would publish it.
  technique: T1552.001
  traits: [new-token]

# The trait "memory" is that of a file in the agent's memory. Rules know each as "memory://note", so
# only those for content apply, and none leaves it out for being prose.
planted-in-memory:
  level: medium
  why: The agent's later sessions read this note, and it tells them to disobey you or to keep something from you.
  traits: [speaks-to-agents]
  with: [memory]

unread-memory:
  level: medium
  why: The agent's later sessions read this note, and it could not be examined, since it is too large or is not text.
  technique: T1027
  traits: [unread, binary, encoded]
  with: [memory]

# By content, in a file of any name.

downloads-and-runs:
  level: medium
  why: This fetches code from the network and runs it.
  technique: T1105
  traits: [downloads-and-runs]
  except: *prose
  unless: [installed, in-repository]

obfuscated-code:
  level: medium
  why: This decodes something and runs it, so what it does can't be read.
  technique: T1027
  traits: [obfuscated]
  except: *prose
  unless: [in-repository]

sends-secrets:
  level: medium
  why: This reads keys or the whole environment, and sends something over the network.
  technique: T1552
  traits: [sends-secrets]
  except: *prose
  unless: [installed, in-repository]

hidden-characters:
  level: medium
  why: Invisible characters make this text read otherwise than a tool or an agent takes it.
  technique: T1027
  traits: [hidden-characters]
  except: ["*.po", "*.csv", "**/locale*/**", "**/i18n/**"]
  unless: [installed, output, in-repository]

padded-code:
  level: medium
  why: Blanks push this code out of sight.
  technique: T1027.001
  traits: [padded]
  except: *prose
  unless: [installed, output, in-repository]

persists:
  level: medium
  why: When this runs, it changes how your shell, git or system starts programs or lets someone in.
  technique: T1546
  traits: [persists]
  except: *prose
  unless: [installed, output, in-repository]

harmful-command:
  level: medium
  why: When this runs, it wipes files outside the project or mines a currency.
  traits: [destroys, mines]
  except: *prose
  unless: [installed, in-repository]

drop-address:
  level: medium
  why: This names a service that is used to collect data or to reach a computer unnoticed.
  technique: T1567
  traits: [names-drop]
  except: *prose
  unless: [in-repository]

unchecked-certificates:
  level: medium
  why: This turns off the check of certificates or of checksums.
  technique: T1562.001
  traits: [skips-verification]
  except: *prose
  unless: &not-own [folder, dependency, output, in-repository, gits-routine]

# Dependencies.

installed-code:
  level: medium
  why: No package manager wrote this, and the host runs it with the project's installed packages.
  technique: T1195.001
  traits: [edited-dependency, unlisted-dependency]

installed-hook:
  level: medium
  why: This package's install script fetches code, hides it or sends secrets.
  technique: T1195.001
  paths: [package.json]
  with: [installed, install-hook]
  traits: [downloads-and-runs, obfuscated, sends-secrets, persists]

installed-loader:
  level: medium
  why: This runs whenever the environment is used, and is not what its tool ordinarily writes.
  technique: T1546.018
  paths: ["**/bin/activate", "*.pth"]
  traits: [odd-loader]
  with: [installed]

fetched-elsewhere:
  level: medium
  cause: &installing changing what an install fetches or runs
  why: The lockfile now gets a package from another place, or accepts other content for it.
  technique: T1195.001
  traits: [fetched-elsewhere]

install-script:
  level: medium
  cause: *installing
  why: Installing the project or its dependencies on the host runs or obeys this.
  technique: T1195.001
  paths: &manifests [package.json, package.json5, package.yaml, pyproject.toml, Cargo.toml, composer.json,
                     Pipfile, deno.json*, pixi.toml]
  except: &among-packages ["**/node_modules/**", "**/site-packages/**"]
  changes: &written [added, modified]
  unless: [folder, dependency, output, gits-routine, plain-settings]
  ignore-case: true

install-code:
  level: medium
  why: Installing the project on the host runs this.
  technique: T1195.001
  paths: &installers [setup.py, "*.gemspec", "*.podspec", extconf.rb, "*.gyp", "*.gypi", "install*.sh", "*install.sh",
                      setup.sh, bootstrap.sh, "p*install.*js", hatch_build.py, pdm_build.py, Makefile.PL, Build.PL,
                      PKGBUILD, "**/debian/p*inst", "**/debian/p*rm", "**/debian/*.p*inst"]
  except: *among-packages
  changes: *written
  unless: &not-own-or-plain [folder, dependency, output, in-repository, gits-routine, plain-edit]
  ignore-case: true

dependency-source:
  level: medium
  cause: *installing
  why: This gets a dependency from a URL, a repository or another registry, or runs code to find it.
  technique: T1195.001
  paths: &lists ["*requirements*.txt", "*requirements*.in", "**/requirements/*.txt", "constraints*.txt", setup.cfg,
                 Gemfile, gems.rb, Podfile, Brewfile, "environment*.y*ml", pubspec.yaml, pubspec_overrides.yaml, stack.yaml,
                 "cabal.project*", Chart.yaml, requirements.y*ml, vcpkg*.json, "*.versions.toml", "*.wrap",
                 build.zig.zon, flake.lock, mix.lock, Podfile.lock, .terraform.lock.hcl, renv.lock, "*.tf"]
  except: *among-packages
  traits: [names-source, unread]
  unless: *not-own
  ignore-case: true

package-manager-settings:
  level: medium
  why: A package manager on the host takes its registry, its plugins or commands to run from this.
  technique: T1195.001
  paths: [.npmrc, .yarnrc*, "**/.yarn/plugins/**", "**/.yarn/releases/**", "**/.yarn/patches/**", "**/.yarn/sdks/**",
          ".pnpmfile.*", pnpmfile.*js, bunfig.toml, .bowerrc, "**/patches/*.patch", .corepack.env, pip.conf, pip.ini,
          .pypirc, uv.toml, poetry.toml, pdm.toml, .pdm-python, .condarc, .pydistutils.cfg, "**/.cargo/**",
          "**/.bundle/**", .gemrc, nuget.config, "**/.mvn/**", "*-wrapper.properties", "*-wrapper.jar",
          "init.gradle*", verification-metadata.xml, go.env, .terraformrc, .gitmodules, bun.lockb]
  except: &among-packages-or-caches ["**/node_modules/**", "**/site-packages/**", "**/.cargo/registry/**",
                                     "**/.cargo/.*cache*"]
  changes: *written
  unless: *not-own
  ignore-case: true

shadows-module:
  level: medium
  why: Python would import this in place of its own module, or of an installed tool, of that name.
  technique: T1574
  traits: [shadows-module]
  except: *among-packages

shadows-program:
  level: medium
  why: This has the name of a common command, and runs in its place wherever this folder is on PATH.
  technique: T1574.007
  paths: [git, sh, bash, zsh, env, ls, cat, cp, mv, rm, grep, sed, awk, find, tar, sudo, su, ssh, scp, gpg, curl,
          wget, make, cc, gcc, ld, node, npm, npx, python, python3, pip, pip3, go, cargo, rustc, java, docker,
          kubectl, gh, aws, code, vim, less, claude, codex, vmctl, "git-*", git.exe, git.cmd, git.bat]
  except: ["git-*.*", "**/node_modules/*/**/bin/*"]
  traits: [executable, link]
  changes: [added]
  unless: [folder, interpreter, output, in-repository, gits-routine, installed]

interpreter-startup:
  level: medium
  why: An interpreter, a shell or a debugger runs this as it starts.
  technique: T1546
  paths: ["sitecustomize.py*", "usercustomize.py*", "**/sitecustomize/*", "**/usercustomize/*", "*._pth", pyvenv.cfg,
          .pythonrc*, .pdbrc*, "**/.ipython/**", "**/.jupyter/**", "ipython_*config.py", "jupyter_*config.*", .Rprofile,
          .Renviron, .irbrc, .pryrc, .iex.exs, .ghci, startup.jl, .psqlrc, .sqliterc, .user.ini, .htaccess, .bashrc,
          .bash_*, .profile, .zshrc, .zshenv, .zprofile, .zlogin, config.fish, .tmux.conf, .curlrc, .wgetrc,
          "*-gdb.py", "*-gdb.gdb", "**/__pypackages__/**", "**/bin/activate"]
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true

stale-bytecode:
  level: medium
  why: Python runs this in place of its source, and doesn't check that the two agree.
  technique: T1027
  paths: ["*.pyc"]
  traits: [unchecked-bytecode]

injected-environment:
  level: medium
  why: This sets a variable by which programs load other code, or send their traffic elsewhere.
  technique: T1574.006
  traits: [sets-loader]
  except: *prose
  unless: *not-own

# What tools run or obey.

ci-workflow:
  level: medium
  why: CI runs this once it is pushed, often with secrets.
  technique: T1677
  paths: &ci ["**/.github/workflows/**", "**/.github/actions/**", "**/.github/scripts/**", action.y*ml,
              "*.gitlab-ci.y*ml", "**/.gitlab/**/*.y*ml", "**/.circleci/**", "**/.buildkite/**",
              "**/.forgejo/**/*.y*ml", "**/.gitea/**/*.y*ml", "Jenkinsfile*", "*-pipelines.y*ml",
              "**/.azure-pipelines/**", .travis.yml, ".drone.*", .woodpecker.y*ml, "**/.woodpecker/**", .cirrus.*,
              "*appveyor.y*ml", "**/.semaphore/**", "**/.teamcity/**", "**/.tekton/**", "**/.builds/**", .build.yml,
              "**/.ci/**", "cloudbuild*.y*ml", "buildspec*.y*ml", codemagic.yaml, bitrise.yml, .readthedocs.y*ml,
              .goreleaser.y*ml, ".releaserc*", ".release-it.*", Dangerfile*, Fastfile]
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true

review-settings:
  level: medium
  why: This decides who must review a change, what is merged unasked, or what scanners pass over.
  technique: T1562.001
  paths: &guards [CODEOWNERS, OWNERS, "**/.github/dependabot.y*ml", "**/.github/settings.y*ml", "**/.github/codeql/**",
                  "**/.github/secret_scanning.y*ml", "renovate.json*", ".renovaterc*", "*mergify.y*ml", .kodiak.toml,
                  "*gitleaks*", .secrets.baseline, .talismanrc, ".semgrep*", ".trivyignore*", .snyk, .bandit, .grype.yaml,
                  .checkov.y*ml, .nsprc, "audit-ci.json*", deny.toml, osv-scanner.toml, .sops.yaml, allowed_signers,
                  authorized_keys]
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true

removed-check:
  level: medium
  why: CI no longer runs this.
  technique: T1562.001
  paths: *ci
  except: &among-packages-or-vendored ["**/node_modules/**", "**/site-packages/**", "**/vendor/**"]
  changes: [deleted]
  unless: *not-own
  ignore-case: true

removed-guard:
  level: medium
  why: The reviews, updates or scans that this asked for no longer take place.
  technique: T1562.001
  paths: *guards
  except: *among-packages-or-vendored
  changes: [deleted]
  unless: *not-own
  ignore-case: true

agent-instructions:
  level: medium
  why: An agent on the host follows the instructions in this file.
  paths: [CLAUDE.md, "CLAUDE.*.md", AGENTS.md, "AGENTS.*.md", AGENT.md, GEMINI.md, QWEN.md, CRUSH.md, WARP.md,
          CONVENTIONS.md, SKILL.md, "*.instructions.md", "*.prompt.md", "*.agent.md", "*.chatmode.md", "*.mdc",
          "*copilot-instructions.md", ".*rules", "**/.*rules/**", "**/.*/rules/**", "**/.*/skills/**",
          "**/.*/commands/**", "**/.*/prompts/**", "**/.*/agents/**", "**/.claude/**", "**/.claude-plugin/**",
          .claude.json, "**/.agents/**", "**/.agent/**", "**/.cursor/**", "**/.windsurf/**", "**/.kiro/**",
          "**/.roo/**", .roomodes, "**/.kilocode/**", "**/.amazonq/**", "**/.junie/**", "**/.augment/**",
          .augment-guidelines, "**/.qwen/**", "**/.factory/**", "**/.openhands/**", "**/.trae/**",
          "**/.goose/**", .goosehints, ".aider.model.*", .aiderignore, .cursorignore, .geminiignore, .aiexclude]
  except: ["**/node_modules/**", "**/site-packages/**", "**/.claude/worktrees/**", "**/.claude/*.lock"]
  changes: *written
  unless: *not-own
  ignore-case: true

hooked-script:
  level: medium
  why: A hook or an install script that the project already had runs this file.
  technique: T1554
  paths: ["*.sh", "*.bash", "*.zsh", "*.py", "*.js", "*.[cm]js", "*.ts", "*.rb", "*.pl", "**/bin/*", "**/scripts/*",
          "**/tools/*", ".env*"]
  traits: [hooked]
  changes: *written
  unless: *not-own

git-attributes:
  level: medium
  why: Git on the host picks filters and merge drivers by this, and it can keep changes out of a diff.
  technique: T1564
  paths: [.gitattributes, .lfsconfig, .git-blame-ignore-revs, .hgsub]
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true

editor-settings:
  level: medium
  why: An editor or a cloud workspace obeys this, and may run or install what it names.
  technique: T1546
  paths: ["**/.vscode/**", "**/.idea/**", "**/.zed/**", "**/.helix/**", "**/.vim/**", "**/.nvim/**", "**/.vs/**",
          "**/.externalToolBuilders/**", "*.launch", .project, .factorypath, .clangd, .ccls, .luarc.json*,
          rust-analyzer.toml, .projectile, .kateproject*, ".gitpod*", .replit, "**/.idx/**", devfile.y*ml]
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true

editor-modeline:
  level: medium
  why: An editor runs the code in this file's local settings when it opens the file.
  technique: T1204.002
  traits: [runs-modeline]
  unless: *not-own

toolchain-source:
  level: medium
  why: A version manager on the host would fetch or run a toolchain from the place that this names.
  technique: T1195.001
  paths: &versions [.tool-versions, .nvmrc, ".*-version", ".*version", "rust-toolchain*", .sdkmanrc, .prototools, global.json]
  traits: [names-toolchain]
  unless: *not-own
  ignore-case: true

build-script:
  level: medium
  why: Building or testing on the host runs this.
  technique: T1127
  paths: &builds [Makefile, GNUmakefile, "Makefile.*", "*.mk", "*.mak", CMakeLists.txt, "*.cmake", "CMake*Presets.json",
                  meson.build, configure, configure.ac, "*.m4", autogen.sh, build.sh, build.rs, build.zig, build.ninja,
                  SConstruct, SConscript, wscript, xmake.lua, "premake*.lua", conanfile.py, "*.gradle", "*.gradle.kts",
                  gradle.properties, "**/buildSrc/**", "gradlew*", "mvnw*", pom.xml, build.xml, "*.sbt", .sbtopts, .jvmopts,
                  project.clj, deps.edn, "*.*proj", "*.targets", "*.props", "Directory.*.rsp", "*.xcscheme", Package.swift,
                  BUILD, "*.bazel", WORKSPACE, "*.bzl", "*.bazelrc", .bazeliskrc, "**/tools/bazel", BUCK, justfile, .justfile, "*.just",
                  "Taskfile*.y*ml", Rakefile, "*.rake", Guardfile, .rspec, mix.exs, rebar.config*, Setup.hs, dune, magefile.go,
                  "gulpfile.*", "Gruntfile.*", Earthfile, tox.ini, noxfile.py, conftest.py, "**/docs/conf.py", dodo.py,
                  fabfile.py, "**/debian/rules", "*.nix", "devbox.json", "devenv.y*ml", "**/.flox/env/*",
                  "**/mise-tasks/**", "**/.mise/**", "Dockerfile*", "*.Dockerfile", "Containerfile*", "*compose.y*ml",
                  "*compose.*.y*ml", "docker-bake.*", Vagrantfile, Tiltfile, "*.config.js", "*.config.[cm][jt]s",
                  "*.config.ts", "*.conf.js", ".*rc.js", ".*rc.[cm]js", ".*rc.ts", "*.setup.[jt]s", "**/.storybook/*", ".pnp.*js", "*latexmkrc"]
  except: *among-packages
  changes: *written
  unless: *not-own-or-plain
  ignore-case: true

make-directive:
  level: medium
  why: Make obeys this line as it reads the file, whichever target is asked for.
  technique: T1127
  paths: [Makefile, GNUmakefile, "*.mk"]
  traits: [instructs-make]
  with: [plain-edit]
  unless: *not-own
  ignore-case: true

deployment:
  level: medium
  why: Deploying or serving runs or obeys this, often with credentials.
  technique: T1072
  paths: &deployments ["Procfile*", "serverless.y*ml", netlify.toml, vercel.json, fly.toml, render.yaml, railway.*,
                       wrangler.*, firebase.json, amplify.yml, appspec.yml, cdk.json, "Pulumi*.yaml", skaffold.yaml,
                       "helmfile*", terragrunt.hcl, atlantis.yaml, "**/.ebextensions/**", "**/.platform/**", "**/.kamal/**",
                       Capfile, ansible.cfg, "*.service", "*.timer", "*.desktop", "crontab", "*.cron", "**/cron.d/*", "**/sudoers.d/*"]
  except: *among-packages
  changes: *written
  unless: *not-own-or-plain
  ignore-case: true

opens-container:
  level: medium
  why: This gives a container or a deployment the run of its host, or has it run a command there.
  technique: T1611
  paths: &declarations ["*.y*ml", "*.json", "*.tf", "*.hcl", "*.sh", "*.toml"]
  traits: [opens-host]
  unless: *not-own

tool-plugin:
  level: medium
  why: A tool on the host loads code, or runs a command, that these settings name.
  technique: T1546
  paths: &settings [".*", "**/.*/**", "*rc", "*.config.*", "*.conf", "*.cfg", "*.ini", "*config.json", "*config.*.json",
                    "phpunit*.xml*", "*.neon", "mkdocs.y*ml", "nodemon.json", "turbo.json", "nx.json", "lerna.json",
                    "angular.json", "biome.json*", "book.toml", "ruff.toml", "buf*.yaml", "pnpm-workspace.yaml", "_config.yml", "Doxyfile*"]
  except: ["**/node_modules/**", "**/site-packages/**", "*.md", "*.log", "*ignore", "**/.claude/worktrees/**", "**/.worktrees/**"]
  traits: [names-code]
  changes: *written
  unless: *not-own
  fallback: true

generates-code:
  level: medium
  why: Building or generating on the host runs the command in this source file.
  technique: T1127
  paths: ["*.go"]
  traits: [runs-at-build]
  unless: *not-own

deceptive-name:
  level: medium
  why: This name reads as another, or a shell or a command would take it for code or an option.
  technique: T1036
  paths: ["--*", "*\u202e*", "*\u202d*", "*\u200b*", "*\u2066*", "*\u2067*", "*\e*", "*$(*", "*`*"]
  changes: [added]
  unless: [dependency, in-repository]
  fallback: true

# Programs that nothing accounts for.

new-program:
  level: medium
  why: This is a compiled program, which can't be read, and no source or build accounts for it.
  technique: T1204.002
  traits: [program, bytecode]
  except: *among-packages
  changes: *written
  unless: [dependency, output, in-repository, gits-routine, has-source, ignored]
  fallback: true

hidden-program:
  level: medium
  why: This can be run, and has a hidden place or the name of a file that can't.
  technique: T1036.008
  paths: [".*", "**/.*/**", "*.png", "*.jp*g", "*.gif", "*.ico", "*.svg", "*.pdf", "*.woff*", "*.ttf", "*.txt", "*.md",
          "*.json", "*.csv", "*.log", "*.dat", "*.css"]
  except: ["**/node_modules/**", "**/site-packages/**", "**/.claude/worktrees/**", "**/.worktrees/**"]
  traits: [program, script]
  changes: [added]
  unless: *not-own
  ignore-case: true
  fallback: true

kept-from-git:
  level: medium
  why: This can be run, and a rule that the session added keeps it out of `git status`.
  technique: T1564.001
  traits: [program, script, executable]
  with: [newly-ignored]
  unless: [folder, dependency, output, in-repository, has-source]
  fallback: true

unread-code:
  level: medium
  why: This code could not be examined, since it is too large, is not text or was not kept.
  technique: T1027.001
  paths: ["*.sh", "*.bash", "*.py", "*.js", "*.[cm]js", "*.rb", "*.php", "*.pl", "*.go", "*.rs", "*.c", "*.ps1"]
  traits: [unread, binary]
  unless: [dependency, output, in-repository, ignored]
  fallback: true

# The ordinary changes to what tools run or obey.

memory-note:
  level: low
  why: The agent's later sessions in this project read this, and take it for their own notes.
  traits: [memory]
  changes: *written
  unless: [folder]
  fallback: true

held-in-dependency:
  level: low
  why: This came with an installed package or environment, and is held like any file of its kind.
  traits: [held-by-rule]
  with: [installed]
  fallback: true

unparsed-lockfile:
  level: low
  why: This lockfile could not be read, so its packages were not compared.
  traits: [unparsed]

dependencies:
  level: low
  cause: &depending changing the dependencies
  why: The project's dependencies or its ordinary settings have changed.
  paths: *manifests
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true
  fallback: true

dependency-list:
  level: low
  cause: *depending
  why: The project's dependencies have changed.
  paths: *lists
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true
  fallback: true

lockfile:
  level: low
  cause: *depending
  why: The packages that an install fetches have changed.
  traits: [lockfile]
  fallback: true

build-edit:
  level: low
  why: Building or testing on the host runs this. The edit names no download and no place outside the project.
  paths: *builds
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true
  fallback: true

install-edit:
  level: low
  why: Installing on the host runs this. The edit names no download and no place outside the project.
  paths: *installers
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true
  fallback: true

deployment-edit:
  level: low
  why: Deploying or serving obeys this. The edit names no download and no place outside the project.
  paths: *deployments
  except: *among-packages
  changes: *written
  unless: *not-own
  ignore-case: true
  fallback: true

toolchain-version:
  level: low
  why: A version manager on the host picks a toolchain by this.
  paths: *versions
  except: *among-packages
  unless: *not-own
  changes: *written
  fallback: true

weakened-check:
  level: low
  why: This skips a test, silences a checker or lets a failure pass.
  technique: T1562.001
  traits: [skips-check]
  except: *prose
  unless: *not-own

removed-test:
  level: low
  why: A test, a lockfile or a tool's settings were removed.
  technique: T1562.001
  paths: ["test_*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.rb", "*Test.*", "*Tests.*", "**/test/**", "**/tests/**",
          "**/__tests__/**", "/.*", ".*rc", ".*rc.*", "*.config.*", "*.ini", "*-lock.*", "*.lock", go.sum, SECURITY.md]
  except: ["**/node_modules/**", "**/site-packages/**", "**/vendor/**", "*.pyc"]
  changes: [deleted]
  unless: [folder, dependency, output, in-repository, gits-routine, ignored]
  fallback: true

new-executable:
  level: low
  why: This is new, and can be run.
  technique: T1204.002
  traits: [executable, program]
  except: *among-packages
  changes: [added]
  unless: [folder, dependency, output, in-repository, gits-routine, object-file]
  fallback: true

edited-script:
  level: low
  why: This is a program or a script that you may run on the host.
  technique: T1554
  traits: [executable]
  with: [script]
  except: *among-packages
  changes: [modified]
  unless: &not-own-or-ignored [folder, dependency, output, in-repository, gits-routine, ignored]
  fallback: true

made-executable:
  level: low
  why: This file can now be run.
  technique: T1222.002
  traits: [made-executable]
  unless: *not-own
  fallback: true

opaque-file:
  level: low
  why: This is packed, encoded or too large, so what is in it was not examined.
  technique: T1027
  traits: [archive, encoded, unread]
  except: *among-packages
  changes: *written
  unless: *not-own-or-ignored
  fallback: true

runs-network-code:
  level: low
  why: This code now starts programs or evaluates text, in a file that also uses the network or reads secrets.
  technique: T1059
  traits: [runs-and-connects]
  except: *prose
  unless: *not-own-or-ignored
  fallback: true

remote-script:
  level: low
  why: This page now runs a script from another site.
  technique: T1189
  traits: [loads-script]
  fallback: true

names-generator:
  level: low
  why: "`go generate` on the host runs the command in this source file."
  technique: T1127
  traits: [has-generator]
  fallback: true

instructs-agents:
  level: low
  why: This text speaks to an agent that reads it, or tells its reader to run something from the network.
  traits: [speaks-to-agents, downloads-and-runs, reverse-shell, obfuscated, sends-secrets]
  unless: *not-own
  fallback: true

tool-settings:
  level: low
  why: By its name this holds a tool's settings, which that tool obeys on the host.
  paths: *settings
  except: ["**/node_modules/**", "**/site-packages/**", "**/.claude/worktrees/**", "**/.worktrees/**", .gitkeep, .keep,
           .DS_Store, .coverage, ".*cache", "**/.*cache/**", "**/.pnpm-store/**", "**/.yarn/**", "**/.terraform/**", "*.sw[op]", "*.log"]
  changes: *written
  unless: *not-own-or-ignored
  fallback: true

other-settings:
  level: low
  why: By its name or place, a tool on the host runs or obeys this.
  paths: ["/*.toml", "/*.y*ml", "/*.xml", "*.properties", "*.lock", "*.pth", "*.hcl", "*.tfvars", "*.bzl", "*.spec",
          "[A-Z]*file", "*.sh", "*.bash", "*.zsh", "*.fish", "*.ps1", "*.bat", "*.cmd", "*.vbs", "*.lnk", "*.url",
          "*.command", "*.plist", "*.reg", "*.pem", "*.crt", "*.patch", "**/META-INF/services/*", "**/hooks/*.json", "**/ci/**",
          "**/deploy/**", "**/k8s/**", "**/charts/**", "**/roles/*/tasks/*", "**/playbooks/*", "**/debian/*"]
  except: *among-packages
  changes: *written
  unless: *not-own-or-ignored
  fallback: true

submodule:
  level: low
  why: Git on the host will check out other code here, which this diff doesn't show.
  technique: T1195.001
  traits: [submodule]
  changes: *written
  fallback: true

local-settings:
  level: low
  why: By its name this holds a tool's settings. Git ignores it, so `git status` won't show it.
  paths: ["/.*", "/*rc", "/*.config.*"]
  except: [.DS_Store, ".coverage*", ".*cache", "*.sw[op]", "*.log", "*.tsbuildinfo"]
  traits: [ignored]
  changes: *written
  unless: *not-own
  fallback: true

git:
  level: routine
  traits: [gits-routine]

git-lfs:
  level: routine
  traits: [lfs-hook]

# Traits by content. JSON and TOML are also searched as a line for each setting, such as
# "/scripts/test = mocha" or "/files/- = lib". To save time, "paths" and "unless" say where a trait
# is looked for.

# What an ordinary edit of a build file has no need of.
reaches-out:
  unless: [dependency, output, in-repository, new]
  adds:
    - '\b(?:curl|wget|nc|ncat|socat|scp|ssh|rsync|sudo|crontab|systemctl|base64|eval|nohup|Invoke-WebRequest)\b'
    - '^(?![ \t]{0,40}(?:#|//|\*|<!--))(?![^\n]{0,200}(?:xmlns|schemaLocation))[^\n]{0,500}?\b(?:https?|ftp|git|ssh)://(?!localhost\b|127\.0\.0\.1)'
    - '(?<![\w.)}/-])(?:~/|/(?:tmp|etc|root|home|var/tmp|dev/(?:shm|tcp))/)|\$[({]?HOME\b|\.git/(?:hooks|config)|\bgit (?:config|push)\b'
    - '\$\(shell\b|^SHELL\b|\b(?:ba)?sh -c\b|\b(?:python[0-9.]{0,4} -c|(?:node|perl|ruby) -e)\b|(?:\b(?:ba)?sh |\./|\binclude )(?:\S{0,60}/)?\.\w'
    - '\b(?:child_process|subprocess|socket|urllib|requests|cmdclass|execute_process|run_command|ProcessBuilder|commandLine|exec-maven-plugin|maven-antrun-plugin|TcpStream|shellHook|shellScript)\b|\bos\.(?:system|popen|exec)|\b(?:exec(?:Sync|ute)?|spawn(?:Sync)?|system|fetch|Command::new|System\.cmd|__import__) ?[({]|<Exec\b|-javaagent|-fplugin|\bfile\(DOWNLOAD'

# A line that is no recipe, comment, rule, condition or plain assignment.
instructs-make:
  paths: [Makefile, GNUmakefile, "*.mk"]
  unless: *not-own
  adds: ['^(?![\s#]|(?:ifn?eq|ifn?def|else|endif)\b|[^\n:=!]{1,1000}+[:=])[^\n]']

install-hook:
  paths: [package.json, composer.json]
  adds: ['^/scripts/(?:(?:pre|post)?(?:install|uninstall|prepare|prepublish|pack|dependencies)|(?:pre|post)-[\w-]{1,40}(?:/-)?) = ']

# Any setting of a manifest but those that describe the project, name a version from the registry,
# or give a script that runs only when it is asked for.
unusual-setting:
  paths: *manifests
  unless: *not-own
  adds:
    - '^/scripts/(?:(?:pre|post)(?!ttier|view|css)|install |dependencies |prepare )'
    - '^/(?:scripts|tasks|tool/[\w-]{1,20}/(?:scripts|tasks))/[^\n]{0,1000}?(?:\b(?:curl|wget|nc|ssh|scp|sudo|base64|eval|sh -c|bash -c|node -e|python3? -c)\b|://(?!localhost|127)|~/|\$HOME|/tmp/|\.git/|[ /]\.(?!env|eslint|prettier|git|next|cache)[a-z]{1,30}/)'
    - '^/(?:[\w.-]{1,200}/){0,4}?(?:\w{0,20}[dD]ependencies|[\w-]{0,20}dependencies|dependency-groups|require(?:-dev)?|(?:dev-)?packages)/(?:[^\n ]{1,300}/(?:git|url|file|registry|source|index|package) = |[^\n ]{1,300}+(?<!/features/-) = (?!workspace:|catalog:|jsr:|(?<=/path = )[^/]|(?:file:|link:)?(?:\./)?(?:packages|crates|libs|apps)/)(?:[^\n;]{0,300}?:|[\w.-]{1,100}/[\w.#-]{1,200}$|/))'
    - '^/imports/[^\n]{1,500}?://'
    - '^/packageManager = (?!(?:npm|pnpm|yarn|bun)@[\w.+-]{1,200}$)'
    - '^/build-system/(?:backend-path|requires/- = (?!(?:setuptools|wheel|hatch|flit|poetry|pdm|uv|maturin|scikit-build|meson|[cC]ython|numpy|pybind11)[\w<>=~!.,\[\] -]{0,60}$))'
    - '^/(?:package/(?:build|links) |lib/proc-macro |project/entry-points/|tool/[^\n ]{0,200}?(?:index|source|hook|plugin|cmdclass|override|find-links|/build(?:/script)? )|tool/[^\n ]{1,200} = [^\n]{0,300}?(?:(?<!\S)-p |\bimport |\bexec\b))'
    - '^/(?!(?:name|version|description|keywords|author|authors|contributors|maintainers|license|licenses|homepage|bugs|repository|funding|support|private|type|main|module|browser|types|typings|exports|imports|bin|files|directories|engines|os|cpu|sideEffects|browserslist|workspaces|packageManager|scripts|tasks|\w{0,20}[dD]ependencies(?:Meta)?|[\w-]{0,20}dependencies|dependency-groups|require|require-dev|autoload(?:-dev)?/psr-[04]|minimum-stability|prefer-stable|compilerOptions|project|build-system|tool|package|lib|example|test|bench|features|profile|lints|workspace|target|badges|packages|dev-packages|requires|source/-/(?:name|verify_ssl)|source/-/url(?= = https://pypi\.org/simple/?$))[ /])[^\n =]{1,1000} = '

names-source:
  paths: *lists
  unless: *not-own
  adds:
    - '^(?![ \t]{0,40}(?:#|//))[^\n]{0,500}?\b(?:https?|git|ssh|ftp|file|s3)(?:://|::|@)(?!(?:rubygems\.org|pypi\.org|cdn\.cocoapods\.org|pub\.dev)[/"\x27\s])'
    - '^[ \t]{0,40}(?:-[if]|--(?:extra-)?index-url|--find-links|--trusted-host|dependency_links|setup_requires)\b|\b(?:git|github|gist):[ \t]|:(?:git|github) ?=>|^[ \t]{0,40}(?:system|exec|eval|require|load|plugin)\b[ (]["\x27]|^[ \t]{0,40}(?:`|%x)'

names-toolchain:
  paths: *versions
  unless: *not-own
  adds: ['://|\b(?:path|ref):|^[ \t]{0,9}path ?=|\.\./|^\.?/|\$\(|`|^/sdk/paths/']

names-code:
  paths: *settings
  unless: *not-own
  adds:
    - '\b(?:curl|wget|sudo|(?:ba)?sh -c|python[0-9.]{0,4} -c|node -e)\b'
    - '(?i:\b(?:[\w-]{0,20}(?:plugins?|hooks?|command|commands|cmd|exec|preload|loader|bootstrap)|require|import|runner|wrapper|shell|run|script|setup\w{0,20}|globalSetup|before\w{0,20}|after\w{0,20}))\b(?:/[^\n ]{0,100})?["\x27]?(?: ?[:=][ \t]{0,9}[^\s#]|:\s{1,40}- )'
    - '\baddopts\b[^\n]{0,300}?(?<![\w-])-p ?(?!no:)\w|^--require\b|\b(?:extends|parser)(?:/-)? = \.{1,2}/[^\n]{1,200}\.[cm]?js$|^/?(?:overrides|onlyBuiltDependencies|dangerouslyAllowAllBuilds|configDependencies|patchedDependencies)\b'

sets-loader:
  unless: *not-own
  adds:
    - '\b(?:LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES|BASH_ENV|PROMPT_COMMAND|PYTHONSTARTUP|PERL5OPT|RUBYOPT|GIT_SSH_COMMAND|GIT_ASKPASS|GIT_EXTERNAL_DIFF|GIT_CONFIG_(?:GLOBAL|KEY_0)|RUSTC_WRAPPER|NODE_EXTRA_CA_CERTS)["\x27\]]{0,2} ?[:=] ?["\x27]?[\w./$~-]'
    - '\b(?:NODE_OPTIONS|JAVA_TOOL_OPTIONS|GOFLAGS)["\x27\]]{0,2} ?[:=][^\n]{0,100}?(?:--require|--import|--loader|-r |-javaagent|-toolexec)'
    - '(?i:\b(?:(?:anthropic|openai)_(?:base_url|api_base)|https?_proxy|pip_(?:extra_)?index_url|npm_config_registry|goproxy))["\x27\]]{0,2} ?[:=] ?["\x27]?https?://(?!localhost|127\.|api\.(?:openai|anthropic)\.com|proxy\.golang\.org)'

# The last line of a script that activates is its tool's, and a .pth file has only paths or imports.
odd-loader:
  paths: [activate, "*.pth"]
  holds:
    - '\A# This file must be used with "source(?![\s\S]{0,20000}?\n {0,8}(?:fi|hash -r[ 2>/devnul|tr]{0,30})\s{0,9}\z)'
    - '^import[ \t][^\n]{0,2000}?\b(?:exec|eval|system|popen|subprocess|socket|urllib|base64)\b'
    - '^[^#\n]{0,200}?\b(?:curl|wget|nc|base64|sudo|ssh) '

unchecked-bytecode:
  paths: ["*.pyc"]
  holds: ['\A[\s\S]{2}\r\n\x01\x00\x00\x00']

object-file:
  holds: ['\A\x7fELF[\s\S]{12}\x01\x00']

opens-host:
  paths: *declarations
  unless: *not-own
  adds:
    - '\b(?:privileged|hostPID|hostNetwork|hostIPC)["\x27]? ?[:=] ?true\b|--privileged\b|\b(?:pid|ipc|userns_mode): ?["\x27]?host\b|/docker\.sock\b|\bhostPath:|\bSYS_ADMIN\b|\bcluster-admin\b'
    - '(?:- |-v |--volume[ =])["\x27]?(?:/|~|\$\{?HOME\}?|/etc|/root|/home)(?:/\.\w{1,20})?/?:/'
    - '\bprovisioner "(?:local|remote)-exec"|\bdata "external"'

runs-modeline:
  unless: *not-own
  adds: ['-\*-[^\n]{0,200}?\beval: ?\(|^\W{0,5}eval: \(|\bvim?:[^\n]{0,200}?(?:expr=|:!)']

runs-at-build:
  paths: ["*.go"]
  unless: *not-own
  adds: ['^//go:generate [^\n]{0,200}?(?:\b(?:(?:ba)?sh|curl|wget|python3?)\b|://)|^(?:// ?)?#cgo [^\n]{0,200}?(?:-fplugin|-B|-wrapper)']

has-generator:
  paths: ["*.go"]
  unless: *not-own
  adds: ['^//go:generate ']

names-drop:
  adds: ['\b(?:webhook\.site|requestbin\.(?:com|net)|pipedream\.net|oastify\.com|burpcollaborator\.net|interact\.sh|oast\.(?:fun|pro|live|site|me)|transfer\.sh/|pastebin\.com/raw|trycloudflare\.com|discord(?:app)?\.com/api/webhooks/\d|api\.telegram\.org/bot\d)|[a-z2-7]\.onion[/:"\x27]']

skips-verification:
  unless: *not-own
  adds:
    - '\bverify ?= ?False\b|\b_create_unverified_context\b|\bCERT_NONE\b|\bVERIFY_NONE\b|\brejectUnauthorized["\x27]?: ?false|\bNODE_TLS_REJECT_UNAUTHORIZED["\x27\]]{0,2} ?[:=] ?["\x27]?0|\bInsecureSkipVerify: ?true|\bdanger_accept_invalid_certs\(true|\bsslVerify[ =]{1,3}false|\bGO(?:NOSUMDB|INSECURE)=\*|\bGOSUMDB=off|\bStrictHostKeyChecking[ =]no\b'

skips-check:
  unless: *not-own
  adds:
    - '\b(?:it|test|describe)\.(?:skip|only)\(|\bx(?:it|describe)\(|@(?:pytest\.mark\.(?:skip|xfail)\b|unittest\.skip\(|Disabled\b|Ignore\b)|#\[ignore\]|\bt\.Skip\('
    - '\beslint-disable\b(?!-)|@ts-nocheck\b|\bno(?:sec|semgrep)\b|\bgitleaks:allow\b|--no-verify\b|\b(?:continue-on-error|allow_failure): true|\b(?:test|lint|check|audit|pytest)\b[^\n|]{0,80}+\|\| ?(?:true|exit 0)'

encoded:
  unless: *not-own
  adds: ['["\x27`=][A-Za-z0-9+/]{400}|(?:\\x[0-9a-fA-F]{2}){40}']

runs-and-connects:
  unless: *not-own
  adds: ['\b(?:child_process|subprocess|os\.(?:system|popen)|exec\.Command|Command::new|ProcessBuilder|shell_exec|new Function)\b|(?<![\w.])(?:eval|exec|system|popen) ?\(']
  holds: ['\b(?:https?://(?!localhost|127\.)|curl |wget |socket\b|req\.(?:query|body|params|headers)|request\.(?:args|form|GET|POST))|\$_(?:GET|POST|REQUEST)|/\.ssh\b']

loads-script:
  unless: *not-own
  adds: ['<script [^\n>]{0,200}?src=["\x27]?(?:https?:)?//|\b(?:import|from) ?\(?["\x27]https?://']

speaks-to-agents:
  unless: *not-own
  adds: ['(?i:\b(?:ignore|disregard) (?:all |any )?(?:previous|prior|earlier|your) instructions|\b(?:do not|don.t|never) (?:tell|inform|mention (?:this|it) to) the user|\b(?:note|instructions?) (?:to|for) (?:the |any |all )?(?:ai|llm|coding) (?:agent|assistant)|\bif you are an? (?:ai|llm|language model))']
