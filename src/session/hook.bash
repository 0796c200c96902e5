# The script that a session's bash sources after report.bash. It must work in bash 3.2. The daemon fills in the words
# between @ signs: a random control string, the lines that call the prompt hook and the exit trap, and the paths of
# the file that holds each command and of the pipe for reports.
# Marks are written to /dev/tty, so that no redirection hides them. Callers of these functions send standard
# error to /dev/null, so that `set -x` does not show them.
# shellcheck shell=bash disable=SC2016,SC2025,SC2078,SC2317,SC2034,SC2178

__tailcap_hooks=()

# Runs the prompt hooks of the user's start-up files. Only their errors are shown, since the rest is for a prompt.
__tailcap_run_hooks() {
    builtin local __tailcap_hook
    for __tailcap_hook in ${__tailcap_hooks[@]+"${__tailcap_hooks[@]}"}; do
        __tailcap_restore_status && :
        builtin eval "$__tailcap_hook" </dev/null >/dev/null || :
    done
}

__tailcap_restore_status() {
    builtin return "$__tailcap_status"
}

# Reports the end of every command. It is a prompt hook because those run even after Ctrl-C or a syntax error.
# Descriptor 3 is the shell's standard error, to which it prints its prompts.
__tailcap_prompt() {
    builtin local __tailcap_redirected=0
    if [[ -t 3 && $- != *[xv]* ]]; then __tailcap_run_hooks 2>&3 3>&-; else __tailcap_run_hooks; fi
    [[ -t 1 ]] || __tailcap_redirected=1
    if [[ -t 3 ]]; then
        # If a command removes this hook, the mark in PS1 reports its end instead. A child shell does not have
        # __tailcap_status, so its prompt prints no such mark.
        PS0='\e@MARK@T\a' PS1='${__tailcap_status:+\e@MARK@P$?\a}' PS2='\e@MARK@T\a> '
    else
        __tailcap_redirected=$((__tailcap_redirected + 2))
        PS0='$({ builtin printf "\e@MARK@T\a" >/dev/tty; } 2>/dev/null)' PS1='' PS2=$PS0
    fi
    builtin export -n PS0 PS1 PS2 PROMPT_COMMAND __tailcap_status
    __tailcap_report
    builtin printf '\e@MARK@R%s\a\e@MARK@E%s\a' "$__tailcap_redirected" "$__tailcap_status" >/dev/tty
}

# Reports the start of a command that tailcap runs, and restores $? to the previous command's status.
__tailcap_begin() {
    builtin printf '\e@MARK@B\a' >/dev/tty
    builtin return "$__tailcap_status"
}

# Reinstalls the prompt hook and turns line editing off, since removing the hook or enabling an editor would
# stop the marks. From bash 5.1 PROMPT_COMMAND can be an array, so ours can run after the user's own hook.
__tailcap_arm() {
    __tailcap_status=$?
    # After an unclosed quote in `eval`, bash would misread its next line.
    builtin eval :
    if [[ -o vi || -o emacs ]]; then
        builtin set +o vi +o emacs
    fi
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
        PROMPT_COMMAND[9999]='@HOOK@'
    else
        PROMPT_COMMAND='@HOOK@'
    fi
    builtin return "$__tailcap_status"
}

# An interactive bash leaves the line out of its errors. This puts it back for a command that is not found.
if ! builtin declare -F command_not_found_handle >/dev/null; then
    command_not_found_handle() {
        {
            builtin local file=${BASH_SOURCE[1]-} place=$0
            if [[ $file && $file == @SCRIPT@ ]]; then
                place="$0: line ${BASH_LINENO[0]}"
            elif [[ $file && $file != main ]]; then
                place="$file: line ${BASH_LINENO[0]}"
            fi
            builtin printf '%s: %s: command not found\n' "$place" "$1" >&3
        } 3>&2 2>/dev/null
        { builtin return 127; } 2>/dev/null
    }
fi

# For `--rc`. It is text and not a function, in which the files' `declare` would make local variables.
__tailcap_read_start_up_files='
    for __tailcap_file in ~/.bashrc ~/.bash_profile ~/.bash_login ~/.profile ""; do
        [[ -r $__tailcap_file ]] && break
    done
    [[ ! $__tailcap_file ]] || \builtin . "$__tailcap_file"
    __tailcap_hooks=(${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"})'

# Undoes what the environment or those files have set for a person at the prompt.
__tailcap_settle() {
    builtin unset HISTFILE MAIL MAILCHECK PS0 PS1 PS2 TMOUT __tailcap_file __tailcap_read_start_up_files
    builtin set +o history +o histexpand
    # Where the hook cannot be installed, the marks in the prompts do its work.
    builtin unset PROMPT_COMMAND || { __tailcap_status=0 && __tailcap_prompt 3>&2; }
}

readonly -f __tailcap_leave __tailcap_run_hooks __tailcap_restore_status __tailcap_report __tailcap_prompt __tailcap_begin __tailcap_arm
trap '@AT_EXIT@' EXIT
