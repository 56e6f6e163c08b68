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


class Result(NamedTuple):
    command: List[str]
    status: int
    # What else decides the counts.
    setup: Dict[str, str]
    # By perf's names, such as instructions:u.
    events: Dict[str, int]
    functions: Dict[Function, int]

    def to_json(self) -> str:
        functions = sorted(self.functions.items(),
                           key=lambda item: (-item[1], item[0]))
        rows = [{'file': file, 'name': name, 'instructions': count}
                for (file, name), count in functions]
        return json.dumps({'format': FORMAT, 'version': VERSION,
                           **self._asdict(), 'functions': rows},
                          indent=1) + '\n'


def checked(value: Any, kind: type) -> Any:
    if type(value) is not kind or (isinstance(value, int) and
                                   not 0 <= value < 2**64):
        raise TypeError(value)
    return value


def parse(stored: Any) -> Result:
    return Result(
        [checked(word, str) for word in stored['command']],
        checked(stored['status'], int),
        {key: checked(text, str) for key, text in stored['setup'].items()},
        {name: checked(count, int)
         for name, count in stored['events'].items()},
        {(checked(row['file'], str), checked(row['name'], str)):
         checked(row['instructions'], int) for row in stored['functions']})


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
