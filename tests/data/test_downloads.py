import gzip
import hashlib
import http.server
import threading
from types import SimpleNamespace

import idx2numpy
import numpy as np
import pooch
import pytest
from data_files import IMAGES, load

from optexp.data import standard
from optexp.support.errors import BadInput

ARRAYS = {"train-images-idx3-ubyte.gz": IMAGES, "train-labels-idx1-ubyte.gz": (np.arange(40) % 10).astype("uint8")}
FILES = {name: gzip.compress(idx2numpy.convert_to_string(array)) for name, array in ARRAYS.items()}


class Flaky(http.server.BaseHTTPRequestHandler):
    """Meets each of the server's `faults` in turn, and then serves properly."""

    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        contents = FILES[self.path.strip("/")]
        self.send_response(503 if fault == "busy" else 200)
        self.send_header("Content-Length", str(len(contents)))
        self.end_headers()
        self.wfile.write({"cut": contents[:20], "garbled": contents[::-1]}.get(fault, contents))


@pytest.fixture
def server(tmp_path, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        checksums = {name: f"md5:{hashlib.md5(contents).hexdigest()}" for name, contents in FILES.items()}
        monkeypatch.setitem(standard.DOWNLOADS, "fashion_mnist", (f"http://127.0.0.1:{server.server_port}/", checksums))
        monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=lambda seconds: None))
        monkeypatch.setenv("OPTEXP_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_a_download_retries_shows_progress_and_happens_once(server, capsys):
    server.faults = ["busy", "cut", "garbled"]
    first = load(None, name="fashion_mnist")
    assert first.preprocessing.class_names[9] == "Ankle boot"
    assert "100%" in capsys.readouterr().err
    server.faults = ["busy"]
    assert (load(None, name="fashion_mnist").digest, server.faults) == (first.digest, ["busy"])


@pytest.mark.parametrize("fault", ["busy", "garbled"])
def test_a_download_that_keeps_failing_says_what_to_put_where(server, tmp_path, fault):
    server.faults = [fault] * 9
    with pytest.raises(BadInput, match=r"Put train-images.* in .*fashion_mnist"):
        load(None, name="fashion_mnist")
    assert not any((tmp_path / "fashion_mnist").iterdir())
