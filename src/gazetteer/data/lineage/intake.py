"""Takes in what readers find, in batches, and counts it."""

from collections.abc import Iterable
from typing import Any

from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.core.model import Model
from gazetteer.core.progress import Progress, silent
from gazetteer.data.lineage.accesses import runs_of
from gazetteer.data.lineage.evidence import Access, Declaration, Finding, Problem, Run, Statement
from gazetteer.data.lineage.recording import record
from gazetteer.data.lineage.sql.parsing import Parser
from gazetteer.data.lineage.sql.sessions import Sessions

_BATCH = 20_000
_MOST_LISTED = 100


class ImportProblem(Model):
    file: str
    place: str
    reason: str


class Imported(Model):
    files: int = 0
    #: Files that could not be read, or not to their end.
    failed: int = 0
    #: OpenLineage runs and dbt models.
    events: int = 0
    statements: int = 0
    unparsed: int = 0
    accesses: int = 0
    #: Lines and records that were left out.
    skipped: int = 0
    #: Edges between datasets that are new, and all that there are now.
    new_edges: int = 0
    edges: int = 0
    #: The first hundred.
    problems: list[ImportProblem] = []


class Intake:
    def __init__(self, home: Home, progress: Progress = silent) -> None:
        self.report = Imported()
        #: Whether any log gave more than problems.
        self.has_learnt = False
        self._home, self._progress, self._parser = home, progress, Parser(home)
        self._runs: list[Run] = []
        self._declarations: list[Declaration] = []
        self._accesses: list[Access] = []
        self._access_origin = ""

    def take(self, findings: Iterable[Finding], origin: str, memory: dict[str, Any]) -> str | None:
        """Returns why the log could not be read to its end, if so. What came before that is kept."""
        sessions = Sessions(self._parser, memory.setdefault("sessions", {}))
        statements: list[Statement] = []
        failure = None
        try:
            for count, finding in enumerate(findings, 1):
                self._sort(finding, origin, statements)
                if count % _BATCH == 0:
                    self._play(sessions, statements, origin)
        except (InputError, OSError) as error:
            failure = self.fail(origin, error)
        self._play(sessions, statements, origin)
        self.report.statements += sessions.statements
        self.report.files += 1
        return failure

    def fail(self, origin: str, error: Exception) -> str:
        reason = f"It cannot be read: {error.strerror or error}." if isinstance(error, OSError) else str(error)
        self.report.failed += 1
        self._note(origin, Problem("", reason))
        return reason

    def _sort(self, finding: Finding, origin: str, statements: list[Statement]) -> None:
        self.has_learnt |= not isinstance(finding, Problem)
        if isinstance(finding, Statement):
            statements.append(finding)
        elif isinstance(finding, Access):
            self._accesses.append(finding)
            self._access_origin = origin
            self.report.accesses += 1
        elif isinstance(finding, Run):
            finding.origin = origin
            self._runs.append(finding)
            self.report.events += finding.program is None
        elif isinstance(finding, Declaration):
            self._declarations.append(finding)
        else:
            self.report.skipped += bool(finding.place)
            self._note(origin, finding)

    def _play(self, sessions: Sessions, statements: list[Statement], origin: str) -> None:
        for run in sessions.play(statements):
            run.origin = origin
            self._runs.append(run)
        self.report.unparsed += len(sessions.unparsed)
        for problem in sessions.unparsed:
            self._note(origin, problem)
        sessions.unparsed.clear()
        statements.clear()
        self._progress(
            "reading logs",
            self.report.events + self.report.accesses + self.report.statements + sessions.statements,
            None,
        )
        if len(self._runs) + len(self._declarations) + len(self._accesses) >= _BATCH:
            self.flush()

    def _note(self, origin: str, problem: Problem) -> None:
        if len(self.report.problems) < _MOST_LISTED:
            self.report.problems.append(ImportProblem(file=origin, place=problem.place, reason=problem.reason))

    def flush(self) -> None:
        if not (self._runs or self._declarations or self._accesses):
            return
        with self._home.write() as connection:
            gap = self._home.settings.lineage_run_gap_minutes * 60
            for run in runs_of(connection, self._accesses, gap) if self._accesses else ():
                run.origin = self._access_origin
                self._runs.append(run)
            record(connection, self._runs, self._declarations)
        self._runs, self._declarations, self._accesses = [], [], []
