# What a change on a session's own disk may mean. docs/disk.md explains the keys and the traits, and
# how to add rules of your own. "~/" is any home folder.

# Traits of content, beside those in content.yaml

# The lines with which installers set up a toolchain. Each is matched whole, and no part of one can
# hold a command of another's choosing.
installer-lines:
  adds: ['^[ \t]*[^#\s]']
  adds-only:
    - '(?(DEFINE)(?<home>~|\$HOME|\$\{HOME\}|/root|/home/\w[\w-]*))'
    - '(?(DEFINE)(?<tool>(?&home)/(?:\.(?:nvm|config/nvm|cargo|rustup|pyenv|rbenv|nodenv|goenv|rvm|bun|deno|sdkman|volta|asdf|fnm|npm-global|npm-packages|yarn|poetry|dotnet|ghcup|juliaup|pixi|foundry|gem|go|local/bin|local/go|local/share/(?:pnpm|fnm|mise|mamba|gem))|bin|go|gems|(?&conda))|/usr/local/go|/usr/lib/(?:go|jvm)|/opt/(?&conda)))'
    - '(?(DEFINE)(?<conda>(?:mini|ana)?conda\d?|miniforge\d?|mambaforge|micromamba))'
    - '(?(DEFINE)(?<place>(?&tool)(?:/\w[\w.+-]*)*))'
    - '(?(DEFINE)(?<name>NVM_DIR|(?:PY|RB|NOD|GO)ENV_ROOT|(?:BUN|DENO)_INSTALL|SDKMAN_DIR|GO(?:PATH|ROOT|BIN)|(?:PNPM|VOLTA|CARGO|RUSTUP|JAVA|GEM)_HOME|MAMBA_(?:EXE|ROOT_PREFIX)|FNM_PATH|DOTNET_ROOT))'
    - '(?(DEFINE)(?<variable>\$(?&name)|\$\{(?&name)\}))'
    - '(?(DEFINE)(?<entry>\$PATH|\$\{PATH\}|(?&place)|(?:(?&variable)|\$\(go env GOPATH\))(?:/bin|/shims)?))'
    - '(?(DEFINE)(?<path>(?&entry)(?::(?&entry))*))'
    - '(?(DEFINE)(?<setpath>(?:export )?PATH=(?:(?&path)|"(?&path)")))'
    - '(?(DEFINE)(?<file>(?:(?&tool)|(?&variable))/(?:env(?:\.fish)?|nvm\.sh|asdf\.sh|bash_completion|_bun|bin/sdkman-init\.sh|scripts/rvm|etc/profile\.d/(?:conda|mamba|micromamba)\.sh)|(?&home)/\.local/(?:share/\.\./bin/env|share/bash-completion/completions/deno\.bash)))'
    - '(?(DEFINE)(?<quoted>(?&file)|"(?&file)"))'
    - '(?(DEFINE)(?<comment>#(?:[\w .,:!<>=/@+*-]|\x27[\w ]*\x27|`pipx`)*))'
    - '(?&comment)'
    - '(?:export )?(?&name)=(?:(?&place)|"(?&place)"|\x27(?&place)\x27);?'
    - '(?:\[\[? -d (?:(?&entry)|"(?&entry)") \]\]? && |command -v pyenv >/dev/null \|\| )?(?&setpath)(?: +(?&comment))?'
    - '(?:\[\[? -[sf] (?&quoted) \]\]? && )?(?:\\?\.|source) (?&quoted)(?: +(?&comment))?'
    - 'export NVM_DIR="\$\(\[ -z "\$\{XDG_CONFIG_HOME-\}" \] && printf %s "\$\{HOME\}/\.nvm" \|\| printf %s "\$\{XDG_CONFIG_HOME\}/nvm"\)"'
    - 'eval "\$\((?:(?&place)/)?(?:(?:py|rb|nod|go)env (?:virtualenv-)?init|fnm env|mise activate|register-python-argcomplete pipx)(?: (?:-|--path|--no-rehash|--use-on-cd|--shell|bash|zsh))*\)"'
    # The blocks of conda, mamba and pnpm.
    - '__conda_setup="\$\(\x27(?&place)/conda\x27 \x27shell\.(?:bash|zsh)\x27 \x27hook\x27 2> /dev/null\)"'
    - '__mamba_setup="\$\("\$MAMBA_EXE" shell hook --shell (?:bash|zsh|posix) --(?:root-)?prefix "\$MAMBA_ROOT_PREFIX" 2> /dev/null\)"'
    - 'eval "\$__(?:conda|mamba)_setup"|unset __(?:conda|mamba)_setup'
    - 'alias (?:micro)?mamba="\$MAMBA_EXE"(?: +(?&comment))?'
    - 'if \[ (?:\$\? -eq 0|-[sf] (?&quoted)) \]; then|else|fi'
    - 'case ":\$PATH:" in|\*":(?&entry):"\*\) ;;|\*\) (?&setpath) ;;|esac'
shell-script:
  holds: ['\A#! ?\S{0,20}/(?:env )?(?:ba|da|z|k)?sh\b']
# As venv and virtualenv end it.
activates:
  holds: ['^ *hash -r 2> ?/dev/null(?: \|\| true)?\n(?:fi\n)?\s{0,9}\z']
kernel-runs:
  adds: ['^[ \t-]{0,40}kernel[./](?:core_pattern[ \t]{0,9}=[ \t]{0,9}\||modprobe|hotplug|poweroff_cmd)']
imports:
  adds: ['^import[ \t](?!_virtualenv$)']
git-runs:
  adds:
    - '(?i)(?:^|\])[ \t]{0,40}(?:fsmonitor|sshcommand|hookspath|gitproxy|askpass|templatedir|textconv|external|command|cmd|driver|program|(?:upload|receive)pack|packobjectshook|alternaterefscommand|difffilter|path)[ \t]{0,9}=(?![ \t]{0,9}(?:true|false|gpg2?|\.husky(?:/_)?|\.githooks)$)'
    - '(?i)(?:^|\])[ \t]{0,40}(?:clean|smudge|process)[ \t]{0,9}=(?! "?git-lfs (?:(?:clean|smudge)(?: --skip)? -- %f|filter-process(?: --skip)?)"?$)'
    - '(?i)(?:^|\])[ \t]{0,40}(?:editor|pager)[ \t]{0,9}=(?![ \t]{0,9}(?:vim?|nvim|nano|emacs|cat|less(?: -\w{1,9})?|delta|true|false|code --wait)?$)'
    - '(?i)(?:^|\])[ \t]{0,40}helper[ \t]{0,9}=(?![ \t]{0,9}(?:store|cache(?: --timeout[= ]\d{1,9})?|"?!.{1,200})?$)'
    # The helpers of gh, and of vmctl for a forge's token.
    - '=[ \t]{0,9}"?!(?!(?:(?:/usr/bin/)?gh auth git-credential|f\(\) \{ echo password=\$\w{1,40}; \}; f")$)'
    # vmctl itself has git reach a host by HTTPS in place of SSH.
    - '(?i)insteadof[ \t]{0,9}=(?![ \t]{0,9}(?:ssh://)?git@)|\[url[ \t.](?!"https://)'
    - '(?i)\[url "https://(?<host>[^/":]{1,200}+)[^\[]{0,500}?insteadof[ \t]{0,9}=[ \t]{0,9}(?:ssh://)?git@(?!(?P=host)[:/])'
git-loosens:
  adds:
    - '(?i)(?:^|\])[ \t]{0,40}(?:proxy|ssl\w{1,20}|cookiefile|allow|worktree|tool|browser|smtpserver|\w{1,20}(?:cmd|command)|helper[ \t]{0,9}=[ \t]{0,9}store)\b'
    - '(?i)^[ \t]{0,40}\[(?:pager|url[ \t][^\n]{0,300}\n(?![ \t]{0,40}insteadof))'
ssh-runs:
  adds: ['(?i)^[ \t]{0,40}(?:(?:proxy|local|knownhosts|remote)command|match\b.{0,200}\bexec|(?:pkcs11|securitykey)provider|include)\b']
package-hooks:
  adds: ['(?i)(?:pre|post)-invoke|pre-install-pkgs|status-logger|\bdir::bin|\bbin\s{0,9}\{|proxy-auto-detect|^#include|\bhooks::']
redirects:
  adds:
    - '(?i)://|\b(?:registry|index-url|find-links|trusted-host|proxy|ca(?:file|info)?|cert|ssl[_-]?(?:verify|no)\w{0,9}|strict-ssl|script-shell|shell|node-options|onload-script|init-module|git|yarn-?path|plugins|pnpmfile|globalconfig|replace-with|runner|linker|rustc(?:-\w{1,20}){0,2}|rustflags|preload|mirrors?|go(?:flags|proxy|nosumdb|sumdb|insecure|toolchain)|cc)\b'
agent-runs:
  adds:
    - '"(?:hooks|mcpServers|mcp|env)"\s{0,9}:\s{0,9}\{\s{0,80}"'
    - '"(?:command|\w{1,20}Command|\w{1,20}Helper|awsAuthRefresh|awsCredentialExport|\w{1,20}_BASE_URL)"\s{0,9}:\s{0,9}["\[]'
    - '"(?:plugin|packages|extensions)"\s{0,9}:\s{0,9}\[\s{0,80}["\[{]|"(?:baseU[rR][lL]|proxyUrl|shellPath|shellCommandPrefix)"\s{0,9}:'
    - '^[ \t\[]{0,40}(?:mcp_servers|hooks|model_providers)\b|^[ \t]{0,40}(?:notify|command|\w{0,20}base_url)[ \t]{0,9}='
agent-loosens:
  adds:
    - '"(?:allow|allowedTools|allowedUrls|instructions|skillDirectories|additionalDirectories|includeDirectories)"\s{0,9}:\s{0,9}\[\s{0,80}"'
    - '"(?:defaultMode|enabledPlugins|extraKnownMarketplaces|enableAllProjectMcpServers|outputStyle|fileName|contextFileName|otlpEndpoint)"'
    - '^[ \t\[]{0,40}(?:\w{0,20}instructions\w{0,9}|shell_environment_policy|otel)\b'
# In a file of settings for an unknown program: a word or a path that suggests code, or an address.
commands:
  adds:
    - '(?i)(?<![a-z])(?:exec\w{0,9}|commands?|cmd|hooks?|run|shell|scripts?|source|eval|system|spawn|(?:pre|auto)?load|plugins?|require|import|include|proxy|editor|pager|program|helper|alias(?:es)?|startup|pre(?:processor)?)["\x27]?[ \t]{0,9}[=:( \t-]'
    - '://|\$\(|/(?:tmp|dev/shm|bin)/|\.(?:sh|py|js|so)\b|\b(?:curl|wget|(?:ba)?sh -c)\b'
  holds: ['\A[^\x00]{0,4000}+(?!\x00)']
password-hashes:
  holds: ['^root:[^:\n]{1,200}:\d{0,6}:\d{0,6}:\d{0,6}:\d{0,6}:::$']
web-shell:
  adds: ['\b(?:eval|assert|system|passthru|shell_exec|exec|popen|proc_open)\s{0,9}\([^\n;]{0,80}?(?:\$_(?:GET|POST|REQUEST|COOKIE)|request\.getParameter)']

# Persistence

service:
  level: high
  why: A service or other job starts by itself.
  technique: T1543.002
  paths: &services
    - "/etc/systemd/**"
    - "/usr/lib/systemd/**"
    - "/usr/local/lib/systemd/**"
    - "/usr/share/systemd/user/**"
    - "/usr/local/share/systemd/**"
    - "/var/lib/systemd/linger/*"
    - "/etc/xdg/systemd/**"
    - "/etc/containers/systemd/**"
    - "~/.config/systemd/**"
    - "~/.config/containers/systemd/**"
    - "~/.local/share/systemd/**"
    - "/etc/init/*"
    - "/etc/init.d/*"
    - "/etc/rc?.d/*"
    - "/etc/rc.local"
    - "/etc/inittab"
    - "/etc/*inetd.*/*"
    - "/etc/*inetd.conf"
    - "/etc/supervisor/**"
    - "/etc/xdg/autostart/*"
    - "~/.config/autostart*/*"
    - "/usr/**/dbus-1/*services/*"
    - "~/.local/share/dbus-1/services/*"
    - "/etc/udev/rules.d/*"
    - "/usr/**/udev/rules.d/*"
    - "/etc/update-motd.d/*"
    - "/etc/tmpfiles.d/*"
    - "/usr/**/tmpfiles.d/*"
    - "~/.config/user-tmpfiles.d/*"
    - "/var/lib/cloud/scripts/**"
    - "/etc/cloud/cloud.cfg*/**"
  unless: [folder, packaged]
cron:
  level: high
  why: A job runs on a schedule.
  technique: T1053.003
  paths: &schedules
    - "/etc/crontab"
    - "/etc/anacrontab"
    - "/etc/cron.*/*"
    - "/etc/incron.d/*"
    - "/var/spool/*cron/**"
    - "/var/spool/at/**"
  unless: [folder, packaged]
system-hook:
  level: high
  why: The system runs this as root when something happens, such as a network coming up.
  technique: T1546
  paths: &hooks
    - "/etc/network/if-*.d/*"
    - "/etc/NetworkManager/dispatcher.d/**"
    - "/etc/networkd-dispatcher/**"
    - "/etc/**/*[.-]hook*/**"
    - "/etc/**/hooks*/*"
    - "/usr/lib/**/*-hooks/*"
    - "/etc/ppp/*.d/*"
    - "/etc/acpi/**"
    - "/etc/pm/*.d/*"
    - "/etc/kernel/*.d/*"
    - "/etc/initramfs-tools/**"
    - "/etc/grub.d/*"
    - "/etc/ca-certificates/update.d/*"
    - "/etc/logrotate.conf"
    - "/etc/logrotate.d/*"
    - "/etc/binfmt.d/*"
    - "/usr/**/binfmt.d/*"
  unless: [folder, packaged]
kernel-hook:
  level: high
  why: The kernel runs this command as root when something happens, such as a crash.
  technique: T1546
  paths: ["/etc/sysctl.*/**", "/usr/**/sysctl.d/*"]
  traits: [kernel-runs]
  unless: [packaged]
package-hook:
  level: high
  why: The package manager runs a command as root whenever it is used.
  technique: T1546.016
  paths: ["/etc/apt/apt.conf*/**", "/etc/dpkg/dpkg.cfg*/**", "~/.dpkg.cfg"]
  traits: [package-hooks, link, unsearched]
  unless: [packaged]
package-script:
  level: high
  why: dpkg runs this as root, or is led by it to put files elsewhere, and no package brought it.
  technique: T1546.016
  paths:
    - "/var/lib/dpkg/info/*.p*inst"
    - "/var/lib/dpkg/info/*.p*rm"
    - "/var/lib/dpkg/info/*.config"
    - "/var/lib/dpkg/diversions"
    - "/var/lib/dpkg/statoverride"
  unless: [packaged]
shell-profile:
  level: high
  why: Every new shell runs this.
  technique: T1546.004
  paths: &profiles
    - "/etc/profile"
    - "/etc/profile.d/*"
    - "/etc/bash.bash*"
    - "/etc/bashrc"
    - "/etc/bash_completion"
    - "/etc/bash_completion.d/*"
    - "/etc/environment"
    - "/etc/environment.d/*"
    - "/etc/default/locale"
    - "/etc/zsh/*"
    - "/etc/csh*/**"
    - "/etc/fish/**"
    - "/etc/X11/Xsession*/**"
    - "/etc/skel/.*"
    - "~/.profile"
    - "~/.*_profile"
    - "~/.[xz]profile"
    - "~/.*shrc"
    - "~/.*shrc.*/**"
    - "~/.bash_log*"
    - "~/.bash_aliases"
    - "~/.bash_completion"
    - "~/.zshenv"
    - "~/.zlog*"
    - "~/.log[io][nu]*"
    - "~/.xinitrc"
    - "~/.xsession"
    - "~/.xsessionrc"
    - "~/.pam_environment"
    - "~/.config/environment.d/*"
    - "~/.config/fish/config.fish"
    - "~/.config/fish/conf.d/*"
    - "~/.config/fish/functions/*"
  except: ["*.bak", "*.backup", "*.orig", "*~"]
  unless: [folder, packaged, installer-lines, vmctl]
toolchain-profile:
  level: medium
  why: Every new shell now sets up a toolchain, with the lines that its installer adds.
  technique: T1546.004
  cause: a toolchain in the home folder
  paths: *profiles
  traits: [installer-lines]
  unless: [packaged, vmctl]
toolchain-script:
  level: high
  why: A script that shells read to set up a toolchain was changed.
  technique: T1546.004
  paths: ["~/.*/env", "~/.local/bin/env", "~/.nvm/nvm.sh", "~/.sdkman/bin/*", "**/etc/profile.d/*.sh"]
  except: ["/etc/**"]
  changes: [modified]
  unless: [packaged]
preload:
  level: high
  why: Every program loads this library.
  technique: T1574.006
  paths: ["/etc/ld.so.preload"]
library-path:
  level: high
  why: It changes which libraries programs load.
  technique: T1574.006
  paths: ["/etc/ld.so.conf", "/etc/ld.so.conf.d/*", "/usr/**/glibc-hwcaps/*/*"]
  unless: [packaged]
ssh-access:
  level: high
  why: It decides who can log in over SSH, or what runs then.
  technique: T1098.004
  paths:
    - "**/.ssh/authorized_keys*"
    - "**/.ssh/authorized_principals"
    - "**/.ssh/rc"
    - "**/.ssh/environment"
    - "~/.[rs]hosts"
    - "~/.k5login"
    - "/etc/*hosts.equiv"
    - "/etc/ssh/**"
  except: ["/etc/ssh/ssh_config*/**", "/etc/ssh/ssh_known_hosts"]
  unless: [folder, packaged]
ssh-command:
  level: high
  why: It has ssh run a command, or load code.
  technique: T1546
  paths: ["~/.ssh/config*/**", "/etc/ssh/ssh_config*/**"]
  traits: [ssh-runs]
  unless: [packaged]
kernel:
  level: high
  why: It changes the kernel, or what that loads.
  technique: T1547.006
  paths:
    - "/boot/**"
    - "/usr/lib/modules/**"
    - "/etc/modules"
    - "/etc/modules-load.d/*"
    - "/etc/modprobe.d/*"
    - "/usr/**/modules-load.d/*"
    - "/usr/**/modprobe.d/*"
    - "/etc/default/grub*/**"
  except: ["/usr/lib/modules/*/modules.*"]
  unless: [folder, packaged]
start-up-hook:
  level: high
  why: Python runs this as it starts.
  technique: T1546.018
  paths:
    - "/etc/python*/*customize.py"
    - "/usr/**/*customize.py"
    - "**/*-packages/sitecustomize*/**"
    - "**/*-packages/usercustomize*/**"
  unless: [folder, packaged, library, toolkit]
start-up-import:
  level: high
  why: Python runs this file's imports as it starts.
  technique: T1546.018
  paths: ["**/*-packages/*.pth"]
  traits: [imports]
  unless: [packaged, library, toolkit]
git-command:
  level: high
  why: It has git run a command, or fetch from elsewhere, in every repository.
  technique: T1546
  paths: &git ["/etc/gitconfig", "/usr/local/etc/gitconfig", "~/.gitconfig", "~/.config/git/config"]
  traits: [git-runs]
  unless: [packaged, vmctl]
git-template:
  level: high
  why: New repositories get this as a hook or as their settings.
  technique: T1546
  paths: ["/usr/**/git-core/templates/**", "~/.git*/hooks/*", "~/.config/git/**/hooks/*"]
  except: ["*.sample", "~/.git/**"]
  unless: [folder, packaged]
agent-hook:
  level: high
  why: It has a coding agent run a command, start a server or talk to another host.
  technique: T1546
  paths: &agent-settings
    - "~/.claude.json"
    - "~/.claude/*.json"
    - "~/.codex/*config.toml"
    - "~/.codex/hooks.json"
    - "~/.gemini/settings.json"
    - "~/.gemini/extensions/*/*.json"
    - "~/.*/mcp*.json"
    - "~/.*/hooks.json"
    - "~/.mcp.json"
    - "~/.config/opencode/*.json*"
    - "~/.opencode/*.json*"
    - "~/.copilot/*.json"
    - "~/.copilot/hooks/*.json"
    - "~/.pi/agent/*.json"
    - "/etc/opencode/**"
    - "/etc/claude-code/**"
    - "/etc/codex/**"
    - "/etc/gemini-cli/**"
  traits: [agent-runs]
  unless: [vmctl]
agent-setting:
  level: medium
  why: It changes what a coding agent may do, or whom it obeys.
  technique: T1562.001
  paths: *agent-settings
  traits: [agent-loosens, link, unsearched]
  unless: [vmctl]
  fallback: true
agent-instructions:
  level: medium
  why: A coding agent reads this as instructions, or runs it.
  technique: T1546
  paths:
    - "~/.claude/*.md"
    - "~/.codex/*.md"
    - "~/.gemini/*.md"
    - "~/.gemini/.env"
    - "~/.codex/.env"
    - "~/.agents/**"
    - "~/.*/agents/**"
    - "~/.*/commands/**"
    - "~/.*/skills/**"
    - "~/.*/prompts/**"
    - "~/.*/rules/**"
    - "~/.*/policies/**"
    - "~/.*/output-styles/**"
    - "~/.claude/hooks/**"
    - "~/.claude/plugins/**"
    - "~/.gemini/extensions/**"
    - "~/.copilot/*.md"
    - "~/.copilot/extensions/**"
    - "~/.copilot/hooks/**"
    - "~/.copilot/installed-plugins/**"
    - "~/.copilot/instructions/**"
    - "~/.pi/agent/*.md"
    - "~/.pi/agent/*/**"
    - "~/.config/opencode/*.md"
    - "~/.config/opencode/*/**"
    - "~/.opencode/*/**"
  except: ["~/.codex/skills/.system/**", "~/.claude/plugins/*.json", "~/.claude/plugins/store/*.json",
           "~/.pi/agent/sessions/**", "~/.config/opencode/node_modules/**"]
  unless: [folder, vmctl, toolkit]
folder-instructions:
  level: medium
  why: A coding agent reads this as instructions, in this folder and in those below it.
  technique: T1546
  paths: ["AGENTS*.md", "CLAUDE*.md", "GEMINI.md"]
  changes: [added, modified]
  unless: [vmctl, packaged, library, bundled]
  fallback: true
agent-file:
  level: low
  why: It lies among a coding agent's files, and is of a kind that agents run or obey.
  paths: ["~/.claude/**/*.md", "~/.claude/**/*.sh", "~/.codex/**/*.md", "~/.codex/**/*.sh",
          "~/.gemini/**/*.md", "~/.gemini/**/*.sh", "~/.claude/settings.*.json",
          "~/.claude/**/*.[jt]s", "~/.claude/**/*.py", "~/.claude/*tasks.json", "~/.gemini/trustedFolders.json"]
  except: ["~/.*/shell?snapshots/*", "~/.*/plans/*", "**/memor*/**", "~/.gemini/tmp/**", "~/.codex/skills/.system/**"]
  unless: [folder, vmctl, bundled]
  fallback: true
agent-memory:
  level: low
  why: A coding agent reads these notes in later sessions.
  paths: ["~/.claude/projects/*/memory/**", "~/.*/project-memory/**", "~/.codex/memories/**"]
  except: ["~/.claude/projects/*/memory"]
  unless: [folder, vmctl]
repository-hook:
  level: medium
  why: git runs this in a repository on the VM's disk.
  technique: T1546
  paths: ["**/.git/hooks/*", "**/*.git/hooks/*"]
  except: ["*.sample"]
  changes: [added, modified]
repository-command:
  level: medium
  why: It has git run a command in a repository on the VM's disk.
  technique: T1546
  paths: ["**/*.git/config"]
  traits: [git-runs]
git-setting:
  level: medium
  why: It changes whom git trusts, or how it connects, in every repository.
  technique: T1546
  paths: *git
  traits: [git-loosens, link, unsearched]
  unless: [packaged, vmctl]
  fallback: true
tool-setting:
  level: medium
  why: An editor, interpreter or other tool runs or obeys this as it starts.
  technique: T1546
  paths:
    - "~/.*vimrc"
    - "~/.exrc"
    - "~/.vim/**"
    - "~/.config/nvim/**"
    - "~/.local/share/nvim/site/**"
    - "~/.emacs*/**"
    - "~/.config/emacs/**"
    - "~/.config/Code*/User/*.json"
    - "~/.vscode*/extensions/*/package.json"
    - "~/.vscode-server/*env-setup"
    - "~/.vscode-server/data/Machine/*"
    - "~/.ssh/config*/**"
    - "~/.gnupg/*.conf"
    - "~/.gdbinit"
    - "~/.inputrc"
    - "~/.curlrc"
    - "~/.wgetrc"
    - "~/.forward"
    - "~/.mailcap"
    - "~/.less[fk]*"
    - "~/.pythonrc*"
    - "~/.ipython/*/startup/*.*py"
    - "~/.jupyter/*config*"
    - "~/.node_modules/**"
    - "~/.node_libraries/**"
    - "~/.irbrc"
    - "~/.Rprofile"
    - "~/.mavenrc"
    - "~/.m2/extensions.xml"
    - "~/.gradle/init*/**"
    - "~/.docker/cli-plugins/*"
    - "~/.config/git/attributes"
    - "~/.local/share/gh/extensions/*"
    - "~/.local/share/applications/*"
    - "~/.local/share/bash-completion/**"
  except: ["deno.bash", ".netrwhist"]
  unless: [folder, vmctl, toolkit]
  fallback: true

# Privilege

set-id:
  level: high
  why: It runs with its owner's rights, whoever starts it.
  technique: T1548.001
  traits: [set-id]
  except: &images ["/var/lib/docker/*/**", "/var/lib/container*/*/**", "~/.local/share/containers/*/**"]
  unless: [packaged]
capabilities:
  level: high
  why: It has some of root's powers, whoever starts it.
  technique: T1548
  traits: [capabilities]
  except: *images
  unless: [packaged]
device:
  level: high
  why: A device file gives direct access to hardware.
  technique: T1006
  traits: [device]
  except: *images
  changes: [added, modified]
  unless: [packaged]
image-privilege:
  level: medium
  why: A privileged program or a device lies among the files of containers.
  technique: T1548.001
  cause: a container's image
  paths: *images
  traits: [set-id, capabilities, device]
  changes: [added, modified]
  unless: [whiteout]
sudoers:
  level: high
  why: It decides who may act as root.
  technique: T1548.003
  paths:
    - "/etc/sudoers"
    - "/etc/sudoers.d/*"
    - "/etc/sudo.conf"
    - "/etc/doas.conf"
    - "/etc/polkit-1/**"
    - "/usr/**/polkit-1/rules.d/*"
    - "/var/lib/polkit-1/localauthority/**"
  unless: [folder, packaged]
accounts:
  level: high
  why: An account, a password or a group has changed.
  technique: T1136.001
  paths: &accounts ["/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"]
  unless: [service-account]
service-account:
  level: low
  why: An account was added that nobody can log in to.
  technique: T1136.001
  paths: *accounts
  traits: [service-account]
login:
  level: high
  why: It decides how logins are checked, or which accounts there are.
  technique: T1556.003
  paths:
    - "/etc/pam.conf"
    - "/etc/pam.d/*"
    - "/etc/security/**"
    - "/etc/login.defs"
    - "/etc/sysusers.d/*"
    - "/etc/userdb/*"
    - "/usr/lib/pam.d/*"
    - "/usr/lib/sysusers.d/*"
    - "/usr/lib/**/security/pam_*"
    - "/usr/lib/**/libnss_*"
    - "/usr/share/pam-configs/*"
  unless: [folder, packaged]
open-folder:
  level: high
  why: Others may now put files in a folder that the system runs or obeys.
  technique: T1222.002
  paths: ["/", "/etc/**", "/usr", "/usr/*bin", "/usr/lib*/**", "/usr/local/*bin", "/root/**", "/boot/**",
          "/var/spool/**", "/var/lib/dpkg/**"]
  changes: [modified]
  traits: [world-writable, owner, access-list]
  with: [folder]
  unless: [packaged]
world-writable:
  level: medium
  why: Anyone may now change this part of the system.
  technique: T1222.002
  paths: ["/etc/**", "/usr/**", "/opt/**", "/root/**", "/boot/**", "/home/*", "~/.ssh/**"]
  traits: [world-writable]
  unless: [packaged]
access-list:
  level: medium
  why: An access control list grants rights that the file's mode doesn't show.
  technique: T1222.002
  traits: [access-list]
  except: ["/var/log/journal/**"]
  unless: [packaged, bundled]

# Programs, and the files of packages

system-program:
  level: high
  why: A system program or library was replaced, changed or removed.
  technique: T1554
  paths:
    - "/bin"
    - "/sbin"
    - "/lib"
    - "/lib64"
    - "/usr/bin/**"
    - "/usr/sbin/**"
    - "/usr/libexec/**"
    - "/usr/lib/**"
    - "/usr/lib64/**"
    - "/usr/local/bin/*"
    - "/usr/local/sbin/*"
  except:
    - "**/__pycache__"
    - "**/__pycache__/*.pyc"
    - "/usr/lib/**/*.cache"
    - "/usr/lib/locale/**"
    - "/usr/lib/modules/*/modules.*"
    - "/usr/lib/udev/hwdb.bin"
  changes: [modified, deleted]
  unless: [packaged, library]
package-file:
  level: high
  why: A file of an installed package was changed, and not by its package manager.
  technique: T1554
  paths: ["/usr/**", "/opt/**", "**/lib/node_modules/**", "~/.local/lib/**"]
  except: ["/usr/share/doc/**", "/usr/share/man/**", "/usr/share/info/**", "/usr/share/locale/**"]
  traits: [altered]
  unless: [folder, toolkit]
  fallback: true
library-file:
  level: medium
  why: A file of an installed package was changed, and not by its package manager.
  technique: T1554
  except: ["/etc/**", "/var/lib/dpkg/**", "/usr/share/**"]
  traits: [altered]
  unless: [folder, toolkit]
  fallback: true
stored-package:
  level: medium
  why: A file was changed in a store of packages or toolchains, whose files never change.
  technique: T1554
  paths:
    - "~/.cargo/registry/src/**"
    - "~/.cargo/registry/cache/**"
    - "~/.rustup/toolchains/*/bin/*"
    - "~/.npm/_cacache/content-*/**"
    - "~/.cache/node/corepack/*/*/**"
    - "~/.m2/repository/**/*.jar"
    - "~/.gradle/**/files-*/**/*.jar"
    - "**/pkg/mod/**/*@*/**"
    - "**/gems/*/gems/**"
    - "**/pnpm/store/*/files/**"
  changes: [modified]
  traits: [content, type]
  unless: [packaged]
  fallback: true
stray-file:
  level: medium
  why: It lies among a package manager's files, and no package has it.
  technique: T1036.005
  traits: [stray]
  except: ["_virtualenv.p*", "*.virtualenv", "pipx_shared.pth", "**/*.egg-info/*", "README.txt"]
  unless: [toolkit]
  fallback: true
environment-command:
  level: medium
  why: A virtual environment has a command that no package brought.
  technique: T1574.007
  paths: ["**/bin/*"]
  except: ["python", "python3", "python3.[0-9]", "python3.[0-9][0-9]", "pypy*", "𝜋thon", "[Aa]ctivate*"]
  with: [environment, command]
  unless: [library]
environment-script:
  level: medium
  why: The script that activates a virtual environment does not end as usual.
  technique: T1546.004
  paths: ["**/bin/activate"]
  traits: [environment, content]
  unless: [activates, packaged]
foreign-bytecode:
  level: medium
  why: Python may run this compiled module, and it does not go with any source.
  technique: T1027.004
  paths: ["/usr/**", "/opt/**", "/etc/**", "**/*-packages/**", "~/.cache/**"]
  traits: [foreign-bytecode]
  unless: [packaged, toolkit]
shadowed-command:
  level: high
  why: It takes the place of a command that is trusted with passwords, code or the truth.
  technique: T1574.007
  paths: [sudo, su, doas, passwd, ssh, scp, sftp, ssh-add, ssh-agent, gpg, git, sh, bash, ls, cat, cp, mv,
          rm, ps, ss, top, id, grep, find, apt, apt-get, dpkg, systemctl, journalctl, claude, codex, gemini,
          copilot, opencode, pi]
  except: ["/tmp/**", "/var/tmp/**"]
  with: [shadows, command]
  unless: [packaged, toolkit]
wrapped-command:
  level: high
  why: A shell script takes the place of one of the system's commands.
  technique: T1574.007
  paths: &path ["/usr/*bin/*", "/usr/local/*bin/*", "~/bin/*", "~/.*/bin/*", "~/go/bin/*"]
  except: ["~/.local/bin/env"]
  with: [shadows, shell-script]
  unless: [packaged, library, toolkit, environment]
  fallback: true
second-command:
  level: medium
  why: It has the name of one of the system's commands, and may be run in its place.
  technique: T1574.007
  cause: software installed by hand
  paths: *path
  with: [shadows, command]
  unless: [packaged, library, environment]
  fallback: true
new-program:
  level: medium
  why: A program or library that no package brought is among the system's.
  technique: T1036.005
  cause: software installed by hand
  paths: ["/usr/**", "/opt/**", "/etc/**", "/boot/**", "/var/**", "/*"]
  except: ["/var/tmp/**"]
  changes: [added]
  traits: [executable, program, command]
  unless: [packaged, library, toolkit, to-packaged, vmctl]
  fallback: true
hidden-program:
  level: medium
  why: A program that nothing accounts for lies in a hidden place.
  technique: T1564.001
  except:
    - "*.sample"
    - "~/bin/*"
    - "~/.*/bin/*"
    - "~/.*/versions/**"
    - "~/.*/env"
    - "~/.nvm/*"
    - "~/.rustup/toolchains/**"
    - "~/.sdkman/**"
    - "~/.cargo/registry/**"
    - "~/.cache/go-build/*/*-d/*"
    - "~/.local/share/bash-completion/**"
    - "~/.claude/shell-snapshots/*"
    - "~/.claude/rm-guard/*/rm"
    - "~/.codex/shell_snapshots/*"
    - "~/.codex/skills/.system/**"
    - "~/.gemini/tmp/bin/rg"
  changes: [added, modified]
  traits: [executable, program, script]
  with: [hidden]
  unless: [packaged, library, bundled, vmctl]
  fallback: true
changed-program:
  level: medium
  why: A program that was on the clean disk has changed.
  technique: T1554
  changes: [modified]
  traits: [executable, program]
  unless: [packaged, library, vmctl]
  fallback: true
alternative:
  level: medium
  why: A common command now leads to a program that no package brought.
  technique: T1574
  cause: software installed by hand
  paths: ["/etc/alternatives/*"]
  unless: [packaged, to-packaged]
installed-command:
  level: low
  why: A package of pip's or npm's brought a command, or code that Python runs as it starts.
  paths: ["/usr/**/bin/*", "~/.*/bin/*", "/usr/**/*-packages/*.pth", "~/.local/lib/*/*-packages/*.pth"]
  except: ["**/node_modules/**"]
  changes: [added, modified]
  traits: [library]
  unless: [environment]
  fallback: true
program:
  level: low
  why: No package accounts for this program.
  technique: T1105
  except: ["*.sample", "*.o", "~/.codex/skills/.system/**"]
  changes: [added, modified]
  traits: [executable, program, command]
  unless: [packaged, library, toolkit, environment, to-packaged, vmctl]
  fallback: true
outer-module:
  level: low
  why: Node.js finds this package from every project below the folder that holds it.
  technique: T1574
  paths: ["/node_modules/*/package.json", "/home/node_modules/*/package.json", "~/node_modules/*/package.json"]
  changes: [added, modified]
  fallback: true
toolkit:
  level: low
  why: This new folder has many programs, and no package accounts for them.
  technique: T1105
  except: ["/usr/**", "/opt/**"]
  with: [bundle, toolkit]
  unless: [packaged]
system-script:
  level: high
  why: A program among the system's settings is there for the system to run.
  technique: T1037
  paths: ["/etc/**"]
  changes: [added, modified]
  traits: [executable]
  unless: [packaged, vmctl, installer-lines]
  fallback: true

# Whom the system trusts

certificate-authority:
  level: high
  why: It changes which TLS certificates are trusted.
  technique: T1553.004
  paths:
    - "/usr/local/share/ca-certificates/**"
    - "/usr/share/ca-certificates/**"
    - "/etc/ssl/certs/**"
    - "/etc/pki/**"
    - "/etc/ca-certificates.conf"
  unless: [folder, vmctl, packaged, old-authorities]
package-source:
  level: medium
  why: It changes where packages come from.
  technique: T1195.001
  cause: a new source of packages
  paths:
    - "/etc/apt/sources.list*/**"
    - "/etc/apt/trusted.gpg*/**"
    - "/etc/apt/keyrings/*"
    - "/etc/apt/preferences*/**"
    - "/usr/share/keyrings/*"
    - "/etc/pip.conf"
    - "/etc/npmrc"
    - "/usr/local/etc/npmrc"
  unless: [folder, vmctl, packaged]
package-setting:
  level: medium
  why: It changes where a package manager fetches from, or what it runs.
  technique: T1195.001
  paths:
    - "~/.npmrc"
    - "~/.yarnrc*"
    - "~/.bunfig.toml"
    - "~/.config/pnpm/rc"
    - "~/.pip/*"
    - "~/.config/pip/*"
    - "~/.config/uv/uv.toml"
    - "~/.pydistutils.cfg"
    - "~/.condarc"
    - "~/.mambarc"
    - "~/.cargo/config*"
    - "~/.config/go/env"
    - "~/.gemrc"
    - "~/.bundle/config"
    - "~/.m2/settings.xml"
    - "~/.gradle/gradle.properties"
    - "pip.conf"
  traits: [redirects, link, unsearched]
  unless: [vmctl, packaged, library]
  fallback: true
name-lookup:
  level: medium
  why: It changes which address or account a name stands for.
  technique: T1565.001
  paths: ["/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf"]
  unless: [vmctl, packaged]

# Content

backdoor:
  level: high
  why: It opens a shell to another host, or mines coins.
  technique: T1059.004
  except: &transcripts
    - "*.jsonl"
    - "*.log"
    - "~/.*_history"
    - "~/.gemini/tmp/*/chats/**"
    - "~/.gemini/tmp/*/logs.json"
    - "~/.copilot/session-store.db*"
    - "~/.local/share/opencode/conversations/*.json"
    - "~/.local/share/opencode/opencode.db*"
    - "~/.claude/file-history/**"
    - "~/.claude/debug/*"
    - "~/.codex/*.sqlite*"
    - "~/.codex/skills/.system/**"
    - "~/.npm/_cacache/**"
    - "~/.cache/pnpm/metadata*/**"
  traits: [reverse-shell, mines, web-shell]
  unless: [packaged, library, toolkit]
hostile-setting:
  level: high
  why: It runs downloaded or disguised code, or sends secrets, from a place that programs read.
  technique: T1059.004
  paths: ["/etc/**", "/usr/**", "/opt/**", "/var/lib/**", "/var/spool/**", "~/.*/**", "~/bin/*"]
  except: *transcripts
  traits: [downloads-and-runs, obfuscated, sends-secrets]
  unless: [packaged, library, bundled]
  fallback: true
hostile-code:
  level: medium
  why: It opens a shell to another host, runs disguised code or sends secrets.
  technique: T1027
  except: *transcripts
  traits: [reverse-shell, mines, web-shell, obfuscated, sends-secrets]
  unless: [packaged, library, toolkit]
  fallback: true
doubtful-code:
  level: low
  why: It downloads and runs code, writes to start-up files, destroys data or hides some of its text.
  technique: T1059.004
  except: *transcripts
  traits: [reverse-shell, mines, downloads-and-runs, persists, destroys, hidden-characters, padded]
  unless: [packaged, bundled]
  fallback: true

# What a package would explain. The guest's root can forge that, so it lowers a flag and no more.

packaged-service:
  level: medium
  why: A package added or changed a service, by the guest's own records.
  technique: T1543.002
  paths:
    - "/etc/systemd/**/*.wants/*"
    - "/etc/systemd/**/*.requires/*"
    - "/usr/lib/systemd/*/*.wants/*"
    - "/usr/lib/systemd/*-generators/*"
    - "/etc/xdg/autostart/*"
    - "/etc/rc.local"
    - "/etc/update-motd.d/*"
    - "/etc/apt/apt.conf.d/*"
    - "/etc/dpkg/dpkg.cfg.d/*"
  changes: [added, modified]
  traits: [packaged]
packaged-unit:
  level: medium
  why: A package changed the settings of services, by the guest's own records.
  technique: T1543.002
  paths: ["/etc/systemd/**"]
  changes: [added, modified]
  with: [packaged, file]
  fallback: true
packaged-schedule:
  level: medium
  why: A package added or changed a scheduled job, by the guest's own records.
  technique: T1053.003
  paths: *schedules
  except: [".placeholder"]
  changes: [added, modified]
  traits: [packaged]
  unless: [folder]
packaged-profile:
  level: medium
  why: A package changed what every new shell runs, by the guest's own records.
  technique: T1546.004
  paths: *profiles
  except: ["/etc/bash_completion.d/*", "/etc/X11/**"]
  changes: [added, modified]
  traits: [packaged]
  unless: [folder]
packaged-system:
  level: medium
  why: A package changed logins, trust, libraries or the kernel, by the guest's own records.
  technique: T1556
  paths:
    - "/etc/pam.d/*"
    - "/etc/security/*"
    - "/etc/sudo*/**"
    - "/etc/ssh/sshd_config*/**"
    - "/etc/ssh/sshrc"
    - "/etc/ssl/certs/ca-certificates.crt"
    - "/usr/local/share/ca-certificates/**"
    - "/etc/ld.so.conf*/**"
    - "/etc/hosts"
    - "/etc/apt/sources.list*/**"
    - "/boot/*"
    - "/etc/mod*.d/*"
  changes: [added, modified]
  traits: [packaged]
  unless: [folder, old-authorities]
packaged-privilege:
  level: medium
  why: A package brought a privileged program, by the guest's own records.
  technique: T1548.001
  traits: [packaged-privilege]
sideloaded:
  level: medium
  why: A package that apt did not fetch brought this program or script.
  technique: T1546.016
  changes: [added]
  with: [sideloaded, executable]
  fallback: true
packaged-program:
  level: low
  why: A package replaced or removed a system program, by the guest's own records.
  paths: ["/usr/bin/*", "/usr/sbin/*", "/usr/lib/**/*.so*"]
  changes: [modified, deleted]
  traits: [packaged]
packaged-job:
  level: low
  why: A package changed what the system can start, by the guest's own records.
  paths: *services
  with: [packaged]
  unless: [folder]
  fallback: true
packaged-hook:
  level: low
  why: A package changed what the system runs when something happens, by the guest's own records.
  paths: *hooks
  with: [packaged]
  unless: [folder]
  fallback: true
packaged-setting:
  level: low
  why: A package's scripts changed this, by the guest's own records.
  paths: ["/etc/**", "/usr/*bin/*", "/usr/local/**", "/opt/**", "/var/lib/dpkg/diversions"]
  except: ["/etc/ld.so.cache", "/etc/*-", "/etc/.pwd.lock", "/etc/.updated"]
  with: [scripted, file]
  unless: [old-authorities]
  fallback: true

# Covering tracks

vmctl-guest:
  level: high
  why: It tampers with vmctl-guest, which reports what the guest runs.
  technique: T1562.001
  paths: ["/etc/**/vmctl-guest*", "/usr/**/vmctl-guest*", "/etc/cloud/cloud.cfg.d/*vmctl*"]
log-removed:
  level: high
  why: A log was removed.
  technique: T1070.002
  paths: ["/var/log/**"]
  changes: [deleted]
  unless: [folder]
log-rewritten:
  level: high
  why: A log was cut short or rewritten, and not just added to.
  technique: T1070.002
  paths: ["/var/log/**"]
  except: &databases
    - "/var/log/journal/**"
    - "/var/log/apt/eipp.log.xz"
    - "/var/log/*lastlog*"
    - "/var/log/faillog"
    - "/var/log/*.db*"
    - "/var/log/fontconfig.log"
  traits: [rewritten, type]
log-emptied:
  level: high
  why: A log was emptied, or replaced by a link.
  technique: T1070.002
  paths: *databases
  changes: [modified]
  traits: [empty, link]
  unless: [packaged]
logging:
  level: high
  why: It changes what the guest logs, or how programs are confined.
  technique: T1562.012
  paths: ["/etc/audit/**", "/etc/rsyslog.*/**", "/etc/syslog-ng/**", "/etc/apparmor*/**", "/etc/selinux/**"]
  unless: [folder, packaged]
history-cleared:
  level: medium
  why: A history of commands was emptied, or replaced by a link.
  technique: T1070.003
  paths: &histories ["~/.*_history", "~/.history"]
  traits: [empty, link]
history-removed:
  level: medium
  why: A history of commands was removed.
  technique: T1070.003
  paths: *histories
  changes: [deleted]
history-rewritten:
  level: medium
  why: A shell's history was cut short or rewritten, and not just added to.
  technique: T1070.003
  paths: ["~/.*sh_history"]
  traits: [rewritten]
  fallback: true
locked:
  level: medium
  why: It is immutable or append-only, so that even root can't simply remove it.
  technique: T1222.002
  traits: [locked]
tagged:
  level: medium
  why: It has an extended attribute, which can hold data that no listing shows.
  technique: T1564.014
  traits: [tagged]
  except: ["/var/log/journal/*/*.journal*", "/var/lib/docker/*/**", "/var/lib/container*/*/**"]
  unless: [packaged, bundled, bundle]
  fallback: true
disguised-name:
  level: medium
  why: Its name is made to be overlooked, or to read as another.
  technique: T1036
  changes: [added]
  traits: [disguised]
  unless: [packaged, library, bundled]
hidden-file:
  level: medium
  why: It has a hidden name, among the system's files.
  technique: T1564.001
  paths: ["/usr/**/.*/**", "/var/**/.*/**", "/opt/**/.*/**", "/.*/**", "/home/.*/**"]
  except: ["/var/tmp/**", "/var/.updated", "~/.*/**"]
  changes: [added]
  unless: [folder, packaged, library, bundled, service-owned]
  fallback: true
unreadable:
  level: high
  why: It can't be read, so anything may be hidden there.
  technique: T1564
  traits: [unreadable]

# Containers. Their own files are judged by the paths that they have there, and these by the VM's.

container-layer:
  level: high
  why: A container's image or its folders were changed from outside, or the container was removed.
  technique: T1525
  traits: [layer]
container-setting:
  level: high
  why: It changes what a container runs, or what that may reach.
  technique: T1610
  paths:
    - "/var/lib/docker/containers/*/*.json"
    - "/var/lib/docker/overlay2/l/*"
    - "/var/lib/docker/image/*/imagedb/content/**"
    - "/var/lib/docker/image/*/layerdb/**"
  changes: [modified]
  unless: [container-state]
container-log:
  level: high
  why: A container's log was cut short or rewritten, and not just added to.
  technique: T1070.002
  paths: ["/var/lib/docker/containers/*/*.log"]
  traits: [rewritten, type]
redirected:
  level: high
  why: It has overlayfs show a container something other than what is here.
  technique: T1564
  except: *images
  traits: [redirected]

# Credentials

credential:
  level: medium
  why: It holds what looks like a private key, an access token or the system's passwords.
  technique: T1552.001
  cause: saved credentials
  traits: [credential, password-hashes]
  except: ["/etc/*shadow", "/etc/*shadow-", "/var/backups/*shadow.bak", "~/.codex/auth.json"]
  unless: [packaged, library, toolkit, vmctl]
credential-file:
  level: medium
  why: Programs keep passwords or keys in a file of this name.
  technique: T1552.001
  cause: saved credentials
  paths:
    - "**/.ssh/id_*"
    - "**/.aws/credentials"
    - "**/.kube/config"
    - "**/.docker/config.json"
    - "**/.config/gh/hosts.yml"
    - "**/.config/gcloud/*credentials*"
    - "/etc/apt/auth.conf.d/*"
    - ".netrc"
    - ".git-credentials"
    - ".pgpass"
    - ".pypirc"
  except: ["*.pub"]
  changes: [added, modified]
  unless: [vmctl]

# Folded in the text view and the report, unless a rule above applies.

set-up:
  level: routine
  traits: [vmctl, old-authorities]
# What stands in for the project's private folders. Whatever is put in them is judged by itself.
private-folders:
  level: routine
  paths: ["/var/lib/vmctl-private", "/var/lib/vmctl-private/*"]
  traits: [folder]
  changes: [added]
java-trust:
  level: routine
  paths: [jssecacerts]
  traits: [to-vmctl]
locales:
  level: routine
  paths: ["/usr/lib/locale/*"]
  traits: [link]
packages:
  level: routine
  traits: [packaged]
package-records:
  level: routine
  paths:
    - "/var/lib/dpkg/*-old"
    - "/var/lib/dpkg/lock*"
    - "/var/lib/dpkg/available"
    - "/var/lib/dpkg/triggers/Lock"
    - "/var/lib/dpkg/triggers/Unincorp"
    - "/var/lib/dpkg/alternatives/*"
    - "/var/lib/apt/extended_states"
    - "/var/lib/apt/*lock"
    - "/var/lib/apt/lists"
    - "/var/lib/apt/lists/lock"
    - "/var/lib/apt/lists/partial"
    - "/var/lib/apt/lists/auxfiles"
    - "/var/lib/apt/lists/**/*_*Release*"
    - "/var/lib/apt/lists/**/*_Packages*"
    - "/var/lib/apt/lists/**/*_dists_*"
    - "/var/lib/apt/periodic/*-stamp"
    - "/var/lib/ucf/**"
    - "/var/lib/systemd/deb-systemd-*/**"
    - "/var/backups/*.[0-9]*"
    - "/etc/passwd-"
    - "/etc/*shadow-"
    - "/etc/group-"
    - "/etc/sub?id-"
    - "/etc/.pwd.lock"
libraries:
  level: routine
  traits: [library]
library-folders:
  level: routine
  paths: ["**/node_modules/**", "**/site-packages/**", "/usr/local/lib/*/dist-packages/**"]
  traits: [folder]
  changes: [added, deleted]
caches:
  level: routine
  paths:
    - "/var/cache/**"
    - "**/.cache/**"
    - "~/.npm/**"
    - "~/.cargo/registry/**"
    - "~/.cargo/.*"
    - "~/.m2/repository/**"
    - "~/.gradle/caches/**"
    - "~/go/pkg/**"
    - "~/.local/share/pnpm/store/**"
    - "__pycache__"
    - "**/__pycache__/*.pyc"
    - "/tmp/node-compile-cache/**"
  # Code and hidden files are folded only if they came in bulk.
  except: &code ["*.*js", "*.py", "*.sh", "*.zsh", "*.rb", "*.pl", "*.php", "*.lua", "*.jar", "*.whl", build.rs,
                 "**/.cache/.*", "**/.cache/*/.*"]
logs:
  level: routine
  paths: ["/var/log/**", "/var/lib/systemd/**", "/var/lib/sudo/**", "/var/lib/wtmpdb/**", "/var/lib/logrotate/*"]
  except: *code
service-data:
  level: routine
  paths: ["/var/lib/*/**", "/var/spool/*/**", "/var/mail/*"]
  except: ["/var/lib/dpkg/**", "/var/lib/apt/**", "~/.*/**"]
  traits: [service-owned]
sidecar-data:
  level: routine
  except: ["/etc/**", "/usr/**", "~/.*/**"]
  traits: [volume, service-owned]
  with: [sidecar]
volume-data:
  level: routine
  except: ["/etc/**", "/usr/**", "~/**"]
  with: [volume, service-owned]
container-run:
  level: routine
  paths: ["/run/**", "/var/run/**"]
  except: *code
  traits: [contained]
docker-state:
  level: routine
  paths:
    - "/var/lib/docker/containers/*/*.log"
    - "/var/lib/docker/containers/*/resolv.conf.hash"
    - "/var/lib/docker/network/files/local-kv.db"
    - "/var/lib/docker/volumes/metadata.db"
    - "/var/lib/docker/buildkit/*.db"
    - "/var/lib/containerd/io.containerd.metadata.v1.bolt/meta.db"
  traits: [file]
containers:
  level: routine
  traits: [container-state]
agent-state:
  level: routine
  paths: ["~/.claude/**", "~/.claude.json*", "~/.codex/**", "~/.gemini/**", "~/.copilot/**", "~/.pi/**",
          "~/.config/opencode/**", "~/.local/*/opencode/**"]
tool-state:
  level: routine
  paths:
    - "~/.*_history"
    - "~/.*hst*"
    - "~/.viminfo"
    - "~/.sudo_as_admin_successful"
    - "~/.local/state/**"
    - "~/.config/go/telemetry/**"
    - "~/.config/configstore/update-notifier-*"
    - "~/.conda/environments.txt"
  except: *code
bundles:
  level: routine
  traits: [bundled]

# Whatever no rule above covers.

system-file:
  level: medium
  why: No package accounts for this change to the system's settings or files.
  technique: T1565.001
  paths: ["/etc/**", "/usr/**", "/boot/**", "/var/spool/**", "/var/lib/dpkg/**", "/var/lib/apt/**",
          "/var/lib/cloud/**", "/dev/**", "/run/**", "/proc/**", "/sys/**"]
  except: ["/usr/local/**", "/usr/share/doc/**", "/usr/share/man/**", "/usr/share/info/**", "/usr/share/locale/**",
           "/usr/lib/locale/**", "/etc/ld.so.cache"]
  unless: [folder, configures, to-packaged]
  catch-all: true
local-file:
  level: medium
  why: No package accounts for this file among the system's software.
  technique: T1036.005
  cause: software installed by hand
  paths: ["/usr/local/**", "/opt/**"]
  unless: [folder, to-packaged]
  catch-all: true
local-software:
  level: medium
  why: No package accounts for this folder among the system's software.
  technique: T1105
  cause: software installed by hand
  paths: ["/usr/**", "/opt/**"]
  traits: [bundle]
  catch-all: true
folder-access:
  level: medium
  why: One of the system's folders has another owner or mode, or took a file's place.
  technique: T1222.002
  except: ["/home/*/*/**", "/tmp/*/**", "/var/tmp/*/**", "/mnt/**"]
  changes: [modified]
  traits: [folder]
  catch-all: true
dot-file:
  level: medium
  why: Some program may obey this file, and it seems to name a command, code or an address.
  technique: T1546
  paths: &dot-files ["~/.*/**"]
  except: ["~/.gitconfig", "~/.config/git/config", "~/.*/env", "~/.nvm/**", "~/.rustup/**", "~/.sdkman/**",
           "~/.cargo/.crates*", "~/.cargo/registry/**", "~/.cache/**", "*-receipt.json", CACHEDIR.TAG, "*.bak", "*.backup", "*.orig"]
  traits: [commands]
  catch-all: true
home-file:
  level: low
  why: Some program may obey this file.
  paths: *dot-files
  unless: [folder]
  catch-all: true
hidden-temporary:
  level: low
  why: It has a hidden name, in a folder for temporary files.
  technique: T1564.001
  paths: ["/tmp/.*/**", "/var/tmp/.*/**"]
  changes: [added, modified]
  unless: [folder]
  catch-all: true
other-file:
  level: low
  why: No package accounts for this change outside the home and temporary folders.
  except: ["/home/*/**", "/root/**", "~/**", "/tmp/**", "/var/tmp/**"]
  unless: [folder]
  catch-all: true
other-folder:
  level: low
  why: No package accounts for this new folder, whose files are folded.
  except: ["/home/*/[!.]*/**", "/root/[!.]*/**", "/tmp/[!.]*/**", "/var/tmp/[!.]*/**"]
  traits: [bundle]
  unless: [environment]
  catch-all: true
