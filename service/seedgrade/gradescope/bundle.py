"""Builds the autograder zip: two scripts, the assignment, and the modules that grade it."""

import ast
import json
import stat
import zipfile
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path
from typing import BinaryIO

from seedgrade.catalog import LoadedAssignment
from seedgrade.gradescope.supervisor import SETTINGS_FILENAME

_SCRIPT_NAMES = ("setup.sh", "run_autograder")
_ENTRY_MODULE = "seedgrade.gradescope.autograder"
_PROJECT_PACKAGES = {"seedgrade", "reference"}


def write_autograder(loaded: LoadedAssignment, max_attempts: int, stream: BinaryIO) -> None:
    """Write a Gradescope autograder zip for one assignment to `stream`."""
    assignment_files = {
        f"assignments/{path}": content for path, content in loaded.export_files().items()
    }
    root_modules = {_ENTRY_MODULE}
    for name, content in assignment_files.items():
        if name.endswith(".py"):
            root_modules.update(_find_imports(content))
    project_files, library_modules = _collect_modules(root_modules)
    settings = {"assignment": loaded.id, "max_attempts": max_attempts}
    files = {
        **{name: Path(__file__).with_name(name).read_text().encode() for name in _SCRIPT_NAMES},
        "requirements.txt": _format_requirements(library_modules).encode(),
        SETTINGS_FILENAME: json.dumps(settings).encode(),
        **project_files,
        **assignment_files,
    }
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in sorted(files.items()):
            info = zipfile.ZipInfo(name)
            info.create_system = 3  # Unix, so that file modes apply when it is built on Windows.
            info.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPT_NAMES else 0o644)) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)


def _find_imports(source: bytes) -> Iterator[str]:
    """Yield the dotted name of everything that `source` imports."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _collect_modules(root_modules: set[str]) -> tuple[dict[str, bytes], set[str]]:
    """Follow imports from `root_modules` transitively through this project's packages.

    Returns:
        The project's source files by archive path, and the other top-level modules imported.
    """
    project_files: dict[str, bytes] = {}
    library_modules: set[str] = set()
    pending = list(root_modules)
    while pending:
        module = pending.pop()
        package = module.partition(".")[0]
        if package not in _PROJECT_PACKAGES:
            library_modules.add(package)
            continue
        if "." in module:
            pending.append(module.rpartition(".")[0])
        stem = module.replace(".", "/")
        for name in (f"{stem}.py", f"{stem}/__init__.py"):
            path = Path(str(resources.files(package))).parent / name
            if name not in project_files and path.is_file():
                project_files[name] = path.read_bytes()
                pending.extend(_find_imports(project_files[name]))
    return project_files, library_modules


def _format_requirements(modules: set[str]) -> str:
    """Pin the installed version of each distribution that provides one of `modules`."""
    providers = metadata.packages_distributions()
    names = {name for module in modules for name in providers.get(module, ())}
    return "".join(f"{name}=={metadata.version(name)}\n" for name in sorted(names))
