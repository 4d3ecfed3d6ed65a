"""`dragpush serve`, as a process."""

import json
import re
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

from tests.terminal import COMMAND


class Server(NamedTuple):
    process: subprocess.Popen
    port: int

    def __call__(self, route, body=None, **headers):
        """The status and the reply."""
        data = json.dumps(body) if isinstance(body, dict) else body
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request("GET" if body is None else "POST", route, data, headers)
            response = connection.getresponse()
            text, is_json = response.read().decode(), "json" in response.getheader("content-type")
            return response.status, json.loads(text) if is_json else text

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def listening(*arguments):
    """A command that serves, once it has said where."""
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if "http://" in line)
            yield Server(process, int(re.search(r"127\.0\.0\.1:(\d+)", line)[1]))
        finally:
            process.kill()


def serving(model, path):
    model.save(path)
    return listening("serve", path, "--port", 0)
