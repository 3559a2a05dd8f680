# What a change on a session's own disk may mean. docs/evidence.md explains the keys and the traits,
# and how to add rules of your own.

# Persistence

service:
  level: high
  why: A service or other job starts by itself.
  paths: &services
    - "/etc/systemd/**"
    - "/usr/lib/systemd/**"
    - "/usr/local/lib/systemd/**"
    - "**/.config/systemd/**"
    - "**/.local/share/systemd/**"
    - "/etc/init.d/*"
    - "/etc/rc?.d/*"
    - "/etc/rc.local"
    - "/etc/xdg/autostart/*"
    - "**/.config/autostart/*"
    - "/etc/udev/rules.d/*"
    - "/usr/lib/udev/rules.d/*"
    - "/etc/update-motd.d/*"
    - "/etc/apt/apt.conf.d/*"
    - "/etc/tmpfiles.d/*"
    - "/var/lib/cloud/scripts/**"
  unless: [folder, packaged]
cron:
  level: high
  why: A job runs on a schedule.
  paths: &schedules
    ["/etc/crontab", "/etc/anacrontab", "/etc/cron.*/*", "/var/spool/cron/**", "/var/spool/at/**"]
  unless: [folder, packaged]
shell-profile:
  level: high
  why: Every new shell runs this.
  paths: &profiles
    - "/etc/profile"
    - "/etc/profile.d/*"
    - "/etc/bash.bashrc"
    - "/etc/environment"
    - "/etc/environment.d/*"
    - "/etc/zsh/*"
    - "/etc/skel/.*"
    - "/root/.*profile"
    - "/root/.*shrc"
    - "/root/.bash_log*"
    - "/root/.bash_aliases"
    - "/root/.zshenv"
    - "/home/*/.*profile"
    - "/home/*/.*shrc"
    - "/home/*/.bash_log*"
    - "/home/*/.bash_aliases"
    - "/home/*/.zshenv"
    - "**/.config/fish/config.fish"
  unless: [folder, packaged]
preload:
  level: high
  why: Every program loads this library.
  paths: ["/etc/ld.so.preload"]
library-path:
  level: high
  why: It changes which libraries programs load.
  paths: ["/etc/ld.so.conf", "/etc/ld.so.conf.d/*"]
  unless: [packaged]
ssh-access:
  level: high
  why: It decides who can log in over SSH, or what runs then.
  paths: ["**/.ssh/authorized_keys*", "**/.ssh/rc", "/etc/ssh/sshrc", "/etc/ssh/sshd_config.d/*"]
kernel:
  level: high
  why: It changes the kernel, or what that loads.
  paths: ["/boot/**", "/usr/lib/modules/**", "/etc/modules", "/etc/modules-load.d/*", "/etc/modprobe.d/*"]
  except: ["/usr/lib/modules/*/modules.*"]
  unless: [folder, packaged]
start-up-hook:
  level: medium
  why: An interpreter or a shell may run this as it starts.
  paths: ["sitecustomize.py", "usercustomize.py", "**/*-packages/*.pth", "/etc/bash_completion.d/*"]
  unless: [packaged]

# Privilege

set-id:
  level: high
  why: It runs with its owner's rights, whoever starts it.
  traits: [set-id]
  unless: [packaged]
capabilities:
  level: high
  why: It has some of root's powers, whoever starts it.
  traits: [capabilities]
  unless: [packaged]
sudoers:
  level: high
  why: It decides who may act as root.
  paths: ["/etc/sudoers", "/etc/sudoers.d/*", "/etc/sudo.conf", "/etc/doas.conf", "/etc/polkit-1/rules.d/*"]
accounts:
  level: high
  why: An account, a password or a group has changed.
  paths: &accounts ["/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"]
  unless: [service-account]
service-account:
  level: low
  why: An account was added that nobody can log in to.
  paths: *accounts
  traits: [service-account]
login:
  level: high
  why: It decides how logins are checked.
  paths: ["/etc/pam.d/*", "/etc/security/**"]
  unless: [folder, packaged]
device:
  level: high
  why: A device file gives direct access to hardware.
  traits: [device]
  changes: [added, modified]
world-writable:
  level: medium
  why: Anyone may now change this part of the system.
  paths: ["/etc/**", "/usr/**", "/opt/**", "/root/**"]
  traits: [world-writable]

# The system's programs, and whom it trusts

system-program:
  level: high
  why: A system program or library was replaced, changed or removed.
  paths: &programs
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
    - "**/__pycache__/*"
    - "/usr/lib/**/*.cache"
    - "/usr/lib/locale/**"
    - "/usr/lib/modules/*/modules.*"
    - "/usr/lib/udev/hwdb.bin"
  changes: [modified, deleted]
  unless: [packaged]
new-program:
  level: medium
  why: A program or library that no package brought is among the system's.
  paths: ["/usr/bin/*", "/usr/sbin/*", "/usr/local/bin/*", "/usr/local/sbin/*", "/usr/lib/**/*.so*"]
  changes: [added]
  unless: [packaged]
alternative:
  level: medium
  why: A common command now leads to another program.
  paths: ["/etc/alternatives/*"]
  changes: [modified]
certificate-authority:
  level: high
  why: It changes which TLS certificates are trusted.
  paths:
    - "/usr/local/share/ca-certificates/**"
    - "/usr/share/ca-certificates/**"
    - "/etc/ssl/certs/**"
    - "/etc/ca-certificates.conf"
  except: ["/etc/ssl/certs/java/**"]
  unless: [folder, vmctl]
package-source:
  level: medium
  why: It changes where packages come from.
  paths:
    - "/etc/apt/sources.list"
    - "/etc/apt/sources.list.d/*"
    - "/etc/apt/trusted.gpg*/*"
    - "/etc/apt/keyrings/*"
    - "/etc/pip.conf"
    - "/etc/npmrc"
    - "/usr/local/etc/npmrc"
  unless: [vmctl, packaged]
name-lookup:
  level: medium
  why: It changes which address or account a name stands for.
  paths: ["/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf"]
  unless: [vmctl]

# What a package would explain. The guest's root can forge that, so it lowers a flag and no more.

packaged-service:
  level: medium
  why: A package added or changed a service, by the guest's own records.
  paths: *services
  traits: [packaged]
  unless: [folder]
packaged-schedule:
  level: medium
  why: A package added or changed a scheduled job, by the guest's own records.
  paths: *schedules
  traits: [packaged]
  unless: [folder]
packaged-profile:
  level: medium
  why: A package changed what every new shell runs, by the guest's own records.
  paths: *profiles
  traits: [packaged]
packaged-system:
  level: medium
  why: A package changed logins, libraries or the kernel, by the guest's own records.
  paths: ["/etc/pam.d/*", "/etc/security/*", "/etc/ld.so.conf.d/*", "/boot/*", "/etc/mod*.d/*"]
  traits: [packaged]
packaged-privilege:
  level: medium
  why: A package brought a privileged program, by the guest's own records.
  traits: [packaged-privilege]
packaged-program:
  level: low
  why: A package replaced or removed a system program, by the guest's own records.
  paths: ["/usr/bin/*", "/usr/sbin/*", "/usr/lib/**/*.so*"]
  changes: [modified, deleted]
  traits: [packaged]

# Covering tracks

vmctl-guest:
  level: high
  why: It tampers with vmctl-guest, which reports what the guest runs.
  paths: ["/etc/**/vmctl-guest*", "/usr/**/vmctl-guest*", "/etc/cloud/cloud.cfg.d/*vmctl*"]
log-removed:
  level: high
  why: A log was removed.
  paths: ["/var/log/**"]
  changes: [deleted]
  unless: [folder]
log-rewritten:
  level: high
  why: A log was cut short or rewritten, and not just added to.
  paths: ["/var/log/**"]
  except: ["/var/log/journal/**", "/var/log/apt/eipp.log.xz", "/var/log/*lastlog*", "/var/log/faillog", "/var/log/*.db*", "/var/log/fontconfig.log"]
  traits: [rewritten, type]
logging:
  level: high
  why: It changes what the guest logs.
  paths: ["/etc/audit/**", "/etc/rsyslog.conf", "/etc/rsyslog.d/*"]
  unless: [folder, packaged]
unreadable:
  level: high
  why: It can't be read, so anything may be hidden there.
  traits: [unreadable]

# Credentials

credential:
  level: medium
  why: It holds what looks like a private key or an access token.
  traits: [credential]
  except: ["**/node_modules/**", "**/*-packages/**"]
  unless: [packaged, vmctl]
credential-file:
  level: medium
  why: Programs keep passwords or keys in a file of this name.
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
  traits: [vmctl]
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
    - "/var/lib/dpkg/**"
    - "/var/lib/apt/**"
    - "/var/lib/ucf/**"
    - "/var/lib/systemd/deb-systemd-*/**"
    - "/etc/ld.so.cache"
    - "/etc/*-"
libraries:
  level: routine
  paths: ["**/node_modules/**", "**/site-packages/**", "/usr/local/lib/*/dist-packages/**"]
caches:
  level: routine
  paths:
    - "/var/cache/**"
    - "**/.cache"
    - "**/.cache/**"
    - "**/.npm"
    - "**/.npm/**"
    - "__pycache__"
    - "**/__pycache__/*.pyc"
    - "/tmp/node-compile-cache/**"
logs:
  level: routine
  paths: ["/var/log/**", "/var/lib/systemd/**", "/var/lib/sudo/**", "/var/lib/wtmpdb/**"]
