# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Commands and options come from perfvm's own help, so they are never stale.

_perfvm_words() {
    local program=$1 previous=$3 command=${COMP_WORDS[1]}

    if [ "$COMP_CWORD" = 1 ]; then
        "$program" --help | sed -n 's/^  perfvm \([a-z-]*\).*/\1/p'
        return
    fi
    case $previous in
    --arch) "$program" run --help | sed -n 's/,//g; s/.*=ARCH\(.*\)(.*/\1/p' ;;
    --kernel) echo stock bundled bundled-lockdep ;;
    --coresight) echo etm ete off ;;
    --model) echo on timing off ;;
    --root) echo host ;;
    --harness)
        echo google-benchmark go criterion libtest pytest-benchmark none
        ;;
    --calls) echo on off ;;
    --collect-atstart | --instr-atstart) echo yes no ;;
    *)
        if [[ $2 == -* ]]; then
            "$program" "$command" --help | grep -oE -- '--[a-z][a-z-]+'
        elif [ "$command:$COMP_CWORD" = ctl:2 ]; then
            "$program" ctl
        elif [ "$command:$COMP_CWORD" = ctl:3 ]; then
            echo totals fault enable disable snapshot evlist ping stop
        fi
        ;;
    esac
}

_perfvm() {
    COMPREPLY=()
    # The words after -- are the guest's command, which we can't complete.
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]] || return 0
    mapfile -t COMPREPLY < <(
        compgen -W "$(_perfvm_words "$@" 2>/dev/null)" -- "$2" | sort -u)
}

complete -o default -F _perfvm perfvm
