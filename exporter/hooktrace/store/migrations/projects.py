"""Format 1 kept only a project's name. `rebuild` finds the folders of its sessions."""

from hooktrace.store.database import Database


def add_project_folders(db: Database) -> None:
    db.execute("ALTER TABLE sessions ADD COLUMN folder TEXT NOT NULL DEFAULT ''")
    db.execute("CREATE INDEX sessions_by_folder ON sessions (folder)")
