description: A login shell
template: base
command: [bash, --login]
prompt-command: [bash, --login, -c]
