# Traits that a file has by its content, for the rules of project.yaml and disk.yaml.
# docs/risks.md explains the keys.

program:
  holds: ['\A\x7fELF']

script:
  holds: ['\A#!']

downloads-and-runs:
  adds:
    - '\b(?:curl|wget)\b[^|\n]{0,400}\|\s*(?:sudo\s+(?:-\S+\s+)*)?(?:\S{0,40}/)?(?:(?:ba|da|z|k)?sh|python[0-9.]*|perl|ruby|node)\b'
