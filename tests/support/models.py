"""Mocks of the makers' model APIs. Given TASK, each has its agent run COMMAND, then says DONE."""

import gzip
import json

import accounts
import api
import forge

COPILOT = "api.individual.githubcopilot.com"
HOSTS = ["api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com"]
HOSTS += ["openrouter.ai", COPILOT]

TASK = "Sign the guest book"
COMMAND = "echo signed >>book.txt"
DONE = "Quite-finished"
# What each reply says that it took.
INPUT, OUTPUT, CACHED = 1200, 34, 560
# The next replies below /scripted: each a body, a status and headers.
SCRIPT = []


def events(*objects):
    for each in objects:
        name = f"event: {each['type']}\n" if "type" in each else ""
        yield f"{name}data: {json.dumps(each)}\n\n".encode()


class Model(accounts.Accounts, api.Api, forge.Forge):
    def parse(self):
        zipped = self.headers["Content-Encoding"] == "gzip"
        self.text = (gzip.decompress(self.body) if zipped else self.body).decode()
        self.server.internet.prompts.append(self.text)
        return json.loads(self.text)

    def wants_command(self, tool, result):
        return TASK in self.text and f'"{tool}"' in self.text and f'"{result}"' not in self.text

    def serve_v1(self):
        path = self.path.split("?")[0]
        if path == "/v1/messages":
            self.answer_claude(self.parse())
        elif path == "/v1/responses" and self.headers["Upgrade"]:
            api.accept_websocket(self)
            while (body := api.receive_message(self)) is not None:
                self.body = body
                for event in self.answer_codex(self.parse()):
                    api.send_message(self, json.dumps(event).encode())
        elif path == "/v1/responses":
            self.stream(events(*self.answer_codex(self.parse())))
        elif path == "/v1/oauth/token":
            self.serve_token()
        elif path == "/v1/chat/completions":
            self.serve_chat()
        else:
            self.reply({}, 404)

    def serve_api(self):
        if self.headers["Host"] == "openrouter.ai":
            return self.serve_chat()
        super().serve_api()

    def serve_copilot_internal(self):
        """What GitHub's API says of a token's plan, and of its administrators' settings."""
        if self.path != "/copilot_internal/user":
            return self.reply({"message": "Not Found"}, 404)
        endpoints = {"api": f"https://{COPILOT}"}
        endpoints["telemetry"] = endpoints["api"].replace("api", "telemetry", 1)
        plan = {"copilot_plan": "individual", "chat_enabled": True, "is_mcp_enabled": True}
        self.reply({"login": "tester", "endpoints": endpoints, **plan})

    def serve_models(self):
        """Copilot's."""
        limits = {"max_context_window_tokens": 200000, "max_prompt_tokens": 128000}
        supports = {"tool_calls": True, "streaming": True}
        model = {"id": "claude-sonnet-4.6", "name": "Mock", "model_picker_enabled": True}
        model["capabilities"] = {"type": "chat", "limits": limits, "supports": supports}
        model.update(policy={"state": "enabled"}, supported_endpoints=["/chat/completions"])
        self.reply({"data": [model]})

    def call_of_bash(self):
        """What opencode, Copilot and pi give their shell's tool, if it is time for that."""
        if self.wants_command("bash", "call_1"):
            return {"command": COMMAND, "description": "Sign"}

    def serve_chat(self):
        request = self.parse()
        if not request.get("stream"):
            text = request["messages"][0]["content"]
            return self.reply({"choices": [{"message": {"content": f"You said: {text}"}}]})
        delta, reason = {"content": DONE}, "stop"
        if call := self.call_of_bash():
            function = {"name": "bash", "arguments": json.dumps(call)}
            call = {"index": 0, "id": "call_1", "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT}
        usage.update(total_tokens=INPUT + OUTPUT, prompt_tokens_details={"cached_tokens": CACHED})
        chunk = {"id": f"chat_{len(self.text)}", "model": request["model"], "created": 1}
        chunk["object"] = "chat.completion.chunk"
        first = {"index": 0, "delta": {"role": "assistant", **delta}}
        last = {"index": 0, "delta": {}, "finish_reason": reason}
        chunks = {**chunk, "choices": [first]}, {**chunk, "choices": [last], "usage": usage}
        self.stream([*events(*chunks), b"data: [DONE]\n\n"])

    def serve_scripted(self):
        body, status, headers = SCRIPT.pop(0)
        self.reply(body, status, **headers)

    def serve_backend_api(self):
        """Where Codex has its models with a subscription."""
        if self.path.endswith("/accounts/check"):
            free = ["workspace_backend_origin", "account_routing_override"]
            workspace = {"id": accounts.ID, **dict.fromkeys(free, "NO_CONSTRAINT")}
            return self.reply({"accounts": [workspace]})
        self.path = self.path.replace("/backend-api/codex/", "/v1/")
        self.serve_v1()

    def serve_v1internal(self):
        """And where Gemini has them."""
        if "loadCodeAssist" in self.path:
            project = self.parse().get("cloudaicompanionProject")
            self.reply({"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": project})
        elif "enerateContent" in self.path:
            self.serve_v1beta(lambda answer: {"response": answer})
        else:
            self.reply({})

    def steps_for_claude(self):
        """Each is a tool's name and its input. A test may add tasks of its own."""
        tasks = {TASK: [("Bash", {"command": COMMAND})], **self.server.internet.tasks}
        return next((steps for task, steps in tasks.items() if task in self.text), [])

    def answer_claude(self, request):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
        done = self.text.count('"tool_result"')
        calls = '"Bash"' in self.text and self.steps_for_claude()[done:]
        if not done and (call := self.call_of_bash()):
            calls = [("bash", call)]
        if calls:
            block = {"type": "tool_use", "id": f"toolu_{done}", "name": calls[0][0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(calls[0][1])}
        usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "cache_read_input_tokens": CACHED}
        message = {"id": f"msg_{len(self.text)}", "type": "message", "role": "assistant"}
        message.update(model=request["model"], content=[], usage=usage)
        stop = {"stop_reason": "tool_use" if calls else "end_turn"}
        self.stream(
            events(
                {"type": "message_start", "message": message},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": stop, "usage": usage},
                {"type": "message_stop"},
            )
        )

    def answer_codex(self, request):
        content = [{"type": "output_text", "text": DONE}]
        item = {"type": "message", "role": "assistant", "id": "msg_1", "content": content}
        # The adapter for editors quotes the task when it asks for a title, in a format of its own.
        wants_title = request.get("text", {}).get("format")
        if TASK in self.text and '"call_1"' not in self.text and not wants_title:
            item = {"type": "function_call", "call_id": "call_1", "name": "exec_command"}
            item["arguments"] = json.dumps({"cmd": COMMAND})
        response = {"id": f"resp_{len(self.text)}"}
        yield {"type": "response.created", "response": response}
        if request.get("generate", True):
            yield {"type": "response.output_item.done", "item": item}
        usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
        usage["input_tokens_details"] = {"cached_tokens": CACHED}
        yield {"type": "response.completed", "response": {**response, "usage": usage}}

    def serve_v1beta(self, wrap=dict):
        self.parse()
        part = {"text": DONE}
        if "application/json" in self.text and "responseMimeType" in self.text:
            verdict = {"complexity_reasoning": "small", "complexity_score": 1}
            part = {"text": json.dumps({**verdict, "reasoning": "small", "model_choice": "flash"})}
        elif self.wants_command("run_shell_command", "functionResponse"):
            part = {"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": INPUT, "candidatesTokenCount": OUTPUT}
        usage["cachedContentTokenCount"] = CACHED
        answer = wrap({"candidates": [candidate], "totalTokens": 1, "usageMetadata": usage})
        self.stream(events(answer)) if "alt=sse" in self.path else self.reply(answer)
