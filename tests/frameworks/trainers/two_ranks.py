"""two_ranks.py JOB: runs a job as torchrun would, but forks once its slow imports are done."""

import ast
import multiprocessing
import os
import runpy
import sys
from pathlib import Path

job = sys.argv[1]


def run(rank):
    os.environ.update(RANK=rank, LOCAL_RANK=rank, GROUP_RANK="0", TORCHELASTIC_RUN_ID="none")
    os.environ.update(WORLD_SIZE="2", LOCAL_WORLD_SIZE="2")
    runpy.run_path(job, run_name="__main__")


for statement in ast.parse(Path(job).read_text()).body:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        exec(ast.unparse(statement), {})

ranks = [multiprocessing.get_context("fork").Process(target=run, args=[rank]) for rank in "01"]
for rank in ranks:
    rank.start()
for rank in ranks:
    rank.join()
sys.exit(any(rank.exitcode for rank in ranks))
