// An editor made of the official client, which acp.py works by lines of JSON. It runs its arguments
// as the agent, offers all that an editor can, and reports each thing that it is asked to do.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const report = (event) => console.log(JSON.stringify(event));
const child = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });
const exited = new Promise((resolve) => child.on("close", resolve));

// The client refuses unknown methods by itself, so the tests also see what came before it.
const [forClient, forTests] = Readable.toWeb(child.stdout).tee();
createInterface(Readable.fromWeb(forTests)).on("line", (line) => report({ line }));

const editor = acp
  .client({ name: "test" })
  .onNotification("session/update", ({ params }) => report(params))
  .onRequest("session/request_permission", ({ params }) => {
    const { optionId } = params.options.find((option) => option.kind === "allow_once");
    return { outcome: { outcome: "selected", optionId } };
  })
  .onRequest("fs/read_text_file", () => ({ content: "the host's file" }))
  .onRequest("fs/write_text_file", () => ({}))
  .onRequest("terminal/create", () => ({ terminalId: "1" }));
const { agent } = editor.connect(acp.ndJsonStream(Writable.toWeb(child.stdin), forClient));

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === null) await agent.notify(method, params);
  else
    agent.request(method, params).then(
      (result) => report({ id, result }),
      (error) => report({ id, error: error.message }),
    );
}
child.stdin.end();
process.exitCode = await exited;
