"""The result store: JSON Lines, one record per run.

Recorded runs are in ``data/results/EXPERIMENT.jsonl.gz``. New ones go to ``runs/``, one file per
finished task. A file appears whole or not at all, so a kill, a full disk or a second process at
work loses nothing that was finished.
"""

import gzip
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from mlstudy.errors import UserError
from mlstudy.paths import study_root, write_whole
from mlstudy.study.runs import Run, digest

FORMAT = 1
SUFFIX = ".jsonl.gz"
type Record = dict[str, Any]


class Store:
    """The records of one study, by key.

    Parameters
    ----------
    recorded : Path or None
        The folder of recorded runs. None ignores them.
    new : Path or None
        The folder of new runs. None ignores them, and nothing can be added.
    """

    def __init__(self, recorded: Path | None, new: Path | None) -> None:
        self.recorded, self.new = recorded, new
        self.records: dict[str, Record] = {}
        for folder in filter(None, (recorded, new)):
            for path in sorted(folder.glob(f"*{SUFFIX}")):
                self._remember(_read(path))

    @classmethod
    def of_study(cls, fresh: bool = False) -> Self:
        root = study_root()
        return cls(None if fresh else root / "data" / "results", root / "runs")

    def done(self, run: Run) -> bool:
        return run.key in self.records and self.records[run.key]["status"] == "ok"

    def add(self, records: Sequence[Record]) -> None:
        assert self.new is not None
        name = digest([[record["key"], record["status"]] for record in records])
        _write(self.new / f"{name}{SUFFIX}", records)
        self._remember(records)

    def record(self, experiments: Mapping[str, Iterable[Run]]) -> None:
        """Add each experiment's finished runs to its recorded file. A run is kept in one file."""
        assert self.recorded is not None
        paths = self.recorded.glob(f"*{SUFFIX}")
        files = {path: {record["key"]: record for record in _read(path)} for path in paths}
        homes = {key: path for path, records in files.items() for key in records}
        for name, runs in experiments.items():
            for run in filter(self.done, runs):
                home = homes.setdefault(run.key, self.recorded / f"{name}{SUFFIX}")
                files.setdefault(home, {})[run.key] = self.records[run.key]
        for path, records in files.items():
            _write(path, list(records.values()))

    def _remember(self, records: Iterable[Record]) -> None:
        for record in records:
            if (
                record["status"] == "ok"
                or self.records.get(record["key"], {}).get("status") != "ok"
            ):
                self.records[record["key"]] = record


def _read(path: Path) -> list[Record]:
    status = path.stat()
    return _parse(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=2**15)
def _parse(path: Path, *version: int) -> list[Record]:
    try:
        records = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    except (gzip.BadGzipFile, EOFError, ValueError) as error:
        raise UserError(f"{path} is damaged ({error}). Restore it or remove it.") from error
    if any(record.get("format") != FORMAT for record in records):
        raise UserError(f"{path} is not in result format {FORMAT}. Is mlstudy out of date?")
    return records


def _write(path: Path, records: Sequence[Record]) -> None:
    lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    write_whole(path, gzip.compress(lines.encode(), mtime=0))
