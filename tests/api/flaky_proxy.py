"""A proxy that loses the reply to the first POST, and answers the second with a 503."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class FlakyProxyHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_reply(self.forward_request())

    def do_POST(self):
        response = self.forward_request()
        self.server.posts += 1
        if self.server.posts == 2:
            self.send_error(503)
        elif self.server.posts > 2:
            self.send_reply(response)

    def forward_request(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        client = self.server.target.create_client()
        return client.request(self.command, self.path, content=body, headers=dict(self.headers))

    def send_reply(self, response):
        self.send_response(response.status_code)
        self.end_headers()
        self.wfile.write(response.content)

    def log_message(self, *_):
        pass


@contextmanager
def run_flaky_proxy():
    with HTTPServer(("127.0.0.1", 0), FlakyProxyHandler) as proxy:
        proxy.url, proxy.posts = f"http://127.0.0.1:{proxy.server_port}", 0
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
