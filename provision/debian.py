# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's archive, through an apt configuration of our own."""

import email
import hashlib
import os
import platform
import re
import urllib.parse
from email.message import Message
from pathlib import Path
from typing import Iterable, NamedTuple, Sequence

from .process import SetupError, run

# The sources that we patch come from a stable suite. Guests come from the
# first suite that has loong64.
STABLE_SUITE = 'trixie'
GUEST_SUITE = 'forky'

KEYRINGS = Path('/usr/share/keyrings')

# The host's proxy settings apply, but not its hooks.
SETTINGS = '''
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
#clear APT::Default-Release;
APT::Install-Recommends "false";
APT::Update::Error-Mode "any";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "srcpkgcache.bin";
'''


class Package(NamedTuple):
    """A binary package, or one file of a source package."""
    name: str
    version: str
    # The source package, as the NAME=VERSION that apt-get source takes.
    source: str
    sha256: str
    # Relative to the mirror's URL.
    path: str

    @classmethod
    def parse(cls, line: str) -> 'Package':
        return cls(*line.split())

    def __str__(self) -> str:
        return ' '.join(self)

    def file_in(self, directory: Path) -> Path:
        return directory / os.path.basename(self.path)

    def is_in(self, directory: Path) -> bool:
        file = self.file_in(directory)
        return file.is_file() and self.sha256 == hashlib.sha256(
            file.read_bytes()).hexdigest()


def host_mirrors() -> list[str]:
    """The URLs of the Debian mirrors in the host's apt sources."""
    if os.environ.get('PERFVM_MIRROR'):
        return [os.environ['PERFVM_MIRROR']]
    host = platform.freedesktop_os_release()
    suites = {'bookworm', STABLE_SUITE, GUEST_SUITE, 'sid'}
    if host['ID'] == 'debian':
        suites |= {host.get('VERSION_CODENAME', ''), 'oldstable', 'stable',
                   'testing', 'unstable'}
    targets = run('apt-get', 'indextargets', '--no-release-info', '--format',
                  '$(RELEASE) $(REPO_URI)', 'Component: main')
    pairs = (line.split(maxsplit=1) for line in targets.splitlines())
    mirrors = dict.fromkeys(uri for suite, uri in pairs if suite in suites)
    if not mirrors:
        raise SetupError("this host's apt sources name no Debian mirror: set "
                         'PERFVM_MIRROR to the URL of one')
    return list(mirrors)


def keyring() -> str:
    """Debian's keyring, whose suffix is .gpg, or .pgp from Debian 14 on."""
    return os.environ.get('PERFVM_KEYRING') or str(max(
        KEYRINGS.glob('debian-archive-keyring.[gp][gp][gp]'),
        default=KEYRINGS / 'debian-archive-keyring.pgp'))


class Archive:
    """One suite for one architecture, as seen by a system with no package."""

    def __init__(self, directory: Path, mirror: str, suite: str,
                 architecture: str):
        self.directory = directory
        self.mirror = mirror.rstrip('/')
        for name in 'none', 'lists/partial', 'archives/partial':
            (directory / name).mkdir(parents=True, exist_ok=True)
        (directory / 'status').touch()
        self.prefer([])
        (directory / 'apt.conf').write_text(
            f'{SETTINGS}APT::Architecture "{architecture}";\n'
            f'APT::Architectures "{architecture}";\n')
        # A mirror that the user chose may be a snapshot, long expired.
        options = f'signed-by={keyring()}' + ' check-valid-until=no' * bool(
            os.environ.get('PERFVM_MIRROR'))
        kinds = ['deb', 'deb-src'] if suite == STABLE_SUITE else ['deb']
        (directory / 'sources.list').write_text(''.join(
            f'{kind} [{options}] {mirror} {suite} main\n' for kind in kinds))

    def apt(self, tool: str, *arguments: str) -> str:
        options = {
            'Dir::Etc::SourceList': self.directory / 'sources.list',
            'Dir::Etc::SourceParts': self.directory / 'none',
            'Dir::Etc::Preferences': self.directory / 'preferences',
            'Dir::Etc::PreferencesParts': self.directory / 'none',
            'Dir::State': self.directory,
            'Dir::State::status': self.directory / 'status',
            'Dir::Cache': self.directory,
        }
        return run(tool, '-c', self.directory / 'apt.conf',
                   *(f'-o{key}={value}' for key, value in options.items()),
                   *arguments, cwd=self.directory / 'none',
                   env={**os.environ, 'LC_ALL': 'C'}, name=tool)

    def download(self, packages: Iterable[Package], store: Path) -> bool:
        """Download by path, with no index. Return False if one is missing."""
        words = [word for package in packages if not package.is_in(store)
                 for word in (
                     f'{self.mirror}/{urllib.parse.quote(package.path)}',
                     str(package.file_in(store)), f'SHA256:{package.sha256}')]
        try:
            if words:
                self.apt('/usr/lib/apt/apt-helper', 'download-file', *words)
        except SetupError as error:
            causes = re.findall(r'^E: Failed to fetch \S+ +(.*)', str(error),
                                re.M)
            if causes and all(re.match('404|410|File not found', cause)
                              for cause in causes):
                return False
            raise
        return True

    def update(self) -> None:
        self.apt('apt-get', 'update')

    def prefer(self, packages: Iterable[Package]) -> None:
        (self.directory / 'preferences').write_text(''.join(
            f'Package: {package.name}\nPin: version {package.version}\n'
            'Pin-Priority: 1001\n\n' for package in packages))

    def depends(self, package: str) -> list[str]:
        return re.findall(r'^  Depends: (\S+)$',
                          self.apt('apt-cache', 'depends', package), re.M)

    def with_dependencies(self, packages: Iterable[str]) -> list[str]:
        plan = self.apt('apt-get', '--simulate', 'install', '--', *packages)
        return re.findall(r'^Inst (\S+)', plan, re.M)

    def show(self, *arguments: str) -> list[Message]:
        return [email.message_from_string(text) for text in
                self.apt('apt-cache', *arguments).split('\n\n') if text]

    def binaries(self, names: Sequence[str]) -> list[Package]:
        packages = []
        for fields in self.show('show', '--no-all-versions', *names):
            name, version = fields['Package'], fields['Version']
            source = [*re.findall(r'[^ ()]+', fields['Source'] or name),
                      version]
            packages.append(Package(name, version, '='.join(source[:2]),
                                    fields['SHA256'], fields['Filename']))
        if missing := set(names) - {package.name for package in packages}:
            raise SetupError(f'no package {", ".join(sorted(missing))}')
        return sorted(set(packages))

    def source_files(self, names: Sequence[str]) -> list[Package]:
        chosen = self.apt('apt-get', 'source', '--print-uris', '--only-source',
                          *names).split()
        packages = []
        for fields in self.show('showsrc', '--only-source', *names):
            name, version = fields['Package'], fields['Version']
            files = re.findall(r'(\w+) \d+ (\S+)', fields['Checksums-Sha256'])
            if all(file in chosen for _, file in files):
                packages += [Package(name, version, f'{name}={version}',
                                     sha256, f'{fields["Directory"]}/{file}')
                             for sha256, file in files]
        return sorted(packages)


def unpack(files: Iterable[Path], destination: Path) -> None:
    """Extract the packages' files, without running their scripts."""
    destination.mkdir(parents=True, exist_ok=True)
    for file in files:
        run('dpkg-deb', '--extract', file, destination)
