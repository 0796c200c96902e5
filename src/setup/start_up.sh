# shellcheck shell=bash disable=SC1090,SC2154
# Made by `tailcap setup`. Codex's bash reads this file as BASH_ENV, and its zsh finds it by ZDOTDIR.
# It hands the command to tailcap. Any other shell goes on as if Codex had set neither variable.

# A shell gives `_` to the programs that it starts. Without one, bash puts its own name there.
[[ $_ != "$0" && -z ${TAILCAP_OWN_BASH_ENV+set} ]] && export TAILCAP_FROM_TERMINAL=1
# VALUES
tailcap_command=${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}}

# Codex first starts a shell that loads its snapshot, and then replaces that with the command's own.
case $tailcap_command in
__CODEX_SNAPSHOT* | "if . '"*/shell_snapshots/*) return 0 ;;
esac

tailcap_restore() {
    if [[ $tailcap_bash_env ]]; then export BASH_ENV=$tailcap_bash_env; else unset BASH_ENV; fi
    if [[ $tailcap_zdotdir ]]; then export ZDOTDIR=$tailcap_zdotdir; else unset ZDOTDIR; fi
}

# Codex can also start `sh`, which leaves our variables to whatever it runs. A shell among those may
# be part of a pipeline, or have options that would be lost.
tailcap_is_the_command() {
    [[ $tailcap_command && ${CODEX_THREAD_ID-} ]] || return
    [[ $PPID == 1 || -z $tailcap_processes ]] && return
    grep -qsxzF "CODEX_THREAD_ID=$CODEX_THREAD_ID" "$tailcap_processes/$PPID/environ" || return 0
    [[ $tailcap_processes/$PPID/fd/1 -ef $tailcap_processes/$$/fd/1 ]] &&
        [[ $1 == 0 && $- != *[eux]* && ! -o pipefail ]]
}

if [[ ${TAILCAP_OWN_BASH_ENV+set} ]]; then
    tailcap_role=real
elif ! tailcap_is_the_command $#; then
    tailcap_role=other
elif [[ -t 0 || ${CODEX_TOOL_CALL_ID-} == exec-* || ! -f $tailcap_binary || ! -x $tailcap_binary ]]; then
    # A REPL needs its terminal, and a script of the model's parses the output.
    tailcap_role=real
elif [[ ${ZSH_VERSION-} ]]; then
    tailcap_flags=-c
    [[ -o login ]] && tailcap_flags=-lc
    tailcap_restore
    unset TAILCAP_FROM_TERMINAL
    exec "$tailcap_binary" --shell "$ZSH_ARGZERO" "$tailcap_flags" -- "$tailcap_command"
else
    tailcap_flags=-c
    shopt -q login_shell && tailcap_flags=-lc
    # The real bash reads this file again, and knows itself by this variable.
    export TAILCAP_OWN_BASH_ENV=$tailcap_bash_env
    exec "$tailcap_binary" --shell "$0" "$tailcap_flags" -- "$tailcap_command"
fi

tailcap_restore
unset TAILCAP_OWN_BASH_ENV
if [[ ${ZSH_VERSION-} ]]; then
    tailcap_file=${ZDOTDIR:-$HOME}/.zshenv
else
    # In Codex's sandbox, bash reads ~/.bashrc unless it has a SHLVL, which setup must give it. Under
    # a terminal it has one anyway, so there it gets only the functions that hide no command.
    if [[ $tailcap_role == other ]] || shopt -q login_shell; then
        :
    elif [[ -z ${TAILCAP_FROM_TERMINAL-} ]]; then
        [[ -f ~/.bashrc ]] && . ~/.bashrc >/dev/null
    else
        for tailcap_file in "$tailcap_snapshots/$CODEX_THREAD_ID".*sh; do
            [[ -f $tailcap_file ]] && eval "$(
                . "$tailcap_file" >/dev/null
                for name in $(compgen -A function); do
                    type -ft -- "$name" >/dev/null || declare -f -- "$name"
                done
            )" 2>/dev/null
        done
    fi
    # bash expands this variable's value in the same way.
    eval "tailcap_file=\"${BASH_ENV-}\""
fi
unset -f tailcap_restore tailcap_is_the_command
unset tailcap_binary tailcap_bash_env tailcap_zdotdir tailcap_snapshots tailcap_command tailcap_role
unset tailcap_processes TAILCAP_FROM_TERMINAL
[[ -f $tailcap_file ]] && . "$tailcap_file"
unset tailcap_file
