"""Starts and ends `cleaved` processes on loopback."""

import json
import subprocess

from harness import BIN, CLEAVE, fresh_name, result


class Daemon:
    def __init__(self, *options, prefix=(), **popen):
        self.log_path = fresh_name("log").absolute()
        with open(self.log_path, "w") as log:
            words = [*prefix, BIN / "cleaved", "--threads", 1, *options]
            self.process = subprocess.Popen(map(str, words), stdout=subprocess.PIPE, stderr=log, text=True, **popen)
        self.address = None

    def ready(self):
        word, _, self.address = self.process.stdout.readline().strip().partition(" ")
        assert word == "ready", self.log()
        return self

    def log(self):
        return self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Cluster:
    """Ends all processes that it started."""

    def __init__(self):
        self.nodes = []
        self.clients = []

    def spawn(self, *options, **keywords):
        self.nodes.append(Daemon(*options, **keywords))
        return self.nodes[-1]

    def start(self, count, *options):
        for _ in range(count):
            self.spawn(*options, *(["--join", self.nodes[0].address] if self.nodes else [])).ready()
        return self.nodes

    @property
    def option(self):
        return ["--cluster", self.nodes[0].address]

    def status(self):
        return result("cluster", "status", *self.option)

    def client(self, *words):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.clients.append(subprocess.Popen([CLEAVE, *map(str, words), *self.option], text=True, **pipes))
        return self.clients[-1]

    def converse(self):
        """A function that runs one command in a shell that stays open."""
        process = self.client("shell", "--json")

        def run(command):
            print(command, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or process.stderr.read())

        return run

    def end(self):
        for process in self.clients + [node.process for node in self.nodes]:
            if process.returncode is None:
                process.kill()
                process.communicate()
