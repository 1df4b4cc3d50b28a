// The tab's title: how many sessions need the user, then the page.

const parts = { page: "", waiting: 0 };

export function setTitle(changes) {
  const { page, waiting } = Object.assign(parts, changes);
  const title = `${waiting ? `(${waiting}) ` : ""}${page} · hooktrace`;
  if (document.title !== title) document.title = title;
}
