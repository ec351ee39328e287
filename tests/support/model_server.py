"""A scripted model behind an OpenAI-compatible server on loopback."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = 100
"""What each reply is said to have cost."""
_ROLES = {"You grade": "judge", "An agent followed": "reflect", "Propose small": "propose"}


@dataclass
class Request:
    body: dict

    def _said(self, role):
        return [each["content"] for each in self.body["messages"] if each["role"] == role]

    @property
    def role(self):
        instructions = " ".join(self._said("system"))
        if self.body.get("tools") and "Load the skill before" not in instructions:
            return "trigger"
        return next((role for words, role in _ROLES.items() if words in instructions), "answer")

    @property
    def prompt(self):
        return self._said("user")[0]

    @property
    def material(self):
        return json.loads(self.prompt)

    @property
    def skill(self):
        """What the tools have given it."""
        return "".join(self._said("tool"))

    @property
    def is_retry(self):
        return len(self._said("user")) > 1


@dataclass
class Call:
    tool: str
    arguments: dict


LOAD = Call("load_skill", {"package": "team/demo"})


class ModelServer:
    """Each role's script takes a `Request`, and gives a text, JSON, a `Call` or an HTTP status.

    Unless told otherwise it loads the skill and answers with its text, and its judge looks for each
    expectation's last word in the answer.
    """

    def __init__(self):
        self.requests = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                model.requests.append(request)
                model.key = self.headers["Authorization"]
                reply = getattr(model, request.role)(request)
                failed = isinstance(reply, int)
                self.send_response(reply if failed else 200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                body = {"error": {"message": "scripted trouble"}} if failed else _completion(reply)
                self.wfile.write(json.dumps(body).encode())

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.handle_error = lambda *_: None  # a client that was killed
        self.flags = ["--model", "scripted", "--base-url", f"http://127.0.0.1:{self.http.server_port}/v1"]
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.http.shutdown()
        self.http.server_close()

    def asked(self, *roles):
        return [request for request in self.requests if request.role in roles]

    def answer(self, request):
        return request.skill or (LOAD if request.body.get("tools") else "I do not know.")

    def trigger(self, request):
        return LOAD if "demo" in request.prompt else "Hello."

    def judge(self, request):
        answer, wanted = request.material["answer"], request.material["expectations"].values()
        return {"verdicts": [{"evidence": "Seen.", "passed": each.split()[-1] in answer} for each in wanted]}

    def reflect(self, request):
        return {"lessons": ["Say more."]}

    def propose(self, request):
        return {"edits": []}


def _completion(reply):
    message = {"role": "assistant", "content": None}
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        message["tool_calls"] = [{"id": "call", "type": "function", "function": function}]
    else:
        message["content"] = reply if isinstance(reply, str) else json.dumps(reply)
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": TOKENS - 10, "completion_tokens": 10, "total_tokens": TOKENS},
    }
