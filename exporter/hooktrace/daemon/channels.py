"""Sends a notification to the desktop and to the user's Apprise URLs."""

import html
import logging
import subprocess
import sys
import threading

from hooktrace.config import Notify

TITLE = "Claude Code"
APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
log = logging.getLogger(__name__)


def send_in_background(settings: Notify, body: str) -> None:
    if settings.urls:
        threading.Thread(target=_to_urls, args=(settings, body), daemon=True).start()
    if settings.desktop:
        threading.Thread(target=_to_desktop, args=(body,), daemon=True).start()


def _to_urls(settings: Notify, body: str) -> None:
    import apprise

    for number, url in enumerate(settings.urls, 1):
        if not apprise.Apprise(url.get_secret_value()).notify(body, TITLE, body_format="text"):
            log.warning("A notification to URL %d of notify.urls was not delivered.", number)


def _to_desktop(body: str) -> None:
    # Apprise's desktop channels need compiled extras that pip does not bring.
    try:
        if sys.platform == "darwin":
            # macOS lets only a signed app notify, which most Pythons are not.
            subprocess.run(["osascript", "-e", APPLESCRIPT, TITLE, body], check=True, capture_output=True, timeout=30)
        else:
            import asyncio

            from desktop_notifier import DesktopNotifier

            shown = threading.Event()
            # Notification servers read the body as markup.
            text = html.escape(body, quote=False)
            asyncio.run(DesktopNotifier("hooktrace", app_icon=None).send(TITLE, text, on_dispatched=shown.set))
            if not shown.is_set():
                log.warning("No desktop notification could be shown: no notification service answered on D-Bus.")
    except Exception as error:
        log.warning("No desktop notification could be shown (%s).", type(error).__name__)
