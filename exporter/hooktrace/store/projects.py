"""`sessions.project` is a project's name, with as much of its path as tells it from others of that name."""

from hooktrace.store.database import Database


def name_of(label: str) -> str:
    """What spans and metrics call it."""
    return label.rpartition("/")[2]


MATCHES = """(:project IN ('', project) OR substr('/' || folder, -length(:project) - 1) = '/' || :project
    OR folder = :project)"""
"""SQL for sessions of the project with this label, or whose folder ends like this."""


def _label(name: str, folder: str, others: set[str]) -> str:
    parents = folder.split("/")[:-1]
    rivals = [other.split("/")[:-1] for other in others]
    for count in range(1, len(parents) + 1):
        if all(rival[-count:] != parents[-count:] for rival in rivals):
            return "/".join([*parents[-count:], name]) if rivals else name
    return "/".join([*parents, name])


def assign(db: Database, key: int, name: str, folder: str) -> None:
    """Call inside a transaction. A session stored by 0.1.0 has no folder, and keeps the bare name."""
    label, before = db.execute("SELECT project, folder FROM sessions WHERE key = ?", (key,)).fetchone()
    # A state that was restored from spans has the name alone.
    if name_of(label) == name and folder in (before, ""):
        return
    known = folder and db.execute("SELECT project FROM sessions WHERE folder = ? LIMIT 1", (folder,)).fetchone()
    db.execute("UPDATE sessions SET project = ?, folder = ? WHERE key = ?", (known[0] if known else name, folder, key))
    if before or (folder and not known):
        relabel(db)


def relabel(db: Database) -> None:
    """Call inside a transaction, once a project has come or gone."""
    labels = dict(db.execute("SELECT folder, project FROM sessions WHERE folder != '' GROUP BY folder"))
    namesakes: dict[str, set[str]] = {}
    for folder, label in labels.items():
        namesakes.setdefault(name_of(label), set()).add(folder)
    for folder, label in labels.items():
        name = name_of(label)
        if (wanted := _label(name, folder, namesakes[name] - {folder})) != label:
            db.execute("UPDATE sessions SET project = ? WHERE folder = ?", (wanted, folder))
