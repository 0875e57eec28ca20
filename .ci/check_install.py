"""Install groundwire outside the checkout, from a wheel and from a git URL, and run the main job as a user would."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

CHECKOUT = Path(__file__).resolve().parents[1]
UV = [Path(sys.executable).with_name("uv"), "--quiet", "--system-certs"]
GROUNDWIRE = Path("venv/bin/groundwire")
CASE = {
    "answer": "The mill dates from 1820. Tours cost 9 pounds.",
    "context": "It opened in 1820. Tours cost 6 pounds.",
}
START_SECONDS = 300


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == status, f"{command} exited with {done.returncode}:\n{done.stderr}"
    return done


def install(*arguments):
    run(*UV, "pip", "install", "--python", "venv", *arguments)


def built_wheel():
    """By way of the source distribution, so that it is checked too."""
    run(*UV, "build", "--python", sys.executable, "--out-dir", "dist", CHECKOUT)
    (wheel,) = Path("dist").absolute().glob("*.whl")
    tracked = run("git", "-C", CHECKOUT / "src", "ls-files").stdout.splitlines()
    assert not (missing := set(tracked) - set(zipfile.ZipFile(wheel).namelist())), f"The wheel lacks {missing}."
    return wheel


def check_the_command():
    lines = run(GROUNDWIRE, "check", CHECKOUT / "examples" / "answers.jsonl").stdout.splitlines()
    assert {"grounded", "hallucinated"} <= {json.loads(line)["verdict"] for line in lines}
    page = run(GROUNDWIRE, "check", "--answer", CASE["answer"], "--context", CASE["context"], "--format", "html").stdout
    assert "Tours cost 9 pounds." in page and "<script" in page


def check_the_server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def fetch(path, body=None):
        request = Request(f"http://127.0.0.1:{port}{path}", body, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=120) as reply:
            return reply.read().decode()

    with subprocess.Popen([GROUNDWIRE, "serve", "--port", str(port)]) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while True:
                try:
                    fetch("/health")
                    break
                except OSError:
                    assert server.poll() is None and time.monotonic() < deadline, "The server did not start."
                    time.sleep(0.2)
            assert "<textarea" in fetch("/")
            assert json.loads(fetch("/v1/check", json.dumps(CASE).encode()))["sentences"][1]["status"] == "contradicted"
        finally:
            server.terminate()


def main():
    os.environ.pop("PYTHONPATH", None)
    wheel = built_wheel()
    run(*UV, "venv", "--python", sys.executable, "venv")
    install(wheel)
    assert not list(Path("venv").glob("lib/*/site-packages/torch")), "The main job must not need torch."
    check_the_command()
    assert "'.[serve]'" in run(GROUNDWIRE, "serve", status=3).stderr
    install(f"groundwire[serve] @ {wheel.as_uri()}")
    check_the_server()
    install("--reinstall-package", "groundwire", f"groundwire[serve] @ git+{CHECKOUT.as_uri()}")
    check_the_command()
    check_the_server()
    print("The wheel and the git URL both install, check answers and serve the page.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
