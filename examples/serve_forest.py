"""Answers HTTP requests on this machine with a trained forest's predictions.

    python -m examples.serve_forest model.json --port 8000
    curl localhost:8000 --data '[[5.1, 3.5, null, 0.2]]'

A request is a JSON list of rows, with null for a missing value. The threads share one function.
"""

import argparse
import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

import trigon

MOST_BYTES = 2**26


def make_server(model: trigon.Forest, port: int) -> ThreadingHTTPServer:
    # Requests run side by side, so each takes one thread.
    score = trigon.compile("score", threads=1).score.bind(model=model)
    score(np.zeros((1, model.features)))  # Compiles before the first request.

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            try:
                size = int(self.headers.get("Content-Length", 0))
                if not 0 <= size <= MOST_BYTES:
                    raise ValueError(f"a request may have at most {MOST_BYTES} bytes")
                rows = np.array(json.loads(self.rfile.read(size)), np.float64)
                status, answer = HTTPStatus.OK, score(rows).tolist()
            except (TypeError, ValueError) as error:  # A trigon.Error is a ValueError.
                status, answer = HTTPStatus.BAD_REQUEST, {"error": str(error)}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="XGBoost's JSON or UBJSON, or LightGBM's text")
    parser.add_argument("--port", type=int, default=8000)
    arguments = parser.parse_args()
    with make_server(trigon.Forest.load(arguments.model), arguments.port) as server:
        print(f"Listening on port {server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
