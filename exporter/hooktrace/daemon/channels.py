"""Sends a notification to the desktop and to the user's Apprise URLs."""

import logging
import threading
import time

from hooktrace.config import Notify
from hooktrace.system import desktop

TITLE = "Claude Code"
THREAD_NAME = "notification"
LONGEST_FINISH_SECONDS = 10
log = logging.getLogger(__name__)


def send_in_background(settings: Notify, for_urls: str, for_desktop: str) -> None:
    if settings.urls:
        threading.Thread(target=_to_urls, args=(settings, for_urls), name=THREAD_NAME, daemon=True).start()
    if settings.desktop:
        threading.Thread(target=_to_desktop, args=(for_desktop,), name=THREAD_NAME, daemon=True).start()


def finish_sending() -> None:
    """A message counts as sent once it is on its way, so the daemon must not end under it."""
    deadline = time.monotonic() + LONGEST_FINISH_SECONDS
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME:
            thread.join(max(0, deadline - time.monotonic()))


def _to_urls(settings: Notify, body: str) -> None:
    import apprise

    for number, url in enumerate(settings.urls, 1):
        if not apprise.Apprise(url.get_secret_value()).notify(body, TITLE, body_format="text"):
            log.warning("A notification to URL %d of notify.urls was not delivered.", number)


def _to_desktop(body: str) -> None:
    try:
        if not desktop.notify(TITLE, body):
            log.warning("No desktop notification could be shown: no notification service answered on D-Bus.")
    except Exception as error:
        log.warning("No desktop notification could be shown (%s).", type(error).__name__)
