# SPDX-License-Identifier: GPL-2.0-or-later
"""The lock, against a small signed mirror of our own on loopback."""

import functools
import http.server
import os
import subprocess
import threading

import pytest

from provision import alternatives, cache, debian, overlay, sources, wanted
from provision.process import SetupError

SUITE = debian.GUEST_SUITE


def shell(script, directory, *arguments):
    subprocess.run(['sh', '-ec', script, *arguments], cwd=directory,
                   check=True)


def build_package(directory, name, version, depends='', script=''):
    tree = directory / f'{name}-{version}'
    (tree / 'DEBIAN').mkdir(parents=True)
    (tree / name).write_text(version)
    (tree / 'DEBIAN/control').write_text(
        f'Package: {name}\nVersion: {version}\nArchitecture: amd64\n'
        f'Depends: {depends}\nMaintainer: test\nDescription: test\n')
    (tree / 'DEBIAN/postinst').write_text(f'#!/bin/sh\n{script}\n')
    (tree / 'DEBIAN/postinst').chmod(0o755)
    package = directory / f'{name}_{version}_amd64.deb'
    shell('dpkg-deb --build "$0" "$1"; rm -r "$0"', directory, tree, package)
    return package


@pytest.fixture(scope='module')
def keys(tmp_path_factory):
    home = tmp_path_factory.mktemp('gpg')
    shell('export GNUPGHOME=$PWD; gpg --batch --passphrase "" '
          '--quick-generate-key test ed25519; gpg --export >keyring.gpg', home)
    yield home
    shell('GNUPGHOME=$PWD gpgconf --kill gpg-agent', home)


class Mirror:
    def __init__(self, directory, keys):
        self.directory = directory
        self.keys = keys
        self.pool = directory / 'pool'
        self.pool.mkdir(parents=True)

    def add(self, *arguments):
        build_package(self.pool, *arguments)

    def drop(self, name, version):
        (self.pool / f'{name}_{version}_amd64.deb').unlink()

    def publish(self, fields=''):
        shell('''rm -rf dists; index=main/binary-amd64/Packages
                 mkdir -p "$0/${index%/*}"
                 dpkg-scanpackages --multiversion pool >"$0/$index"; cd "$0"
                 printf "$2SHA256:\\n %.64s %s $index\\n" \\
                     "$(sha256sum $index)" "$(wc -c <$index)" |
                     gpg --homedir "$1" --clearsign -o InRelease''',
              self.directory, f'dists/{SUITE}', self.keys,
              f'Codename: {SUITE}\nDate: Sat, 25 Dec 2021 00:00:00 UTC\n'
              f'{fields}')


@pytest.fixture
def mirror(tmp_path, keys, monkeypatch):
    """The lock has app 1, which needs library 1."""
    mirror = Mirror(tmp_path / 'mirror', keys)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler,
                                directory=mirror.directory)
    server = http.server.ThreadingHTTPServer(('127.0.0.1', 0), handler)
    threading.Thread(target=server.serve_forever).start()
    for name, value in {
            'PERFVM_MIRROR': f'http://127.0.0.1:{server.server_port}',
            'PERFVM_KEYRING': keys / 'keyring.gpg',
            'PERFVM_CACHE_DIR': tmp_path / 'cache'}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(debian, 'SETTINGS', debian.SETTINGS +
                        'Acquire::http::Proxy::127.0.0.1 "DIRECT";\n')
    monkeypatch.setattr(cache, 'used_entries', set())
    monkeypatch.setattr(sources, 'LOCK', tmp_path / 'sources.lock')
    monkeypatch.setattr(sources, 'WANTED', {
        'set': wanted.Wanted(['app'], wanted.with_dependencies, SUITE)})
    try:
        mirror.add('app', '1+a~', 'library')
        mirror.add('library', '1')
        mirror.publish()
        sources.update_lock()
        yield mirror
    finally:
        server.shutdown()
        server.server_close()


def taken():
    entry = sources.unpacked('set', 'fetching')
    assert not [*cache.root().rglob('*.deb')]
    return ((entry / 'app').read_text(), (entry / 'library').read_text(),
            sources.unlocked(cache.used_entries & {entry}))


def test_the_locked_versions_are_taken_until_the_lock_moves(mirror):
    mirror.add('app', '2', 'library')
    mirror.add('library', '2')
    mirror.publish()
    assert taken() == ('1+a~', '1', '')
    sources.update_lock()
    assert taken() == ('2', '2', '')


def test_they_need_no_index(mirror):
    shell('rm -r dists', mirror.directory)
    assert taken() == ('1+a~', '1', '')


@pytest.mark.parametrize('needs, expected', [
    ('library', ('2', '1', 'app=2')),
    ('library (>= 2)', ('2', '2', 'app=2 library=2'))])
def test_a_version_that_has_gone_is_replaced_and_named_once(mirror, capfd,
                                                            needs, expected):
    mirror.drop('app', '1+a~')
    mirror.add('app', '2', needs)
    mirror.add('library', '2')
    mirror.publish()
    assert taken() == taken() == expected
    assert capfd.readouterr().err.count(f'set takes {expected[2]}\n') == 1


def test_an_archived_mirror_has_expired_and_still_serves(mirror):
    mirror.publish('Valid-Until: Sat, 01 Jan 2022 00:00:00 UTC\n')
    sources.update_lock()
    assert taken() == ('1+a~', '1', '')


def test_a_file_that_differs_is_refused(mirror):
    mirror.add('library', '1', 'other')
    with pytest.raises(SetupError, match='Hash Sum mismatch'):
        taken()


def test_an_index_needs_a_known_signature(mirror, monkeypatch):
    monkeypatch.delenv('PERFVM_KEYRING')
    with pytest.raises(SetupError, match='is not signed'):
        sources.update_lock()


def test_the_lock_has_all_that_is_wanted():
    for name, packages in wanted.WANTED.items():
        assert {*packages.names} <= {package.name
                                     for package in sources.locked(name)}


def test_ubuntus_own_mirror_is_not_taken_for_debians(monkeypatch):
    monkeypatch.delenv('PERFVM_MIRROR', raising=False)
    monkeypatch.setattr(debian.platform, 'freedesktop_os_release', lambda: {
        'ID': 'ubuntu', 'VERSION_CODENAME': 'noble'})
    listing = 'noble file:/ubuntu\nstable file:/browser\n'
    monkeypatch.setattr(debian, 'run', lambda *_: listing)
    with pytest.raises(SetupError, match='^[^\n]*set PERFVM_MIRROR[^\n]*$'):
        debian.host_mirrors()
    listing += 'trixie file:/debian\n'
    assert debian.host_mirrors() == ['file:/debian']


@pytest.mark.parametrize('suffix', ['gpg', 'pgp'])
def test_the_keyring_has_either_name(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(debian, 'KEYRINGS', tmp_path)
    (tmp_path / f'debian-archive-keyring.{suffix}').touch()
    assert debian.keyring().endswith(suffix)


def test_a_patch_that_needs_fuzz_is_refused(tmp_path):
    (tmp_path / 'file').write_text('moved\nb\nc\nd\ne\n')
    (tmp_path / 'patch').write_text(
        '--- a/file\n+++ b/file\n@@ -1,5 +1,5 @@\n a\n b\n-c\n+C\n d\n e\n')
    with pytest.raises(SetupError, match='FAILED'):
        overlay.patched_files(tmp_path, [tmp_path / 'patch'])


def test_the_alternative_of_the_highest_priority_is_linked(tmp_path, capfd):
    root = tmp_path / 'root'
    for name in 'usr/bin/low', 'usr/bin/high', 'usr/bin/manual':
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / 'outside').symlink_to(tmp_path)
    install = 'update-alternatives --quiet \\\n --install'
    alternatives.add_links([
        build_package(tmp_path, name, '1', script=script)
        for name, script in {
            'high': f'{install} /bin/tool tool "/bin/high" 20 \\\n'
                    '--slave /usr/share/man/tool page /usr/bin/manual',
            'low': f'{install} /bin/tool tool /usr/bin/low 5; '
                   f'\n{install} /outside/link out /usr/bin/low 5',
            'loop': f'{install} /usr/bin/$i $i /usr/bin/low 5'}.items()], root)
    assert os.readlink(root / 'usr/bin/tool') == '/bin/high'
    assert os.readlink(root / 'usr/share/man/tool') == '/usr/bin/manual'
    assert not os.path.lexists(tmp_path / 'link')
    assert 'loop computes the links' in capfd.readouterr().err
