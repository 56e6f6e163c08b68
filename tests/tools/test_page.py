# SPDX-License-Identifier: GPL-2.0-or-later
"""The page of compare and flamegraph, in a browser."""

import html
import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import CHECKOUT, compile_program, perfvm
from harness.launcher import TIMEOUT
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import stat

HOSTILE = '</script><img src=x onerror="document.title=1"><!--'

# It runs after the page's own script, and leaves its answer in the document.
PROBE = '''<script>
const all = selector => [...document.querySelectorAll(selector)];
const frame = name => all('.frame').find(box => box.textContent === name);
const column = () => all('table')[0].innerText.split('\\n').slice(1)
    .map(row => row.split('\\t')[0]).filter(name => name);
const answer = {};
%s
answer.images = all('img').length;
document.body.replaceChildren('ANSWER' + JSON.stringify(answer) + 'END');
</script>'''


def browse(page, script):
    Path('probed.html').write_text(Path(page).read_text() + PROBE % script)
    dom = subprocess.run(
        ['chromium', '--headless', '--no-sandbox', '--user-data-dir=browser',
         '--disable-background-networking', '--disable-component-update',
         '--host-resolver-rules=MAP * ~NOTFOUND', '--no-proxy-server',
         '--window-size=1366,768', '--dump-dom',
         Path('probed.html').absolute().as_uri()],
        capture_output=True, text=True, timeout=TIMEOUT, check=True).stdout
    return json.loads(html.unescape(re.search('<body>ANSWER(.*)END', dom)[1]))


@pytest.fixture(autouse=True)
def results(in_empty_directory):  # noqa: F811
    """main() calls the other three."""
    names = 'main', 'grows', 'shrinks', HOSTILE
    stored = json.loads((CHECKOUT / 'tests/states/stat-1.json').read_text())
    for path, costs in ('base', (100, 100, 300, 90)), ('new',
                                                       (100, 600, 200, 100)):
        Path(path).write_text(json.dumps({
            **stored, 'events': {'instructions:u': sum(costs)},
            'functions': [{'file': 'prog', 'name': name, 'instructions': cost}
                          for name, cost in zip(names, costs)],
            'profile': {'events': ['instructions:u'], 'names': [], 'lines': '',
                        'calls': '', 'stacks': ''.join(
                            f'{int(i > 1)} {i} {cost};'
                            for i, cost in enumerate(costs, 1))}}))


def test_a_comparison():
    assert perfvm('compare', 'base', 'new', '--threshold=1', '--format=html',
                  '-o', 'page.html').returncode == 1
    assert not re.search('https?:|<link| src="', Path('page.html').read_text())
    answer = browse('page.html', '''
        answer.verdict = all('.verdict.bad')[0].textContent;
        answer.before = column();
        all('th').find(cell => cell.textContent === 'Base').click();
        answer.sorted = column();
        answer.colours = ['grows', 'shrinks'].map(name =>
            getComputedStyle(frame(name)).backgroundColor.match(/\\d+/g));
        const search = all('input')[0];
        search.value = 'SHR';
        search.dispatchEvent(new Event('input'));
        answer.matches = [all('.match')[0].textContent,
                          all('.tools span')[0].textContent];
        answer.widths = [frame('grows').style.width];
        frame('grows').click();
        answer.widths.push(frame('grows').style.width, !!frame('shrinks'));
        all('.tools button')[0].click();
        answer.widths.push(frame('grows').style.width);''')
    (red, _, blue), (less_red, _, more_blue) = (
        map(int, colour) for colour in answer.pop('colours'))
    assert red > blue and less_red < more_blue
    assert answer == {
        'verdict': 'instructions:u changed by +69.492%, past the threshold of '
        '1%.', 'before': ['grows', HOSTILE, 'shrinks'],
        'sorted': ['shrinks', 'grows', HOSTILE], 'images': 0,
        'matches': ['shrinks', 'Matches have 20.00% of the total.'],
        'widths': ['60%', '100%', False, '60%']}


def test_each_side_has_its_own_source_and_the_page_fits_a_laptop():
    lines = ['int main(void)', '{',
             '    for (volatile int i = 0; i < 9; i++);',
             f'    /* {HOSTILE * 9} */', '}']
    subprocess.run(['git', 'init', '-q'], check=True)
    for side in 'base', 'new':
        Path('prog.c').write_text('\n'.join(lines))
        compile_program('x86_64', Path('prog.c').absolute(), 'prog', '-w')
        stat('./prog', output=side, check=True)
        subprocess.run(['git', 'add', 'prog.c'], check=True)
        lines.insert(2, '    for (volatile int k = 0; k < 5000; k++);')
    perfvm('compare', 'base', 'new', '--format=html', '-o', 'page.html')
    answer = browse('page.html', '''
        answer.rows = all('.source tr').map(row =>
            [...row.children].map(cell => cell.textContent.trim()));
        answer.blamed = all('.source tr').indexOf(all('.blamed')[0]);
        answer.fits = document.body.scrollWidth <= innerWidth &&
            all('.blamed')[0].getBoundingClientRect().bottom < innerHeight;''')
    added, kept = answer['rows'][answer['blamed']:][:2]
    assert added[:4] == ['', '', '', '3'] and '5000' in added[5]
    assert int(added[4].replace(',', '')) > 5000
    assert (kept[0], kept[3]) == ('3', '4') and kept[2] == kept[5]
    assert answer['fits'] and not answer['images']


def test_a_flame_graph():
    perfvm('flamegraph', '-i', 'new', '-o', 'page.html', '--title', HOSTILE,
           check=True)
    assert browse('page.html', '''
        answer.title = document.title;
        answer.frames = all('.frame').map(box => box.textContent);''') == {
            'title': HOSTILE, 'images': 0,
            'frames': ['instructions:u', 'main', HOSTILE, 'grows', 'shrinks']}
