"""The examples for front servers as they ship, with only addresses and file names changed."""

import os
import re
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import trustme

from tests.support.servers import free_port, is_listening, wait_until
from tests.support.wire import Wire

EXAMPLES = Path(__file__).parents[2] / "examples"

NGINX_MAIN = """
daemon off; master_process off; pid nginx.pid;
events {{ worker_connections 4096; }}
http {{
    access_log off;
    {temporary}
    include site.conf;
}}
"""


def example(name, ports):
    """An example's text, with each of its loopback ports replaced by the one in `ports`."""
    text = (EXAMPLES / name).read_text()
    return re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(ports[int(port[0])]), text)


class Front:
    def __init__(self, folder, port=None):
        self.folder, self.port = folder, port or free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        authority = trustme.CA()
        certificate = authority.issue_cert("*.example.com")
        certificate.cert_chain_pems[0].write_to_path(folder / "www.example.com.pem")
        certificate.private_key_pem.write_to_path(folder / "www.example.com.key")
        self._tls = ssl.create_default_context()
        authority.configure_trust(self._tls)

    def connect(self):
        with Wire.to(self.port, "127.0.0.2") as plain:
            return Wire(self._tls.wrap_socket(plain.socket, server_hostname="www.example.com"))

    def request(self, target="/", method="GET", headers=None, body=None):
        with self.connect() as wire:
            host = {"Host": f"www.example.com:{self.port}"}
            return wire.request(target, method, host | (headers or {}), body)

    @contextmanager
    def running(self, *command):
        homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(self.folder))
        log = self.folder / "front.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, cwd=self.folder, stderr=output, env=os.environ | homes
            )
        try:
            wait_until(lambda: process.poll() is not None or is_listening(self.port), 60)
            assert process.poll() is None, log.read_text()
            yield self
        finally:
            process.terminate() if "varnish" in command[0] else process.kill()  # It has a child.
            process.wait()


def nginx(program, folder, ports, port=None, file="nginx/site.conf"):
    front = Front(folder, port)
    site = re.sub("/etc/ssl|/run/webmcp", str(folder), example(file, ports))
    (folder / "site.conf").write_text(site.replace("listen 443", f"listen 127.0.0.1:{front.port}"))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(NGINX_MAIN.format(temporary=temporary))
    return front.running(program, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr")


def caddy(program, folder, ports, file="caddy/Caddyfile"):
    front = Front(folder)
    local = (
        "{\nadmin off\nauto_https off\nocsp_stapling off\n}\n"
        f"www.example.com:{front.port}, shop.example.com:{front.port} {{\n"
        "bind 127.0.0.1\ntls www.example.com.pem www.example.com.key"
    )
    text = re.sub(r"^[^#\s].* \{$", local, example(file, ports), flags=re.MULTILINE)
    (folder / "Caddyfile").write_text(text.replace("proxy:8080", f"127.0.0.1:{ports[8080]}"))
    return front.running(program, "run", "--config", "Caddyfile")


def varnish(program, folder, ports):
    """It speaks no TLS, so clients use `Wire.to(front.port)`."""
    front = Front(folder)
    (folder / "default.vcl").write_text(example("varnish/default.vcl", ports))
    files = ["-f", str(folder / "default.vcl"), "-n", str(folder / "state")]
    options = ["-F", "-j", "none", "-T", "none", "-s", "malloc,8m", "-p", "thread_pool_min=10"]
    return front.running(program, *options, *files, "-a", f"127.0.0.1:{front.port}")
