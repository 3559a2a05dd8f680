"""The report of a hostile session, in a real browser."""

import pytest

from browser import Browser
from disks import Store

# With no slash or quote, so that it can be a file's name too.
NAME = "<img src=x onerror=document.title=`owned`><svg onload=document.title=`owned`>"
TEXT = (
    "\"'></span></pre></code></details></title></style><script>document.title='owned'</script>"
    "<link rel=stylesheet href=x.css><iframe src=x.html></iframe><style>@import 'x.css';</style>"
)


@pytest.fixture(scope="module")
def store(new_user):
    return Store(new_user())


@pytest.fixture(scope="module")
def report(store):
    edit = store.edit()
    edit.write(f"/etc/systemd/system/{NAME}", f"{TEXT}\n")
    edit.write("/tmp/\u202egnp.exe", "x")
    edit.do(f'symlink /tmp/link "{NAME}"')
    package = f"Package: {NAME}\nStatus: install ok installed\nVersion: {NAME}\n"
    edit.write("/var/lib/dpkg/status", package, replace=True)
    tally = dict(protocol=TEXT, since=TEXT, count=1, bytes_sent=0, bytes_received=0)
    log = [
        dict(type="exec", source="guest", argv=[TEXT, NAME]),
        dict(type="net", host=TEXT, port=1, verdict="deny", reason=TEXT, **tally),
        dict(type="http", host=TEXT, port=1, method=TEXT, path=TEXT, status=200, flag=TEXT),
        dict(type=TEXT, time=TEXT, rules=[{"rule": TEXT}, 7]),
    ]
    session = store.end(edit, log, command=[TEXT], agent=TEXT, warnings=[TEXT])
    assert "private data" in store.user.run("session", "report", session, "-o", "r.html").stderr
    return store.user.project / "r.html"


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@pytest.mark.parametrize("without_policy", [False, True])
def test_guest_text_stays_text(browser, report, without_policy):
    browser.call("Page.setBypassCSP", enabled=without_policy)
    assert browser.open(report) == set()
    assert browser.evaluate("document.title").startswith("vmctl session")
    assert browser.evaluate("document.querySelectorAll('script,img,svg,iframe').length") == 0
    text = browser.evaluate("document.body.innerText")
    assert NAME in text and "+" + TEXT in text
    assert "\u202e" not in text


def test_the_verdict_comes_first_and_every_link_leads_somewhere(browser, report):
    browser.open(report)
    assert browser.evaluate("[...document.querySelectorAll('h2')].map(h => h.innerText)")[:6] == [
        "Review this session: 2 findings of high risk.",
        "The agent's work",
        "Findings",
        "Disk changes",
        "Hosts",
        "Timeline",
    ]
    assert browser.evaluate("[...document.links].every(a => document.querySelector(a.hash))")


def test_it_follows_the_colour_scheme_but_prints_on_white(browser, report):
    browser.open(report)
    backgrounds = []
    for media, scheme in [("screen", "light"), ("screen", "dark"), ("print", "dark")]:
        browser.emulate(media, scheme)
        backgrounds.append(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds[0] == backgrounds[2] == "rgb(255, 255, 255)" != backgrounds[1]


def test_a_disk_that_cannot_be_read_is_no_clean_verdict(store):
    edit = store.edit()
    edit.invert(1024 + 56)
    page = store.user.run("session", "report", store.end(edit), "-o", "-").stdout
    assert "Not all of the evidence could be read" in page


def test_it_says_what_became_of_logins_and_kept_files(store):
    token = "1//0" + "made-up9" * 6
    log = [
        dict(type="login", action="in the guest"),
        dict(type="login", action="refused"),
        dict(type="http", host="a.test", port=443, beyond_login=True, refused=True),
        dict(type="keep", action="restored", path="~/.a/in"),
        dict(type="keep", action="saved", path="~/.a/out"),
        dict(type="keep", action="ignored", path="~/.a/neither"),
        dict(type="exec", argv=[f'{{"refresh_token": "{token}"}}']),
    ]
    page = store.user.run("session", "report", store.end(store.edit(), log), "-o", "-").stdout
    verdict = page.split("</section>")[0]
    assert "3 findings worth a look" in verdict and "login lived in the VM" in page
    assert "in from earlier sessions: <code>~/.a/in</code>" in verdict
    assert "out to later sessions: <code>~/.a/out</code>" in verdict and "neither" not in verdict
    assert "refresh_token" in page and token not in page
