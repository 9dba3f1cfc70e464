"""Running a study and writing its reports."""

import os
import platform
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import arcvec
from arcvec import progress as progress_display
from arcvec.errors import InputError, require_choice
from arcvec.extras import require_extra
from arcvec.formats.locations import PathLike, local_path
from arcvec.formats.output import check_output, make_folder
from arcvec.native.threads import thread_count
from arcvec.report.study_files import REPORTS, write_reports
from arcvec.workflows.cluster import Scheduler, cluster_workers
from arcvec.workflows.study.corpora import Corpora
from arcvec.workflows.study.design import read_study
from arcvec.workflows.study.plan import Planner
from arcvec.workflows.study.results import gather
from arcvec.workflows.study.running import run_steps
from arcvec.workflows.study.steps import Context


def compare(
    study: PathLike,
    output: PathLike,
    *,
    only: str | Iterable[str] | None = None,
    root: PathLike | None = None,
    scheduler: Scheduler = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Run what the cache in the folder `output` lacks of a TOML study, write the reports there, and return the results.

    `only` names the experiments to run; the reports still hold all that is cached. `root` replaces the folder that
    the study's paths start from. If steps fail, the others run and the reports are written before the error is raised.
    """
    require_extra("report", "compare")
    folder = local_path(output, "the folder of a study")
    workers, design = thread_count(threads), read_study(study, root)
    if scheduler is not None:  # Workers have working folders of their own.
        design, folder = replace(design, root=design.root.resolve()), folder.resolve()
    names = [experiment.name for experiment in design.experiments]
    chosen = [only] if isinstance(only, str) else list(only or names)
    for name in chosen:
        require_choice("only", name, names)

    with progress_display.showing(progress), Corpora() as corpora:
        plans = Planner(design, encoding, workers).plan()
        context = Context(_cache_in(folder, study), corpora, workers, encoding)
        rows = [row for name in chosen if not isinstance(plan := plans[name], str) for row in plan]
        with cluster_workers(scheduler, workers) as cluster:
            failures = run_steps((step for row in rows for step in row.steps()), context, cluster)
        results = {
            "title": design.title,
            "note": design.note,
            "version": arcvec.__version__,
            "machine": f"{platform.machine()}, {os.cpu_count()} cores, {workers} threads",
            "experiments": [gather(one, plans[one.name], context, failures) for one in design.experiments],
        }
        write_reports(results, folder)
    if causes := list(dict.fromkeys(failures.values())):
        more = f" ({len(causes)} failures in all)" if len(causes) > 1 else ""
        raise InputError.at(design.source, None, f"failed to {causes[0]}{more}; {output} has the other results")
    return results


def _cache_in(folder: Path, study: PathLike) -> Path:
    cache = folder / ".cache"  # Hidden, so that no folder of input takes it in.
    make_folder(cache, folder)
    for name in REPORTS:
        check_output(folder / name, [study])
    return cache
