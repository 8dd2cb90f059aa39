"""`shortlist run`: evaluate live, as a study file says."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from shortlist.cli.output import Json, Output, Report, show
from shortlist.errors import InputError

_CONNECT_SECONDS = 10


def run(
    file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="The most evaluations in all, earlier runs included.")
    ] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="How many evaluations run at once.")] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Evaluate on this Dask scheduler.")] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no progress.")] = False,
    as_json: Json = False,
    output: Output = None,
    report: Report = None,
) -> None:
    """Evaluate live, through a Python function or a command that prints JSON.

    Ctrl-C waits for the open evaluations and prints the answer so far. Options replace the file's settings.

    \b
    Example:
      shortlist run study.toml --workers 8

    \b
    with this study.toml:
      candidates = ["small", "medium", "large"]
      budget = 5000
      [metrics]
      correct = { low = 0, high = 1 }
      cost = { low = 0, high = 2 }
      [question]
      maximize = "correct"
      subject_to = ["cost <= 0.5"]
      tolerance = 0.02
      [evaluator]
      command = ["python3", "score.py", "{candidate}"]

    where score.py prints a line such as {"correct": 1, "cost": 0.3}.
    """
    from shortlist.cli.progress import progress
    from shortlist.study.runner import Runner
    from shortlist.study.study import Study
    from shortlist.studyfile import StudyFile

    study_file = StudyFile(file)
    spec = study_file.spec
    limit: Any = spec.budget if budget is None else budget
    if limit is None:
        raise InputError(f"{file} needs a budget, since a tie never ends. Add a line such as budget = 10_000.")
    with ExitStack() as stack:
        stack.enter_context(_output_to_stderr())
        client = stack.enter_context(_connect(dask)) if dask else None
        stack.enter_context(chdir(study_file.folder))
        evaluate = study_file.evaluator(runs_here=client is None)
        study = Study(**study_file.arguments, on_error=spec.on_error)
        if workers is None and client is None:
            workers = spec.workers
        runner = Runner(study, evaluate, limit, workers, client)
        with nullcontext() if quiet else progress(runner):
            runner.work()
    answer = runner.answer()
    if runner.signal or not runner.error or answer.evaluations:
        show(answer, as_json, output, report, study.name or file.name)
    if runner.signal:
        raise typer.Exit(128 + runner.signal)
    if runner.error:
        raise runner.error


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Whatever an evaluator or its children print must stay out of the answer."""
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs Dask. Install shortlist with its extra: shortlist[dask].") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
