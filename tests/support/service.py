"""Outside servers as child processes on loopback."""

import socket
import subprocess

from tests.support.machine import clean_environment, eventually


def free_port(host="127.0.0.1"):
    with socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service:
    """Ready once all of `ports` accept connections. It can be stopped and started again."""

    def __init__(self, command, folder, ports, env=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.command, self.folder, self.ports = list(map(str, command)), folder, ports
        self.env, self.log, self.process = clean_environment(folder) | (env or {}), folder / "output.log", None

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            eventually(self._is_ready, timeout=90)
        except BaseException:
            self.stop()
            raise
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()[-3000:]
        return all(map(is_listening, self.ports))

    def stop(self):
        if self.process:
            self.process.terminate()
            try:
                self.process.wait(20)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
