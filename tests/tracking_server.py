"""MLflow's own tracking server on a free port. Each line on stdin stops it, starts it, or makes it refuse writes."""

import logging
import os
import sys
import threading
from pathlib import Path

from werkzeug.exceptions import Forbidden
from werkzeug.serving import make_server

READING = ("search", "get-history")


def main(folder):
    os.environ |= {
        "_MLFLOW_SERVER_FILE_STORE": f"sqlite:///{folder / 'mlflow.db'}",
        "_MLFLOW_SERVER_ARTIFACT_ROOT": "mlflow-artifacts:/",
        "_MLFLOW_SERVER_SERVE_ARTIFACTS": "true",
        "_MLFLOW_SERVER_ARTIFACT_DESTINATION": str(folder / "mlartifacts"),
    }
    from mlflow.server import app

    logging.disable(logging.CRITICAL)
    order = "start"

    def guarded(request, respond):
        writes = request["REQUEST_METHOD"] != "GET" and not request["PATH_INFO"].endswith(READING)
        return (Forbidden() if order == "forbid" and writes else app)(request, respond)

    server, port = None, 0
    while order:
        if order == "stop":
            server.shutdown()
            server.server_close()
            server = None
        elif server is None:
            server = make_server("127.0.0.1", port, guarded)
            port = server.port
            threading.Thread(target=server.serve_forever, daemon=True).start()
        print(port, flush=True)
        order = sys.stdin.readline().strip()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
