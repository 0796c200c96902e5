# What a session's bash reads first. The daemon puts a random control string in place of @MARK@.
# Marks go to /dev/tty, so that no redirection hides them, and callers send the trace to /dev/null.
# shellcheck shell=bash disable=SC2034,SC2178

# Ends every command: a prompt hook runs even after Ctrl-C or a syntax error.
__tailcap_prompt() {
    __tailcap_status=$?
    PS0='\e@MARK@T\a' PS1='' PS2='\e@MARK@T\a> '
    builtin printf '\e@MARK@E%s\a' "$__tailcap_status" >/dev/tty
}

# Begins each command of ours, and gives it the status of the one before.
__tailcap_begin() {
    builtin printf '\e@MARK@B\a' >/dev/tty
    builtin return "$__tailcap_status"
}

# Puts the hook back, in case the command removed it. Since bash 5.1 it can stand behind the user's.
__tailcap_arm() {
    __tailcap_status=$?
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
        PROMPT_COMMAND[9999]='{ __tailcap_prompt; } 2>/dev/null'
    else
        PROMPT_COMMAND='{ __tailcap_prompt; } 2>/dev/null'
    fi
    builtin return "$__tailcap_status"
}

readonly -f __tailcap_prompt __tailcap_begin __tailcap_arm
unset HISTFILE MAIL MAILCHECK PROMPT_COMMAND PS0 PS1 PS2 TMOUT
set +o history +o histexpand
