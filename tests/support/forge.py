"""A stand-in for GitHub: one repository by git's own HTTP server, and one call of the API. Both
demand the token."""

import base64
import os
import subprocess

HOSTS = ["github.com", "api.github.com"]
TOKEN = "ghp_madeUp0123456789madeUp0123456789abcd"
REMOTE = "git@github.com:team/repo.git"
SECRET = "--secret", f"GH_TOKEN@{','.join(HOSTS)}"


class Forge:
    """For a class that is also an api.Api."""

    def serve_team(self):
        if self.key != "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode():
            return self.reply(b"", 401, **{"WWW-Authenticate": 'Basic realm="forge"'})
        path, _, query = self.path.partition("?")
        env = dict(PATH=os.defpath, PATH_INFO=path, QUERY_STRING=query, REQUEST_METHOD=self.command)
        env.update(
            GIT_PROJECT_ROOT=self.server.internet.files, GIT_HTTP_EXPORT_ALL="", REMOTE_USER="u"
        )
        env.update(CONTENT_TYPE=self.headers["Content-Type"] or "")
        answer = subprocess.run(
            ["git", "http-backend"], env=env, input=self.body, stdout=subprocess.PIPE
        )
        head, _, body = answer.stdout.partition(b"\r\n\r\n")
        self.reply(body, **dict(line.split(": ") for line in head.decode().splitlines()))

    def serve_user(self):
        self.reply({"login": "tester"}, 200 if self.key == f"token {TOKEN}" else 401)


def set_up(user, internet):
    """Makes the user's project a repository with that remote. Gives a function that lists the
    remote's branches."""
    bare = internet.files / "team/repo.git"
    subprocess.run(["git", "init", "-q", "--bare", bare], check=True)
    user.without_proxy().env.update(SSL_CERT_FILE=str(internet.ca), GH_TOKEN=TOKEN)
    user.write(user.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
    user.host(f"git init -qb main; git add .; git commit -qm first; git remote add origin {REMOTE}")
    listing = ["git", "-C", bare, "branch", "--format=%(refname:short)"]
    return lambda: subprocess.check_output(listing, text=True).split()
