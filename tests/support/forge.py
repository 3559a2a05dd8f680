"""A stand-in for GitHub: repositories by git's own HTTP server, with LFS, and a little of the API.
Those under /team demand the token, and those under /open let anyone do anything."""

import base64
import json
import os
import subprocess

HOSTS = ["github.com", "api.github.com"]
LFS_HOST = "github-cloud.githubusercontent.com"
GRADLE_ASSET = "release-assets.githubusercontent.com/github-production-release-asset/696192900/a"
TOKEN = "ghp_madeUp0123456789madeUp0123456789abcd"
REMOTE = "git@github.com:team/repo.git"
SECRET = "--secret", f"GH_TOKEN@{','.join(HOSTS)}"


class Forge:
    """For a class that is also an api.Api."""

    def serve_team(self):
        if self.key != "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode():
            return self.reply(b"", 401, **{"WWW-Authenticate": 'Basic realm="forge"'})
        self.serve_open()

    def serve_open(self):
        path, _, query = self.path.partition("?")
        if "/info/lfs/" in path:
            return self.answer_lfs()
        env = dict(PATH=os.defpath, PATH_INFO=path, QUERY_STRING=query, REQUEST_METHOD=self.command)
        env.update(
            GIT_PROJECT_ROOT=self.server.internet.files, GIT_HTTP_EXPORT_ALL="", REMOTE_USER="u"
        )
        env.update(CONTENT_TYPE=self.headers["Content-Type"] or "")
        env.update(GIT_PROTOCOL=self.headers["Git-Protocol"] or "")
        env.update(HTTP_CONTENT_ENCODING=self.headers["Content-Encoding"] or "")
        answer = subprocess.run(
            ["git", "http-backend"], env=env, input=self.body, stdout=subprocess.PIPE
        )
        head, _, body = answer.stdout.partition(b"\r\n\r\n")
        self.reply(body, **dict(line.split(": ") for line in head.decode().splitlines()))

    def answer_lfs(self):
        asked = json.loads(self.body)
        for each in asked.get("objects", []):
            each["actions"] = {asked["operation"]: {"href": f"https://{LFS_HOST}/{each['oid']}"}}
        kind = {"Content-Type": "application/vnd.git-lfs+json"}
        self.reply({"objects": asked.get("objects", [])}, **kind)

    def serve_gradle(self):
        self.reply(b"", 302, Location=f"https://{GRADLE_ASSET}")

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
