"""Servers on the loopback address, standing in for the hub, data hosts and model servers."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def answering(answer):
    """`answer` maps a request's path, headers and body to a status, headers and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = answer(self.path, self.headers, sent)
            self.send_response(status)
            for name, value in ({"Content_Length": len(body)} | headers).items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def serving(status, body=b"", **headers):
    return answering(lambda *_: (status, headers, body))


def serving_files(files):
    return answering(lambda path, *_: (200, {}, files[path]) if path in files else (404, {}, b""))


def completion(content, finish_reason="stop", tokens=1, **message):
    """A chat completion with one choice."""
    message["content"] = content
    choice = {"index": 0, "finish_reason": finish_reason, "message": message}
    return {"choices": [choice], "usage": {"completion_tokens": tokens}}


def chat_server(reply):
    """`reply` maps a request's JSON and headers to a text, a completion, or an error.

    An error is a status with a message, or with all the error's fields.
    """

    def answer(_, headers, body):
        result = reply(json.loads(body), headers)
        if isinstance(result, str):
            choice = {"index": 0, "finish_reason": "stop", "message": {"content": result}}
            status, content = 200, {"choices": [choice]}
        elif isinstance(result, dict):
            status, content = 200, result
        else:
            status, error = result
            content = {"error": {"message": error} if isinstance(error, str) else error}
        kinds = {"Content_Type": "application/json", "Retry_After_Ms": 1}
        return status, kinds, json.dumps(content).encode()

    return answering(answer)
