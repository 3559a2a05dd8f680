description: A login shell
template: base
command: [bash, --login]
