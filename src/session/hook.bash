# What a session's bash reads first. The daemon puts a random control string in place of @MARK@.
# Marks go to /dev/tty, so that no redirection hides them, and callers send the trace to /dev/null.
# shellcheck shell=bash disable=SC2016,SC2025,SC2034,SC2178

# Ends every command: a prompt hook runs even after Ctrl-C or a syntax error.
# Descriptor 3 is the shell's standard error, to which it prints its prompts.
__tailcap_prompt() {
    __tailcap_status=$?
    if [[ -t 3 ]]; then
        # PS1 ends a command that removed this hook. A child shell lacks the variable, and stays silent.
        PS0='\e@MARK@T\a' PS1='${__tailcap_status:+\e@MARK@P$?\a}' PS2='\e@MARK@T\a> '
    else
        PS0='$({ builtin printf "\e@MARK@T\a" >/dev/tty; } 2>/dev/null)' PS1='' PS2=$PS0
    fi
    builtin export -n PS0 PS1 PS2 PROMPT_COMMAND __tailcap_status
    builtin printf '\e@MARK@E%s\a' "$__tailcap_status" >/dev/tty
}

# Begins each command of ours, and gives it the status of the one before.
__tailcap_begin() {
    builtin printf '\e@MARK@B\a' >/dev/tty
    builtin return "$__tailcap_status"
}

# Undoes what would silence the hook: its removal, or a line editor. Since bash 5.1 it can stand
# behind the user's own hook.
__tailcap_arm() {
    __tailcap_status=$?
    if [[ -o vi || -o emacs ]]; then
        builtin set +o vi +o emacs
    fi
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
        PROMPT_COMMAND[9999]='{ __tailcap_prompt; } 3>&2 2>/dev/null'
    else
        PROMPT_COMMAND='{ __tailcap_prompt; } 3>&2 2>/dev/null'
    fi
    builtin return "$__tailcap_status"
}

readonly -f __tailcap_prompt __tailcap_begin __tailcap_arm
unset HISTFILE MAIL MAILCHECK PROMPT_COMMAND PS0 PS1 PS2 TMOUT
set +o history +o histexpand
