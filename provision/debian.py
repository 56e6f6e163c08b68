# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's archive, through an apt configuration of our own."""

import contextlib
import os
import platform
import re
from pathlib import Path
from typing import Iterable, Iterator, List

from . import cache
from .process import SetupError, progress, run

# What we patch comes from a stable suite. Guests come from the first suite
# that has loong64.
STABLE_SUITE = 'trixie'
GUEST_SUITE = 'forky'

KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg'


def host_mirrors() -> List[str]:
    """The places from which the host takes its own release's `main`."""
    if os.environ.get('PERFVM_MIRROR'):
        return [os.environ['PERFVM_MIRROR']]
    suites = {platform.freedesktop_os_release().get('VERSION_CODENAME'),
              'oldstable', 'stable', 'testing', 'unstable', 'sid'}
    targets = run('apt-get', 'indextargets', '--no-release-info', '--format',
                  '$(RELEASE) $(REPO_URI)', 'Component: main')
    pairs = (line.split(maxsplit=1) for line in targets.splitlines())
    return list(dict.fromkeys(uri for suite, uri in pairs if suite in suites))


class Archive:
    """One suite for one architecture, as seen by a system with no package."""

    def __init__(self, directory: Path, suite: str, architecture: str):
        self.directory = directory
        self.suite = suite
        self.architecture = architecture

    def apt(self, tool: str, *arguments: str, cwd: Path = Path('/')) -> str:
        options = {
            'Dir::Etc::SourceList': self.directory / 'sources.list',
            'Dir::Etc::SourceParts': self.directory / 'none',
            'Dir::Etc::Preferences': self.directory / 'status',
            'Dir::Etc::PreferencesParts': self.directory / 'none',
            'Dir::State': self.directory,
            'Dir::State::status': self.directory / 'status',
            'Dir::Cache': self.directory,
        }
        return run(tool, '-c', self.directory / 'apt.conf',
                   *(f'-o{key}={value}' for key, value in options.items()),
                   *arguments, cwd=cwd, env={**os.environ, 'LC_ALL': 'C'})

    def update(self) -> None:
        for name in 'none', 'lists/partial', 'archives/partial':
            (self.directory / name).mkdir(parents=True, exist_ok=True)
        (self.directory / 'status').touch()
        # The host's proxy settings apply, but not its hooks.
        (self.directory / 'apt.conf').write_text(f'''
            #clear APT::Update::Pre-Invoke;
            #clear APT::Update::Post-Invoke;
            #clear APT::Update::Post-Invoke-Success;
            #clear APT::Architectures;
            #clear APT::Default-Release;
            APT::Architecture "{self.architecture}";
            APT::Architectures "{self.architecture}";
            APT::Install-Recommends "false";
            APT::Update::Error-Mode "any";
            APT::Sandbox::User "root";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::Cache::srcpkgcache "srcpkgcache.bin";
        ''')
        kinds = ['deb', 'deb-src'] if self.suite == STABLE_SUITE else ['deb']
        cause = "the host's apt sources name no Debian mirror"
        for mirror in host_mirrors():
            (self.directory / 'sources.list').write_text(''.join(
                f'{kind} [signed-by={KEYRING}] {mirror} {self.suite} main\n'
                for kind in kinds))
            try:
                self.apt('apt-get', 'update')
                return
            except SetupError as error:
                cause = str(error)
        raise SetupError(
            f'cannot read Debian {self.suite}: {cause}\nThe first run needs '
            'the network. PERFVM_MIRROR=URL chooses another mirror.')

    def depends(self, package: str) -> List[str]:
        return re.findall(r'^  Depends: (\S+)$',
                          self.apt('apt-cache', 'depends', package), re.M)

    def with_dependencies(self, packages: Iterable[str]) -> List[str]:
        plan = self.apt('apt-get', '--simulate', 'install', '--', *packages)
        return re.findall(r'^Inst (\S+)', plan, re.M)

    def unpack(self, packages: Iterable[str], destination: Path) -> List[str]:
        """Unpack without running any script; return the files' names."""
        # apt checks the files that are there already, and skips them.
        store = self.directory / 'archives'
        packages = list(packages)
        listing = self.apt('apt-get', '--print-uris', 'download', *packages,
                           cwd=self.directory / 'none')
        names = sorted(line.split()[1] for line in listing.splitlines())
        self.apt('apt-get', 'download', *packages, cwd=store)
        destination.mkdir(parents=True, exist_ok=True)
        for name in names:
            run('dpkg-deb', '--extract', store / name, destination)
        return names

    def download_source(self, package: str, destination: Path) -> None:
        self.apt('apt-get', 'source', '--download-only', '--only-source',
                 package, cwd=destination)


@contextlib.contextmanager
def archive(suite: str, architecture: str = 'amd64') -> Iterator[Archive]:
    """Open a suite with fresh lists: yesterday's versions may be gone."""
    name = f'{suite}-{architecture}'
    with cache.lock(f'apt-{name}'):
        opened = Archive(cache.root() / 'apt' / name, suite, architecture)
        opened.update()
        yield opened


def stable_files(name: str, *packages: str) -> Path:
    """The files of architecture-independent packages of the stable suite."""
    def make(directory: Path) -> None:
        progress(f'fetching {", ".join(packages)}')
        with archive(STABLE_SUITE) as stable:
            stable.unpack(packages, directory)

    return cache.entry(name, [STABLE_SUITE, *packages], make)
