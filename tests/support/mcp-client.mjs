// Uses a vmctl MCP server through an official client.
//
// usage: mcp-client.mjs handshake|current SCENARIO SERVER
//   SERVER is an entry of a client's configuration: {"command", "args"}, or {"url", "token"}.
import assert from "node:assert/strict";
import fs from "node:fs";

const [era, scenario, json] = process.argv.slice(2);
const server = JSON.parse(json);
const old = era === "handshake";
const load = async (...names) => Object.assign({}, ...(await Promise.all(names.map((name) => import(`@modelcontextprotocol/${name}`)))));
const { Client, StdioClientTransport, StreamableHTTPClientTransport } = await (old
  ? load("sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js")
  : load("client", "client/stdio"));

const client = new Client({ name: "test", version: "1" }, old ? {} : { versionNegotiation: { mode: { pin: "2026-07-28" } } });
const requestInit = { headers: { Authorization: `Bearer ${server.token}` } };
await client.connect(
  server.url
    ? new StreamableHTTPClientTransport(new URL(server.url), { requestInit })
    : new StdioClientTransport({ ...server, env: process.env }),
);

const attempt = (name, args, options) =>
  client.callTool({ name, arguments: args }, ...(old ? [undefined] : []), { timeout: 900_000, ...options });

async function call(name, args) {
  const result = await attempt(name, args);
  assert(!result.isError, result.content[0].text);
  return result.structuredContent ?? result.content[0];
}

async function refused(name, args, words) {
  const result = await attempt(name, args);
  assert(result.isError);
  assert.match(result.content[0].text, words);
}

async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 200));
}

async function everyTool() {
  assert.equal((await client.listTools()).tools.length, 9);
  const files = [{ name: "in", content: "AP8=", encoding: "base64" }];
  const [{ session }, ran] = await Promise.all([
    call("start_session", {}),
    call("run_code", { language: "shell", code: "cp in out; echo é", files, outputs: ["out"] }),
  ]);
  assert.deepEqual([ran.stdout, ran.files[0].content], ["é\n", "AP8="]);
  const sh = (command, more) => call("exec", { session, command, timeout: 600, ...more });

  const offline = await sh("curl -sS http://denied.test");
  assert.match(offline.network[0], /^denied denied.test; to allow it: vmctl session allow /);

  // Neither of these can end unless both are under way.
  await sh("mkfifo /tmp/pipe");
  const [heard] = await Promise.all([sh("cat /tmp/pipe"), sh("cat >/tmp/pipe", { stdin: "both" })]);
  assert.equal(heard.stdout, "both");

  const abort = new AbortController();
  const command = "echo $$ >/tmp/pid; touch begun; exec sleep 9999";
  const cancelled = attempt("exec", { session, command, timeout: 3600 }, { signal: abort.signal });
  await until(() => fs.existsSync("begun"));
  abort.abort();
  await assert.rejects(cancelled);
  await until(async () => (await sh("kill -0 $(cat /tmp/pid) || ! rm begun")).exit_code !== 0);
  assert((await sh("sleep 9999", { timeout: 1 })).timed_out);

  const content = "Crème 😀\u001f\u007f\\x41\r\n";
  await call("write_file", { session, path: "new/a b", content });
  assert.equal(fs.readFileSync("new/a b", "utf8"), content);
  assert.equal((await call("read_file", { session, path: "new/a b" })).content, content);
  const written = (path) => attempt("write_file", { session, path, content });
  assert.equal((await written("new/a b")).content[0].text, "Written.");
  assert.match((await written("new/../.envrc")).content[0].text, /held: .* session apply /);
  assert(!fs.existsSync(".envrc"));
  await refused("read_file", { session, path: "none" }, /No such file/);
  await refused("screenshot", { session }, /has no desktop/);
  await refused("input", { session, action: "key", arguments: ["Return"] }, /has no desktop/);

  await call("start_session", {});
  await refused("start_session", {}, /no more VMs at once than 2/);
  assert.equal((await call("stop_session", { session })).state, "ended");
  const { project } = await call("diff", { session, only: "project" });
  assert.deepEqual(project.map((change) => change.path), ["new/a b", ".envrc"]);
}

async function desktop() {
  const { session } = await call("start_session", {});
  await call("input", { session, action: "move", arguments: ["321", "123"] });
  const { stdout } = await call("exec", { session, command: "xdotool getmouselocation" });
  assert.match(stdout, /x:321 y:123/);
  const image = await call("screenshot", { session });
  assert.equal(Buffer.from(image.data, "base64").readUInt32BE(16), 1280);
}

await { everyTool, desktop }[scenario]();
await client.close();
