"""Text or a file, with all that it imports, to a `Spec`."""

import os
from collections.abc import Callable
from pathlib import Path

from fairspec.diagnostics import Diagnostic, Span, SpecError, cannot_read, diagnose
from fairspec.diagnostics.wording import closest, code_listing
from fairspec.language.reading import MOST_FILES, error
from fairspec.language.resolve import resolve
from fairspec.language.syntax.parsing import MOST_CHARACTERS, parse_document
from fairspec.language.syntax.tree import ParsedFile, Token
from fairspec.model.spec import Spec
from fairspec.resources import shipped

Reader = Callable[[Path], str]
POLICY_PREFIX = "fairspec:"


def read_file(path: Path) -> str:
    with path.open(encoding="utf-8") as file:
        return file.read(MOST_CHARACTERS + 2)  # Past the limit even with a byte order mark.


def policies() -> dict[str, Path]:
    """The shipped policies, by the name under which they are imported."""
    return {POLICY_PREFIX + path.stem: path for path in sorted(shipped("specs").glob("*.fair"))}


def load(path: str | os.PathLike[str], read: Reader = read_file) -> Spec:
    """Read a `.fair` file. Raises `SpecError`, with every error in it, if it is invalid."""
    if not isinstance(path, str | os.PathLike):
        message = f"a `{type(path).__name__}` is not a spec, nor the path of one"
        raise SpecError(diagnose("unreadable", message, help="the spec comes first, and the data after it"))
    return parse(text_of(os.fspath(path), read), os.fspath(path), read)


def parse(text: str, path: str = "<spec>", read: Reader = read_file) -> Spec:
    """Read a spec from text. Imports are found from `path`. Raises `SpecError` if it is invalid."""
    imports = _Imports(read)
    spec = imports.visit(text, path, ())
    if spec is None or imports.errors:
        order = {name: place for place, name in enumerate(imports.documents)}
        distinct = {(each.path, each.line, each.column, each.message): each for each in imports.errors}.values()
        raise SpecError(*sorted(distinct, key=lambda e: (order.get(e.path or "", 0), e.line or 0, e.column or 0)))
    return spec


def text_of(path: str, read: Reader = read_file, imported_at: Span | None = None) -> str:
    if "\n" in path and not imported_at:
        advice = "for the text of a spec, pass `fairspec.parse(text)`"
        raise SpecError(diagnose("unreadable", "a spec's path cannot have several lines", help=advice))
    try:
        shipped_policy = policies().get(path) if path.startswith(POLICY_PREFIX) else None
        return read_file(shipped_policy) if shipped_policy else read(Path(path))
    except (OSError, ValueError) as failure:
        raise SpecError(cannot_read(path, failure, imported_at)) from None


def imported_path(target: Token, importer: str) -> str:
    """The path that an `import` statement's string stands for."""
    written = target.content
    if written.startswith(POLICY_PREFIX):
        if written in policies():
            return written
        meant = closest(written.removeprefix(POLICY_PREFIX), (path.stem for path in policies().values()))
        choices = f"the policies are {code_listing(policies(), most=20)}" if policies() else ""
        advice = f"did you mean `{POLICY_PREFIX}{meant}`?" if meant else choices
        raise error("import", f"there is no policy `{written}`", target.span, help=advice)
    path = Path(importer).parent / written.replace("\\", "/")
    # A link is followed first, so that no other kind of file is ever read, and so quoted in an error.
    try:
        real = Path(os.path.realpath(path))
    except ValueError:
        raise error("import", "this name has a character that file names here cannot hold", target.span) from None
    # Opening a pipe would wait for ever.
    if real.suffix.lower() != ".fair" or (os.path.exists(real) and not os.path.isfile(real)):  # noqa: PTH110, PTH113
        raise error("import", "only a `.fair` file can be imported", target.span)
    tidy = os.path.normpath(path)
    return tidy if _identity(tidy) == _identity(str(path)) else str(path)


def _identity(path: str) -> str:
    return path if path.startswith(POLICY_PREFIX) else os.path.realpath(path)


class _Imports:
    def __init__(self, read: Reader) -> None:
        self.read = read
        self.documents: dict[str, ParsedFile] = {}
        self.errors: list[Diagnostic] = []
        self.reach: dict[str, list[str]] = {}
        """For each file, those that it imports at any depth and then itself; an import comes before its importer."""
        self._paths: dict[str, str] = {}
        self._incomplete = False

    def visit(self, text: str, path: str, importers: tuple[str, ...]) -> Spec | None:
        """Each file is resolved by itself too, because an imported file must be a whole spec."""
        self._paths[_identity(path)] = path
        document = self.documents[path] = parse_document(text, path)
        self.errors += document.errors
        if not (document.statements or document.errors):
            # A policy that was emptied by accident would otherwise pass, and so would all that import it.
            advice = "a spec starts with a line such as `protected COLUMN`"
            self.errors.append(diagnose("undeclared", "this spec has no statements", path=path, help=advice))
        self._incomplete |= any(closest(tokens[0].text, ["import"]) for tokens in document.broken)
        reached: list[str] = []
        for statement in document.statements:
            if statement.kind == "import":
                try:
                    reached += self._follow(statement.last, (*importers, path))
                except SpecError as failure:
                    self.errors += failure.diagnostics
                    self._incomplete = True
        self.reach[path] = [*dict.fromkeys(reached), path]
        try:
            return resolve([self.documents[name] for name in self.reach[path]], self.reach, self._incomplete)
        except SpecError as failure:
            self.errors += failure.diagnostics
            return None

    def _follow(self, target: Token, importers: tuple[str, ...]) -> list[str]:
        path = imported_path(target, importers[-1])
        path = self._paths.get(_identity(path), path)
        if path in importers:
            loop = " -> ".join([*importers[importers.index(path) :], path])
            raise error("import", "this import leads back to the file itself", target.span, why=loop)
        if path not in self.documents:
            if len(self.documents) >= MOST_FILES:
                raise error("limit", f"a spec may be made of at most {MOST_FILES} files", target.span)
            self.visit(text_of(path, self.read, target.span), path, importers)
        return self.reach[path]
