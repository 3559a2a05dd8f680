description: Downloads from crates.io, and rustup's toolchains
downloads:
  - index.crates.io
  - static.crates.io
  - crates.io # For `cargo search` and `cargo info`
  - static.rust-lang.org
  - sh.rustup.rs
