# What report.bash is for a shell on this machine, this is for one behind `--via`, which has only its terminal.
# shellcheck shell=bash disable=SC2034,SC2317

__tailcap_reported=

# Each piece is one write, so that a background job's output cannot land inside it.
__tailcap_report() {
    builtin local __tailcap_state __tailcap_at __tailcap_letter
    builtin printf -v __tailcap_state '%q ' "${PWD-}" "$(builtin umask && builtin export -p)"
    [[ $__tailcap_state != "$__tailcap_reported" ]] || builtin return 0
    builtin local LC_ALL=C
    __tailcap_letter=S
    for ((__tailcap_at = 0; __tailcap_at < ${#__tailcap_state}; __tailcap_at += 900)); do
        builtin printf '\e@MARK@%s%s\a' "$__tailcap_letter" "${__tailcap_state:__tailcap_at:900}"
        __tailcap_letter=C
    done >/dev/tty
    builtin printf '\e@MARK@Z\a' >/dev/tty
    __tailcap_reported=$__tailcap_state
    builtin export -n __tailcap_reported
}

# A connection that ends without this mark was dropped.
__tailcap_leave() {
    __tailcap_report
    builtin printf '\e@MARK@X%s\a' "$1" >/dev/tty
}

# Tracing starts again inside the command, or the trace would show all of it twice.
__tailcap_begin_far() {
    __tailcap_trace=
    [[ $- != *x* ]] || __tailcap_trace='\builtin set -x; '
    builtin set +x
    __tailcap_begin
}
