# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The guest's part of perfvm selftest. It starts among the kernel's selftests.
mark=$1 limit=$2 only=$3 with_scripts=$4

run() {
    local name=$1
    shift
    [[ $name =~ $only ]] || return 0
    echo "$mark start $name"
    { (cd /tmp && timeout -s KILL "$limit" "$@"); } </dev/null >/tmp/output 2>&1
    local status=$?
    # Kill any children that the test has left. They have their own process
    # groups, so timeout misses them, and they would slow the later tests.
    for process in /proc/[0-9]*; do
        [ ! "$process/exe" -ef "$1" ] || kill -KILL "${process#/proc/}"
    done 2>/dev/null
    cat /tmp/output
    printf '\n%s end %s\n' "$mark" "$status"
}

[[ '' =~ $only ]]
if [ $? = 2 ]; then
    echo "perfvm: --only takes a regular expression, not '$only'" >&2
    exit 125
fi
# On Arm, programs may read their counters only if this allows it.
access=/proc/sys/kernel/perf_user_access
[ ! -w $access ] || echo 1 >$access
# Hide perf's shell tests, which it looks for under PERF_EXEC_PATH.
[ "$with_scripts" = yes ] || export PERF_EXEC_PATH=/run
# Some shell tests sleep for one second while perf starts dd, which takes
# longer under emulation. Make their sleep wait for dd first.
export BASH_ENV=/tmp/patience
cat >$BASH_ENV <<'END'
sleep() {
    while [[ $(jobs -r) == *' dd '* ]] && ! pidof dd >/dev/null; do
        command sleep 0.2
    done
    command sleep "$@"
}
END
perf test list 2>&1 | sed -n 's/^ *\([0-9]*\): /\1 /p' >/tmp/suites
while read -r number title; do
    run "perf test: $title" perf test --sequential --verbose "$number"
done </tmp/suites
find . -type f -perm -100 | sort | while read -r path; do
    run "kselftest: ${path#./}" "$PWD/$path"
done
