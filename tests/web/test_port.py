"""What an open tab lives through, and what it gives to whoever holds the port while the daemon is down."""

import os
import pty
import re
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from hooktrace import liveness
from tests.support.installation import install_copy
from tests.support.machine import eventually
from tests.support.service import free_port
from tests.web.view import View, request

SECRET = re.compile(r"[\w-]{32,}")
STAND_IN_PAGE = b"<title>Stand-in</title><script>navigator.serviceWorker.register('/worker.js')</script>"
STAND_IN_WORKER = b"""addEventListener('fetch', (event) => event.respondWith(
    new Response('<title>Stand-in</title>', {headers: {'Content-Type': 'text/html'}})))"""
READ_STORAGE = "JSON.stringify([localStorage, sessionStorage, document.cookie])"


@pytest.fixture
def view(machine):
    machine.env["HOOKTRACE_LISTEN"] = f"127.0.0.1:{free_port()}"
    return View(machine)


@contextmanager
def stand_in(view):
    """Another server on the daemon's port. Yields the requests that it has received."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(f"{self.path}\n{self.headers}")
            is_worker = self.path == "/worker.js"
            self.send_response(200)
            self.send_header("Content-Type", "text/javascript" if is_worker else "text/html")
            self.end_headers()
            self.wfile.write(STAND_IN_WORKER if is_worker else STAND_IN_PAGE)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", urlsplit(view.origin).port), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield received
        finally:
            server.shutdown()


def opens(view, token):
    return {view.request(path, {"Authorization": f"Bearer {token}"}).status for path in ("/api/live", "/metrics")} != {
        401
    }


def given_to_the_browser(machine):
    """What `hooktrace ui` opens."""
    program, opened = machine.folder / "browser", machine.folder / "opened"
    program.write_text(f'#!/bin/sh\nprintf %s "$1" >{opened}\n')
    program.chmod(0o700)
    machine.run("ui", env={"BROWSER": str(program)})
    assert machine.home.web_token.read_text() not in opened.read_text(), "other users can list a command line"
    return opened.read_text()


def address_in_the_browser(machine):
    redirect = Path(given_to_the_browser(machine).removeprefix("file://")).read_text()
    return redirect.partition("url=")[2].removesuffix('">')


def expect_to_follow(page, view):
    view.open_session("afterwards")
    expect(page.locator(".card h3")).to_have_text("afterwards")


@pytest.mark.parametrize("ending", ["stop", "kill"])
@pytest.mark.parametrize("is_port_given_back", [True, False])
def test_nothing_that_an_open_tab_sends_or_keeps_opens_the_next_daemon(view, page, visit, ending, is_port_given_back):
    visit(view)
    first_token = view.token
    view.machine.run("stop") if ending == "stop" else view.machine.daemon().kill()
    expect(page.get_by_role("alert")).to_contain_text("The daemon is not answering")
    with stand_in(view) as received:
        eventually(lambda: received)
        page.reload()
        expect(page).to_have_title("Stand-in")
        taken = set(SECRET.findall("\n".join([*received, page.evaluate(READ_STORAGE)])))
        if not is_port_given_back:
            view.start()
    view.start()
    assert first_token in taken
    assert [token for token in taken if opens(view, token)] == []
    assert opens(view, view.token)


def test_a_page_left_open_by_the_stand_in_does_not_see_the_next_token(view, page, visit):
    view.machine.run("stop")
    with stand_in(view):
        left_open = page.context.new_page()
        left_open.add_init_script("navigator.serviceWorker.register = () => {}")
        left_open.goto(view.origin)
    view.start()
    visit(view)
    assert view.token in page.evaluate(READ_STORAGE)
    assert view.token not in left_open.evaluate(READ_STORAGE)


def test_ui_opens_an_origin_that_the_stand_ins_service_worker_does_not_control(view, page):
    page.goto(first := address_in_the_browser(view.machine))
    expect(page.locator("#connection")).to_have_text("Connected")
    view.machine.run("stop")
    with stand_in(view):
        page.reload()
        page.evaluate("navigator.serviceWorker.ready.then(() => true)")
    second, tab = address_in_the_browser(view.machine), page.context.new_page()
    tab.goto(first)
    expect(tab).to_have_title("Stand-in")
    tab.goto(second)
    expect(tab.locator("#connection")).to_have_text("Connected")
    assert urlsplit(second).fragment.removeprefix("token=") not in page.evaluate(READ_STORAGE)

    another = page.context.new_page()
    another.goto(tab.url)
    expect(another.locator("#connection")).to_have_text("Connected")


def test_a_terminal_is_given_the_browsers_address(view):
    ours, theirs = pty.openpty()
    subprocess.run([*view.machine.program, "ui", "--no-open"], stdout=theirs, env=view.machine.env, check=True)
    assert os.read(ours, 4096).decode().strip() == address_in_the_browser(view.machine)
    os.close(ours)
    os.close(theirs)


def test_both_addresses_of_localhost_are_the_daemons(view):
    try:
        free_port("::1")
    except OSError:
        pytest.skip("optional data: this machine has no IPv6")
    assert request(view.origin.replace("127.0.0.1", "[::1]"), "/").status == 200


def test_a_tab_goes_on_after_a_reload_of_the_settings(machine, page, visit):
    view = View(machine)
    visit(view)
    machine.configure(team="changed")
    machine.run("flush")
    assert 'team="changed"' in machine.metrics()
    expect_to_follow(page, view)


def test_a_new_listen_setting_ends_the_token(machine):
    del machine.env["HOOKTRACE_LISTEN"]
    machine.configure(listen=f"127.0.0.1:{free_port()}")
    view = View(machine)
    first_origin, first_token = view.origin, view.token
    machine.configure(listen=f"127.0.0.1:{free_port()}")
    view.start()
    assert view.origin != first_origin
    assert not opens(view, first_token)


def test_a_tab_goes_on_after_an_upgrade_that_removes_the_old_files_first(machine, page, tmp_path):
    package = install_copy(machine, tmp_path / "venv")
    view = View(machine)
    page.goto(given_to_the_browser(machine))
    expect(page.locator("#connection")).to_have_text("Connected")
    package.rename(tmp_path / "removed")
    eventually(lambda: "upgraded or removed" in machine.home.log.read_text())
    (tmp_path / "removed/__init__.py").write_text('__version__ = "99.0"\n')
    with page.expect_event("load"):
        (tmp_path / "removed").rename(package)
    assert liveness.read_info(machine.home).version == "99.0"
    expect_to_follow(page, view)


@pytest.mark.parametrize("command", ["install", "flush"])
def test_a_tab_goes_on_when_another_installation_takes_over(view, page, visit, tmp_path, command):
    visit(view)
    (install_copy(view.machine, tmp_path / "venv") / "__init__.py").write_text('__version__ = "99.0"\n')
    view.machine.run(command)
    assert liveness.read_info(view.machine.home).version == "99.0"
    expect_to_follow(page, view)
