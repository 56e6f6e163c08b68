# SPDX-License-Identifier: GPL-2.0-or-later
"""Run build tools, and keep standard output free for set-up's results."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path
from typing import Callable, Mapping, NoReturn

Argument = str | Path


class SetupError(Exception):
    """A failure whose message tells the user all that they need."""


def progress(message: str) -> None:
    print(f'perfvm: {message}', file=sys.stderr, flush=True)


def run_main(main: Callable[[], int | None], failure: int = 1) -> NoReturn:
    """Exit with main's status, or with a message in place of a traceback."""
    try:
        sys.exit(main())
    except (SetupError, OSError) as error:
        progress(str(error))
        sys.exit(failure)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def run(*command: Argument, cwd: Path | None = None,
        env: Mapping[str, str] | None = None, name: str = '') -> str:
    """Return the command's output; on failure, raise with its last lines."""
    try:
        result = subprocess.run(command, cwd=cwd, env=env, text=True,
                                errors='replace', stdin=subprocess.DEVNULL,
                                capture_output=True, check=False)
    except FileNotFoundError as error:
        raise SetupError(f'{error.filename} is missing') from error
    if result.returncode:
        tail = (result.stdout + result.stderr).splitlines()[-40:]
        raise SetupError('\n'.join(
            [f'{name or shlex.join(map(str, command))} failed:', *tail]))
    return result.stdout


def run_aloud(*command: Argument) -> None:
    """Run a command, and show all of its output on standard error."""
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr,
                      check=False).returncode:
        raise SetupError(f'{shlex.join(map(str, command))} failed')


def show_stage(text: str) -> None:
    """Show progress on a terminal, in a line that the next call overwrites."""
    if sys.stderr.isatty():
        print(f'\r{text:<20}\r', end='', file=sys.stderr, flush=True)


def run_with_progress(label: str, stage_of: Callable[[str], str | None],
                      *command: Argument,
                      env: Mapping[str, str] | None = None) -> list[str]:
    """Run a long command, and return its output without the progress lines.

    `stage_of` turns a progress line into the text to show, and returns None
    for any other line.
    """
    messages = []
    with subprocess.Popen(command, env=env, text=True, errors='replace',
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as child:
        assert child.stdout
        try:
            for line in child.stdout:
                stage = stage_of(line)
                if stage is None:
                    messages.append(line.rstrip())
                else:
                    show_stage(f'  {stage}')
        except KeyboardInterrupt:
            # Our caller is about to release the build directory's lock, so the
            # child must stop writing there first.
            child.terminate()
            child.wait()
            raise
        finally:
            show_stage('')
    if child.returncode:
        raise SetupError('\n'.join([f'{label} failed:', *messages[-60:]]))
    return messages
