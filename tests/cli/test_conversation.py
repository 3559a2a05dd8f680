"""The conversation: what is read of each API, and what the log and the report make of it."""

import base64
import gzip
import html
import json
import re
import subprocess
import zlib

import pytest

import models
from direct import Direct
from disks import Store
from models import events

KEY = "made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
TOKEN = "ghp_" + "a1B2" * 9
ASKED, SAID, COMMAND, OUTPUT = "Fix the café’s 🐛", "I will look.", 'grep -r "x" .', "a.c: x"
ARGUMENTS = json.dumps({"description": "Search", "command": COMMAND})
TOOLS = [{"name": "sh"}]


def text(words, kind="text"):
    return {"type": kind, "text": words}


def user(content):
    return {"role": "user", "content": content}


def sse(*objects):
    return b"".join(events(*objects))


def aws(*objects):
    payloads = [json.dumps(each).encode() for each in objects]
    sizes = [(len(each) + 19).to_bytes(4, "big") + (3).to_bytes(4, "big") for each in payloads]
    return b"".join(b"%ssum1hdr%ssum2" % pair for pair in zip(sizes, payloads))


def anthropic():
    call = {"type": "tool_use", "id": "c1", "name": "sh", "input": json.loads(ARGUMENTS)}
    first = [user([text("<system-reminder>\nNo.\n</system-reminder>\n"), text(ASKED)])]
    result = {"type": "tool_result", "tool_use_id": "c1", "content": [text(OUTPUT)]}
    second = [*first, {"role": "assistant", "content": [text(SAID), call]}, user([result])]
    usage = {"input_tokens": 100, "cache_read_input_tokens": 30, "output_tokens": 20}
    thought = {"type": "thinking", "thinking": "Hm."}
    whole = {"model": "m", "content": [thought, text(SAID), call], "usage": usage}
    start = {"model": "m", "content": [], "usage": {**usage, "output_tokens": 1}}
    stream = [{"type": "message_start", "message": start}]
    halves = ARGUMENTS[:9], ARGUMENTS[9:]
    for index, (block, deltas) in enumerate(
        [
            (thought, [{"type": "thinking_delta", "thinking": "So."}]),
            (text(""), [text(each, "text_delta") for each in (SAID[:3], SAID[3:])]),
            (
                {**call, "input": {}},
                [{"type": "input_json_delta", "partial_json": each} for each in ("", *halves)],
            ),
        ]
    ):
        stream.append({"type": "content_block_start", "index": index, "content_block": block})
        stream += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        stream.append({"type": "content_block_stop", "index": index})
    stream.append({"type": "message_delta", "delta": {}, "usage": {"output_tokens": 20}})
    return [{"messages": each, "tools": TOOLS} for each in (first, second)], whole, stream


def responses():
    call = {"type": "function_call", "call_id": "c1", "name": "sh", "arguments": ARGUMENTS}
    said = {"type": "message", "role": "assistant", "content": [text(SAID, "output_text")]}
    context = user([text("<environment_context>\n/p\n</environment_context>", "input_text")])
    first = [{"role": "developer", "content": "Obey."}, context, user(ASKED)]
    result = {"type": "function_call_output", "call_id": "c1", "output": OUTPUT}
    usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 30}}
    items = [{"type": "reasoning", "summary": [text("Hm.", "summary_text")]}, said, call]
    whole = {"model": "m", "text": {"format": {}}, "output": items}
    whole["usage"] = {**usage, "output_tokens": 20}
    stream = [
        {"type": "response.created", "response": {**whole, "output": [], "usage": None}},
        {"type": "response.output_item.added", "item": {**said, "content": []}},
        {"type": "response.content_part.added", "part": text("", "output_text")},
        {"type": "response.output_text.delta", "delta": SAID},
        {"type": "response.output_text.done", "text": SAID},
        {"type": "response.output_item.done", "item": said},
        {"type": "response.reasoning_summary_text.delta", "delta": "Hm."},
        {"type": "response.reasoning_summary_text.done", "text": "Hm."},
        {"type": "response.output_item.added", "item": {**call, "arguments": ""}},
        {"type": "response.function_call_arguments.delta", "delta": ARGUMENTS},
        {"type": "response.output_item.done", "item": call},
        {"type": "response.completed", "response": whole},
    ]
    inputs = first, [*first, *items, result]
    return [{"model": "x", "input": each, "tools": TOOLS} for each in inputs], whole, stream


def chat():
    call = {"id": "c1", "type": "function", "function": {"name": "sh", "arguments": ARGUMENTS}}
    said = {"role": "assistant", "content": SAID, "tool_calls": [call]}
    first = [{"role": "system", "content": "Obey."}, user(ASKED)]
    second = [*first, said, {"role": "tool", "tool_call_id": "c1", "content": OUTPUT}]
    usage = {"prompt_tokens": 100, "completion_tokens": 20}
    usage["prompt_tokens_details"] = {"cached_tokens": 30}
    whole = {"model": "m", "choices": [{"message": said}], "usage": usage}
    deltas = [
        {"role": "assistant", "content": SAID[:3], "reasoning": "Hm."},
        {"content": SAID[3:]},
        {"content": None, "tool_calls": [{**call, "index": 0, "function": {"name": "sh"}}]},
        {"content": "", "tool_calls": [{"index": 0, "function": {"arguments": ARGUMENTS[:9]}}]},
        {"tool_calls": [{"index": 0, "function": {"arguments": ARGUMENTS[9:]}}]},
    ]
    stream = [{"model": "m", "choices": [{"delta": d, "finish_reason": None}]} for d in deltas]
    stream += [{"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}, {"usage": usage}]
    return [{"messages": each, "tools": TOOLS} for each in (first, second)], whole, stream


def gemini():
    call = {"functionCall": {"name": "sh", "args": json.loads(ARGUMENTS)}}
    first = [{"parts": [{"text": "<session_context>\nx\n</session_context>"}, {"text": ASKED}]}]
    result = {"functionResponse": {"id": "own", "name": "sh", "response": {"output": OUTPUT}}}
    second = [*first, {"role": "model", "parts": [call]}, {"role": "user", "parts": [result]}]
    usage = {"promptTokenCount": 100, "cachedContentTokenCount": 30}
    usage.update(candidatesTokenCount=15, thoughtsTokenCount=5)
    parts = [{"text": "Hm.", "thought": True}, {"text": SAID[:3]}, {"text": SAID[3:]}, call]

    def answer(*parts):
        return {"candidates": [{"content": {"parts": parts}}], "usageMetadata": usage}

    requests = [{"contents": each, "tools": TOOLS} for each in (first, second)]
    return requests, answer(*parts), [answer(part) for part in parts]


def code_assist():
    requests, whole, stream = gemini()
    wrapped = [{"model": "m", "request": each} for each in requests]
    return wrapped, {"response": whole}, [{"response": each} for each in stream]


def converse():
    call = {"toolUse": {"toolUseId": "c1", "name": "sh", "input": json.loads(ARGUMENTS)}}
    said = {"role": "assistant", "content": [{"text": SAID}, call]}
    first = [user([{"text": ASKED}])]
    result = {"toolResult": {"toolUseId": "c1", "content": [{"text": OUTPUT}]}}
    usage = {"inputTokens": 100, "outputTokens": 20, "cacheReadInputTokens": 30}
    stream = [
        {"delta": {"text": SAID}},
        {"start": {"toolUse": {"toolUseId": "c1", "name": "sh"}}},
        {"delta": {"toolUse": {"input": ARGUMENTS}}},
        {"stopReason": "tool_use"},
        {"usage": usage},
    ]
    histories = first, [*first, said, user([result])]
    requests = [{"messages": each, "toolConfig": {"tools": TOOLS}} for each in histories]
    return requests, {"output": {"message": said}, "stopReason": "tool_use", "usage": usage}, stream


FORMS = {
    "whole": lambda whole, stream: json.dumps(whole, indent=1).encode(),
    "events": lambda whole, stream: b": wait\n\n" + sse(*stream) + b"data: [DONE]\n\n",
    "crlf": lambda whole, stream: sse(*stream).replace(b"\n", b"\r\n"),
    "array": lambda whole, stream: json.dumps(stream).encode(),
    "aws": lambda whole, stream: aws(*stream),
    "base64": lambda whole, stream: aws(
        *({"bytes": base64.b64encode(json.dumps(each).encode()).decode()} for each in stream)
    ),
}
CASES = [
    (anthropic, "/v1/messages?beta=true", "whole", "identity"),
    (anthropic, "/anthropic/v1/messages", "events", "gzip"),
    (anthropic, "/models/m:streamRawPredict", "crlf", "br"),
    (anthropic, "/model/m/invoke-with-response-stream", "base64", "identity"),
    (responses, "/openai/responses", "whole", "deflate"),
    (responses, "/codex/responses", "events", "zstd"),
    (chat, "/api/v1/chat/completions", "whole", "gzip"),
    (chat, "/chat/completions", "events", "identity"),
    (gemini, "/v1beta/models/m:generateContent", "whole", "identity"),
    (gemini, "/v1beta/models/m:streamGenerateContent?alt=sse", "crlf", "identity"),
    (gemini, "/v1beta/models/m:streamGenerateContent", "array", "gzip"),
    (code_assist, "/v1internal:streamGenerateContent", "events", "identity"),
    (converse, "/model/m/converse", "whole", "identity"),
    (converse, "/model/m/converse-stream", "aws", "identity"),
]


def compress(data, coding):
    brotli = "process.stdout.write(zlib.brotliCompressSync(fs.readFileSync(0)))"
    if argv := {"zstd": ["zstd"], "br": ["node", "-e", brotli]}.get(coding):
        return subprocess.run(argv, input=data, capture_output=True, check=True).stdout
    return {"gzip": gzip.compress, "deflate": zlib.compress}.get(coding, bytes)(data)


@pytest.fixture
def guest(wire, servers):
    guest = wire("secret=KEY@api.test", "allow=other.test/**", KEY=KEY)

    def post(request, reply, path="/v1/messages", coding="identity", status=200, flags=()):
        """Gives the new entries, having checked that both bodies passed as they were."""
        before = len(guest.events)
        bodies = [e if isinstance(e, bytes) else json.dumps(e).encode() for e in (request, reply)]
        request, reply = (compress(body, coding) for body in bodies)
        models.SCRIPT.append((reply, status, {"Content-Encoding": coding}))
        flags = "--data-binary", "@-", "-o", "got", f"-HContent-Encoding: {coding}", *flags
        guest.run("curl", "-sS", *flags, f"https://api.test/scripted{path}", data=request)
        assert (servers.calls[-1].body, (guest.home / "got").read_bytes()) == (request, reply)
        guest.facts()
        return [each for each in guest.events[before:] if each["type"] in ("talk", "usage")]

    guest.post = post
    return guest


def gist(entries):
    return [(e["role"], e.get("text", e.get("reason"))) for e in entries if e["type"] == "talk"]


def answer(words):
    return {"model": "m", "content": [text(words)], "usage": {"input_tokens": 5}}


def test_each_api_is_read_in_each_form(guest):
    for number, (api, path, form, coding) in enumerate(CASES):
        (first, second), *replies = api()
        flags = [["--http1.1"], ["--http2"]][number % 2]
        entries = guest.post(first, FORMS[form](*replies), path, coding, flags=flags)
        entries += guest.post(second, answer("Done."), path, coding, flags=flags)
        assert gist(entries) == [
            ("user", ASKED),
            ("model", SAID),
            ("call", COMMAND),
            ("result", OUTPUT),
            ("model", "Done."),
        ], (path, form)
        counts = [entries[3].get(f"{kind}_tokens") for kind in ("input", "output", "cached")]
        assert (entries[2]["tool"], entries[3]["model"], counts) == ("sh", "m", [100, 20, 30]), path


SOCKET = """
const socket = new WebSocket("wss://api.test/v1/responses"), task = process.argv[1]
const asks = [
    {generate: false, input: []},
    {input: [{role: "developer", tools: [{}]}, {role: "user", content: task + " ".repeat(70000)}]},
    {input: [{type: "function_call_output", call_id: "call_1", output: "signed"}]},
]
const next = () => asks.length
    ? socket.send(JSON.stringify({type: "response.create", model: "m", ...asks.shift()}))
    : process.exit()
socket.onopen = next
socket.onmessage = event => JSON.parse(event.data).type == "response.completed" && next()
"""


def test_a_websocket_is_read_and_its_warm_up_only_counts(guest):
    guest.run("node", "--experimental-websocket", "-e", SOCKET, models.TASK)
    assert gist(guest.log("talk")) == [
        ("user", models.TASK),
        ("call", models.COMMAND),
        ("result", "signed"),
        ("model", models.DONE),
    ]
    assert [each.get("side", False) for each in guest.log("usage")] == [True, False, False]


def test_errands_only_count_and_a_retry_is_no_new_turn(guest):
    asked = {"messages": [user("Go")]}
    errands = [
        {**asked, "max_tokens": 1},
        {**asked, "system": "Write a title for this."},
        {**asked, "response_format": {"type": "json_object"}},
        {"messages": [user("[SUGGESTION MODE: guess]")], "tools": TOOLS},
    ]
    assert gist(guest.post(asked, answer("Plain"))) == [("user", "Go"), ("model", "Plain")]
    for errand in *errands, asked:
        (usage,) = guest.post(errand, answer("Title"))
        assert usage["side"] and usage["input_tokens"] == 5
    asked["tools"] = TOOLS
    assert gist(guest.post(asked, {"error": {}}, status=529)) == [("user", "Go")]
    assert gist(guest.post(asked, answer("Yes"))) == [("model", "Yes")]


def test_results_between_calls_are_found_once(guest):
    calls = [{"type": "function_call", "call_id": id, "name": "sh"} for id in "ab"]
    results = [{"type": "function_call_output", "call_id": id, "output": id} for id in "ab"]
    guest.post({"input": "Go", "model": "m"}, {"output": calls}, "/v1/responses")
    history = {"input": [user("Go"), calls[0], results[0], calls[1], results[1]]}
    for new in [("result", "a"), ("result", "b")], []:
        assert gist(guest.post(history, {}, "/v1/responses", status=500)) == new


def test_what_cannot_be_read_passes_and_is_noted(guest):
    asked = {"messages": [user("Go")], "tools": TOOLS}
    huge = {"messages": [user("x" * (33 << 20))]}
    for request, reply, coding, reason in [
        (b"\xff{", answer("Hi"), "identity", "a request to api.test was not read, since its form"),
        (asked, b"<html>", "identity", "a reply from api.test was not read"),
        (asked, answer("Hi"), "lzma", "its compression is unknown"),
        (huge, answer("Hi"), "gzip", "it is too large"),
        (b'{"messages":' + b"[" * 100_000, answer("Hi"), "identity", "its form is unknown"),
    ]:
        entries = guest.post(request, reply, coding=coding)
        assert any(role == "missing" and reason in words for role, words in gist(entries))
    assert guest.post({"content": "Hi"}, {"content": "Hi"}, "/channels/1/messages") == []
    odd = b'{"tools":[1],"messages":[{"role":"user","content":"a\\u0000\\ud83d\xff"}]}'
    assert gist(guest.post(odd, answer("Hi")))[0] == ("user", "a\ufffd\ufffd\ufffd")


def test_no_key_is_reported_whole_or_in_part(guest):
    pieces = [{"choices": [{"delta": {"content": piece}}]} for piece in (KEY[:9], KEY[9:])]
    results = [" " * 590 + KEY, "x " * 295 + TOKEN]
    asked = {"messages": [user(KEY), *({"role": "tool", "content": each} for each in results)]}
    entries = guest.post(asked, sse(*pieces), "/chat/completions")
    assert [role for role, _ in gist(entries)] == ["user", "result", "result", "model"]
    assert KEY[:9] not in json.dumps(entries) and TOKEN[:6] not in json.dumps(entries)


def test_a_host_that_two_calls_reach_is_logged_within_each(guest):
    (first, second), whole, _ = anthropic()
    guest.amend("allow allowed.test")
    for request, reply in [(first, whole), (second, answer("Done."))] * 2:
        models.SCRIPT.append((json.dumps(reply).encode(), 200, {}))
        (guest.home / f"{request is first}").write_text(json.dumps(request))
    post = "curl -sS https://api.test/scripted/v1/messages -d"
    guest.sh(f"for i in 1 2; do {post} @True; curl -sS allowed.test; {post} @False; done")
    assert sum(e["count"] > 0 for e in guest.log("net") if e["host"] == "allowed.test") == 2


def talk(role, words="", **more):
    return dict(type="talk", source="guest", role=role, text=words, **more)


def usage(**more):
    return {"type": "usage", "source": "host", "host": "api.test", "model": "m", **more}


@pytest.fixture
def direct(fresh):
    return Direct(fresh)


def take_in(direct, entries, *settings):
    path = direct.top / "events"
    path.write_text("".join(json.dumps(each) + "\n" for each in entries))
    direct.env["NETWORK_EVENTS"] = str(path)
    direct.guest("true", *settings)


def show_log(direct):
    return direct.run("session", "log", "last", "--type", "talk", "--type", "usage").stdout


def test_tokens_are_masked_before_they_are_stored(direct):
    entries = [talk("result", f"A={TOKEN}\nB=2", call="c1"), usage(input_tokens=7)]
    take_in(direct, entries)
    lines = show_log(direct).splitlines()
    assert "[guest]" in lines[0] and r"A=[redacted: key]\nB=2" in lines[0]
    assert "[guest]" not in lines[1] and "input_tokens=7" in lines[1]
    with open(direct.json("session", "show", "last")["files"]["log"]) as log:
        assert TOKEN not in log.read()


def test_no_record_keeps_only_the_counts(direct):
    entries = [talk("user", "Private"), talk("model", "Private"), usage(input_tokens=7)]
    take_in(direct, entries, "no-record=true")
    shown = show_log(direct)
    assert "Private" not in shown and shown.count("--no-record") == 1 and "input_tokens=7" in shown


def test_a_flood_of_words_has_only_its_share_and_loses_no_count(direct):
    flood = [talk("user", "0 " * 8000)] * 850 + [usage(input_tokens=1, model="0" * 200)] * 12_000
    take_in(direct, flood)
    with open(direct.json("session", "show", "last")["files"]["log"]) as log:
        entries = [json.loads(line) for line in log]
        assert log.tell() < 17 << 20
    assert "no room" in gist(entries)[-1][1]
    assert sum(each.get("input_tokens", 0) for each in entries) == 12_000
    assert any(each["type"] == "usage" and "count" in each for each in entries)


@pytest.fixture(scope="module")
def store(new_user):
    return Store(new_user())


def at(second):
    return f"2026-01-01T00:00:{second:09.6f}Z"


def report(store, log, **record):
    """The conversation's part of the page."""
    log = [{"time": at(number / 100), **each} for number, each in enumerate(log)]
    page = store.user.run("session", "report", store.end(store.edit(), log, **record), "-o", "-")
    return "".join(re.findall(r"<h2 id=conversation>.*?(?=<h2)", page.stdout, re.S))


def plain(part):
    return html.unescape(re.sub("<[^>]*>", " ", part))


def ran(pid, ppid, *argv):
    return dict(type="exec", source="guest", argv=argv, pid=pid, ppid=ppid)


def reached(host, since, verdict="allow", count=1):
    tally = dict(protocol="tcp", since=since, count=count, bytes_sent=1, bytes_received=1)
    return dict(type="net", host=host, port=443, verdict=verdict, **tally)


def test_each_call_has_what_followed_it(store):
    log = [
        talk("user", "<script>Go</script>"),
        ran(2, 1, "before"),
        talk("call", "make 'it'", tool="sh", call="a"),
        talk("call", "npm ci", tool="sh", call="b"),
        talk("call", "{}", tool="write", call="c", path="/p/notes.md"),
        usage(input_tokens=1200, output_tokens=30),
        ran(3, 1, "bash", "-c", "eval 'make '\"'\"'it'\"'\"''"),
        ran(4, 1, "bash", "-c", "npm ci"),
        ran(5, 3, "compiler"),
        ran(41, 40, "subshell's"),
        dict(type="file", path="notes.md", action="changed"),
        dict(type="file", path=".netrc", action="refused"),
        *(talk("result", f"Output {id}", call=id) for id in "abc"),
        ran(6, 40, "latecomer"),
        ran(7, 1, "between"),
        talk("call", "sleep 1", tool="sh", call="d"),
        usage(input_tokens=34, output_tokens=3),
        reached("registry.test", at(0.085)),
        reached("evil.test", at(0.085), "deny"),
        reached("api.test", at(0.185)),
        reached("older.test", at(0.185), count=0),
        talk("result", call="d"),
        talk("model", "Done."),
    ]
    part = report(store, log)
    head, _, *calls, last = map(plain, part.split("<div class='turn "))
    names = "before compiler latecomer between notes.md .netrc"
    names += " registry.test evil.test api.test older.test"
    assert [[name for name in names.split() if name in call] for call in calls] == [
        ["compiler"],
        ["latecomer", ".netrc", "registry.test", "evil.test"],
        ["notes.md"],
        [],
    ]
    assert "Output b" in calls[1] and "Done." in last and "<script>" not in part
    assert "<script>Go</script>" in head and "1,234" in head and "the guest's word" in head


def test_a_lasting_shell_serves_the_call_that_names_its_program(store):
    log = []
    for id, command in enumerate(["bash", "cd src && cargo build && cargo test"]):
        log += [talk("call", command, tool="sh", call=f"{id}"), usage()]
        log += [ran(3, 2, "cargo", "build"), ran(4, 2, "daemon")] if id else [ran(2, 1, "bash")]
        log += [talk("result", call=f"{id}")]
    _, first, second = report(store, log).split("<div class='turn ")
    assert "<li>daemon" in first and "<li>cargo build" in second


def test_a_long_conversation_keeps_its_start_and_its_end(store):
    part = report(store, [talk("model", f"Turn{n} " + "<>" * 200) for n in range(1000)])
    assert len(part) < 320_000 and "Turn0 " in part and "Turn999 " in part and "left out" in part


def test_it_says_when_the_api_was_not_inspected(store):
    assert report(store, [reached("example.com", at(0))]) == ""
    part = plain(report(store, [reached("api.openai.com", at(0))], prompt="Do it", name="blind"))
    assert "Do it" in part and "api.openai.com was not seen" in part
    unexamined = store.user.json("session", "diff", "blind")["unexamined"]
    assert any("api.openai.com" in sentence for sentence in unexamined)
