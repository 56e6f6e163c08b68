# SPDX-License-Identifier: GPL-2.0-or-later
"""What `perfvm stat -o` stores. docs/stat.md describes the format."""

import json
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Tuple

from provision.process import SetupError

FORMAT = 'perfvm-stat'
VERSION = 1

# The name of the file, and of the function in it.
Function = Tuple[str, str]


class Run(NamedTuple):
    seed: int
    # Empty unless the run repeats.
    fingerprint: str
    # By perf's names, such as instructions:u.
    events: Dict[str, int]
    functions: Dict[Function, int]

    def stored(self) -> Dict[str, Any]:
        functions = sorted(self.functions.items(),
                           key=lambda item: (-item[1], item[0]))
        return {**self._asdict(), 'functions': [
            {'file': file, 'name': name, 'instructions': count}
            for (file, name), count in functions]}


class Result(NamedTuple):
    command: List[str]
    status: int
    # What else decides the counts.
    setup: Dict[str, str]
    # Empty if every run repeats.
    why_unrepeatable: str
    runs: List[Run]

    @property
    def event_names(self) -> List[str]:
        return list(self.runs[0].events)

    def counts(self, event: str) -> List[int]:
        return [run.events[event] for run in self.runs]

    def to_json(self) -> str:
        first, *others = (run.stored() for run in self.runs)
        return json.dumps({
            'format': FORMAT, 'version': VERSION, 'command': self.command,
            'status': self.status, 'setup': self.setup,
            'repeatable': not self.why_unrepeatable,
            'why_unrepeatable': self.why_unrepeatable,
            **first, 'other_runs': others}, indent=1) + '\n'


def checked(value: Any, kind: type) -> Any:
    if type(value) is not kind or (isinstance(value, int) and
                                   not 0 <= value < 2**64):
        raise TypeError(value)
    return value


def parse_run(stored: Any) -> Run:
    return Run(
        checked(stored.get('seed', 0), int),
        checked(stored.get('fingerprint', ''), str),
        {name: checked(count, int)
         for name, count in stored['events'].items()},
        {(checked(row['file'], str), checked(row['name'], str)):
         checked(row['instructions'], int) for row in stored['functions']})


def parse(stored: Any) -> Result:
    runs = [parse_run(run) for run in (stored, *stored.get('other_runs', ()))]
    if any(run.events.keys() != runs[0].events.keys() for run in runs):
        raise TypeError(runs)
    return Result(
        [checked(word, str) for word in stored['command']],
        checked(stored['status'], int),
        {key: checked(text, str) for key, text in stored['setup'].items()},
        checked(stored.get('why_unrepeatable', ''), str), runs)


def load(path: Path) -> Result:
    try:
        stored = json.loads(path.read_bytes())
        if stored['format'] != FORMAT:
            raise TypeError(stored['format'])
        if checked(stored['version'], int) > VERSION:
            raise SetupError(f'{path} has format version {stored["version"]}, '
                             'which needs a newer perfvm')
        return parse(stored)
    except OSError as error:
        raise SetupError(f'cannot read {path}: {error.strerror}') from error
    except (ValueError, LookupError, TypeError, AttributeError,
            RecursionError) as error:
        raise SetupError(f"{path} is not a result of 'perfvm stat -o', or is "
                         'damaged') from error
