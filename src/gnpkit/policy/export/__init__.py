"""Writing a policy in other forms: programs, pictures and a sheet."""

from pathlib import Path

from gnpkit.errors import InputError, unknown
from gnpkit.files import write_atomically
from gnpkit.graph.genome import Graph
from gnpkit.policy.policy import Policy

SUFFIXES = {
    "python": (".py",),
    "c": (".c", ".h"),
    "dot": (".dot", ".gv"),
    "svg": (".svg",),
    "csv": (".csv",),
    "json": (".json",),
}


def export(policy: Policy, path: Path, to: str | None = None) -> list[Path]:
    to = to.lower() if to else _form_of(path)
    if to not in SUFFIXES:
        raise unknown("export format", to, SUFFIXES)
    if path.is_dir() or (path.suffix == ".json" and to != "json"):
        raise InputError(f"{path} cannot take an export; name a file such as policy{SUFFIXES[to][0]}")
    is_graph = isinstance(policy.program, Graph)
    if to in (("csv",) if is_graph else ("dot", "svg")):
        fitting = "python, c, dot or svg" if is_graph else "python, c or csv"
        raise InputError(f"this policy is of kind {policy.kind!r}, which exports to {fitting}, not to {to}")
    if type(policy) is not Policy and to in ("python", "c"):
        raise InputError("this policy acts by your own matching function, which an export cannot contain")
    files = _files(policy, path, to)
    for file, text in files.items():
        write_atomically(file, text)
    return list(files)


def _form_of(path: Path) -> str:
    for form, suffixes in SUFFIXES.items():
        if path.suffix.lower() in suffixes:
            return form
    raise InputError(f"the name {path.name!r} does not say which format; give one of {', '.join(SUFFIXES)}")


def _files(policy: Policy, path: Path, to: str) -> dict[Path, str]:
    if to == "c":
        from gnpkit.policy.export.c import c_files

        return c_files(policy, path)
    if to == "python":
        from gnpkit.policy.export.python import python_source as write
    elif to == "csv":
        from gnpkit.policy.export.sheet import sheet_text as write
    elif to == "json":
        from gnpkit.policy.file import policy_text as write
    elif to == "dot":
        from gnpkit.policy.export.dot import dot_source as write
    else:
        from gnpkit.policy.export.svg import svg_file as write
    return {path: write(policy)}
