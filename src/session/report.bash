# How a bash on this machine reports its state. hook.bash explains the words between @ signs.
# shellcheck shell=bash disable=SC2078,SC2317

# Tells the daemon which secrets are exported, and where the next shell should start. See state.rs.
__tailcap_report() {
    [[ -p @REPORTS@ ]] || builtin return 0
    {
        builtin printf '\000D%s\000U' "${PWD-}"
        builtin umask
        # PS0 came with bash 4.4.
        ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) || builtin printf '\000N'
        builtin printf '\000X'
        builtin export -p
        builtin printf '\000E\000'
    } >>@REPORTS@
}

__tailcap_leave() {
    __tailcap_report
}
