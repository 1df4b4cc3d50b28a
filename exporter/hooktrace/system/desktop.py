"""Desktop notifications. Apprise's own desktop channels need compiled extras that pip does not bring."""

import html
import subprocess
import sys
import threading

_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


def notify(title: str, body: str) -> bool:
    """Whether a notification service took it."""
    if sys.platform == "darwin":
        # macOS lets only a signed app notify, which most Pythons are not.
        subprocess.run(["osascript", "-e", _APPLESCRIPT, title, body], check=True, capture_output=True, timeout=30)
        return True
    import asyncio

    from desktop_notifier import DesktopNotifier

    shown = threading.Event()
    # Notification servers read the body as markup.
    text = html.escape(body, quote=False)
    asyncio.run(DesktopNotifier("hooktrace", app_icon=None).send(title, text, on_dispatched=shown.set))
    return shown.is_set()
