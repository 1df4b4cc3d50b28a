from pathlib import Path

from generators import files

for name, text in files().items():
    path = Path(__file__).parents[1] / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
