# SPDX-License-Identifier: GPL-2.0-or-later
"""Run action.yml's steps as a runner would, on a pull request's merge."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import yaml

from .launcher import CHECKOUT, GUEST_SOURCES, TIMEOUT


class Repository:
    """Its branch `slower` has a regression, and `harmless` has none."""

    def __init__(self, directory):
        self.path = directory / 'origin'
        self.path.mkdir()
        self.git('init', '--initial-branch=main')
        self.git('config', 'uploadpack.allowAnySHA1InWant', 'true')
        shutil.copy(GUEST_SOURCES / 'regression.c', self.path / 'prog.c')
        (self.path / 'suite.ini').write_text('[prog]\ncommand = ./prog\n')
        self.commit('extra', '0')
        for branch, name in ('slower', 'extra'), ('harmless', 'notes'):
            self.git('checkout', '-b', branch, 'main')
            self.commit(name, '100000')

    def git(self, *words):
        return subprocess.run(
            ['git', '-c', 'user.name=test', '-c', 'user.email=test@invalid',
             '-c', 'protocol.file.allow=always', *words], cwd=self.path,
            check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, name, text):
        (self.path / name).write_text(text)
        self.git('add', '.')
        self.git('commit', '--message', name)

    def land(self, branch):
        self.git('checkout', 'main')
        self.commit('other', branch)
        self.git('cherry-pick', branch)

    def pull_request(self, branch):
        """A shallow checkout of its merge into main."""
        checkout = Path(tempfile.mkdtemp(dir=self.path.parent)) / 'checkout'
        merge = checkout.parent.name
        self.git('checkout', '-b', merge, 'main')
        self.git('merge', '--no-ff', '--no-edit', branch)
        self.git('clone', '--depth=1', '--branch', merge,
                 f'file://{self.path}', checkout)
        return checkout


def evaluate(expression, context):
    """As much of GitHub's expressions as the action uses."""
    python = re.sub(r"'[^']*'|always\(\)|&&|\|\||[a-z][\w.-]+", lambda word: {
        '&&': 'and', '||': 'or', 'always()': 'True'}.get(word[0]) or (
            word[0] if word[0][0] == "'" else repr(context.get(word[0], ''))),
        expression)
    return eval(python)


def expand(text, context):
    return re.sub(r'\$\{\{(.*?)\}\}',
                  lambda match: evaluate(match[1].strip(), context), text)


def run_action(checkout, archive, cache, github=None, **inputs):
    """`archive` is what a container would build. `cache` outlives the job."""
    temp = checkout.parent
    (temp / 'docker').write_text('#!/bin/sh\necho >>"$RUNNER_TEMP/builds"\n'
                                 f'exec cat {shlex.quote(str(archive))}\n')
    (temp / 'docker').chmod(0o755)
    for name in 'builds', 'summary':
        (temp / name).touch()
    action = yaml.safe_load((CHECKOUT / 'action.yml').read_text())
    context = github or {'github.base_ref': 'main'}
    for name, fields in action['inputs'].items():
        context[f'inputs.{name}'] = inputs.get(name) or expand(
            fields['default'], context)
    job = SimpleNamespace(status=0, attached=set())

    def shell(step):
        (temp / 'output').write_text('')
        job.status = subprocess.run(
            ['bash', '-eo', 'pipefail', '-c', step['run']], cwd=checkout,
            timeout=TIMEOUT, env={
                'PATH': f'{temp}:{os.defpath}', 'HOME': temp.parent,
                'RUNNER_TEMP': temp, 'GITHUB_ACTION_PATH': CHECKOUT,
                'GITHUB_OUTPUT': temp / 'output',
                'GITHUB_STEP_SUMMARY': temp / 'summary',
                **{name: expand(value, context)
                   for name, value in step['env'].items()}}).returncode
        return dict(line.split('=', 1)
                    for line in (temp / 'output').read_text().splitlines())

    def restore(key, path):
        if key in cache:
            os.link(cache[key], path)
        return {'cache-hit': str(key in cache).lower()}

    others = {
        'actions/cache/restore@v6': restore,
        'actions/cache/save@v6': lambda key, path: cache.update({key: path}),
        'actions/upload-artifact@v7':
            lambda name, path: job.attached.update(os.listdir(path))}
    for step in action['runs']['steps']:
        condition = step.get('if', "'yes'")
        if job.status and condition != 'always()' or not evaluate(condition,
                                                                  context):
            continue
        outputs = shell(step) if 'run' in step else others[step['uses']](**{
            name: expand(value, context)
            for name, value in step['with'].items()})
        for name, value in (outputs or {}).items():
            context[f'steps.{step.get("id")}.outputs.{name}'] = value
    job.builds = len((temp / 'builds').read_text())
    job.summary = (temp / 'summary').read_text()
    shutil.rmtree(temp / 'perfvm', ignore_errors=True)
    return job
