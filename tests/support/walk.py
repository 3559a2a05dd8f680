"""A walk over many files, with few descriptors."""

import resource


def walk(user, files, descriptors):
    """Looks at that many files in a guest whose helpers may have that many descriptors."""
    user.host(
        f"seq {files // 100} | xargs mkdir; for d in *; do (cd $d; seq 100 | xargs touch); done"
    )

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

    script = "find . -type f -size 0 | wc -l"
    result = user.run("start", "-q", "--", "sh", "-c", script, preexec_fn=limit, timeout=1800)
    assert (result.stdout, result.stderr) == (f"{files}\n", "")
