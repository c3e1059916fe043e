"""Which files hold a Rasa project's data. `rasa` reads them, and is apart because it loads a YAML parser."""

from pathlib import Path

from answerpick.formats import files

SUFFIXES = (".yml", ".yaml")


def sources(path: Path) -> list[Path]:
    """A YAML file itself, or the domain and the training data of a project's folder. Empty for any other path."""
    if not path.is_dir():
        return [path] if files.suffix(path) in SUFFIXES else []
    found = (file for pattern in ("*", "data/**/*", "domain/**/*") for file in sorted(path.glob(pattern)))
    return [file for file in found if files.suffix(file) in SUFFIXES and file.is_file()]
