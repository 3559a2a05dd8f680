# The desktop, with programs of your own. Put the two files beside this one, and then:
#   vmctl agent create mine --file own-program.yaml
extends: desktop
description: A desktop with my programs
copy:
  - program.deb:/opt/program.deb:build
  - Tool.AppImage:~/Desktop/
# For what the package depends on, add `apt-get update` as a first step.
build-allow: ["@apt"]
cloud-init: |
  runcmd:
    - apt-get install -y /opt/program.deb
