"""The Go back end's parts, put together."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from bothwrong.exams.languages.base import Brief, Language, Run, Runner
from bothwrong.exams.languages.go import rewriting, rules
from bothwrong.exams.languages.go.fresh import FreshRunner
from bothwrong.exams.languages.go.toolchain import find_toolchain
from bothwrong.exams.mutants import Edit, Mutant
from bothwrong.exams.source import Function, Source
from bothwrong.exams.workspace import Workspace

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)


class Go(Language):
    name = "Go"

    def toolchain(self) -> str:
        return repr(find_toolchain(self.snapshot.root))

    def runner(self, workspace: Workspace) -> Runner:
        return FreshRunner(workspace, find_toolchain(self.snapshot.root), self.test_args)

    def functions(self, text: str) -> Iterable[Function]:
        return rewriting.functions(text)

    def edits(self, source: Source, depth: int) -> Iterable[Edit]:
        return rewriting.parse(source.text).edits(source, rules.RULES, depth, rules.is_inert)

    def brief(self, source: Source, label: str) -> Brief:
        file = PurePosixPath(source.path)
        tests = [path for path in self.snapshot.files() if path.endswith("_test.go")]
        beside = [path for path in tests if PurePosixPath(path).parent == file.parent]
        example = self.example(source, beside or tests)
        test_path = str(file.with_name(f"{file.stem}_{label}_test.go"))
        imported, package = self._import_path(file.parent), rewriting.package(source.text)
        return Brief(
            self.name, "go test", imported, test_path, package, example, self.text(example)
        )

    def unloadable(self, source: Source) -> str:
        return rewriting.unloadable(source)

    def tripwired(self, source: Source, mutant: Mutant, test: str) -> str:
        return rewriting.tripwired(source, mutant)

    def reworded(self, source: Source, mutant: Mutant) -> str:
        return rewriting.reworded(source, mutant)

    def without(self, test: str, cases: Collection[str], run: Run) -> str:
        return rewriting.without(test, cases)

    def family(self, case: str) -> str:
        package, _, name = case.rpartition("::")
        return f"{package}::{name.partition('/')[0]}"

    def _import_path(self, folder: PurePosixPath) -> str:
        for top in (folder, *folder.parents):
            manifest = str(top / "go.mod")
            if manifest in self.snapshot.entries:
                module = _MODULE.search(self.text(manifest) or "")
                return str(PurePosixPath(module[1] if module else "") / folder.relative_to(top))
        return str(folder)
