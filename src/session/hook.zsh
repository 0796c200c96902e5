# What hook.bash is for bash, this is for zsh. That file explains the marks and the words between @ signs.

__tailcap_report() {
    builtin emulate -L zsh
    [[ -p @REPORTS@ ]] || builtin return 0
    builtin local __tailcap_name
    {
        builtin printf '\0D%s\0U' "$PWD"
        builtin umask
        builtin printf '\0X'
        # zsh's own `export -p` shows PATH and its like as arrays.
        for __tailcap_name in ${(k)parameters[(R)scalar*export*]}; do
            builtin print -r -- "export $__tailcap_name=${(qq)${(P)__tailcap_name}}"
        done
        builtin printf '\0E\0'
    } >>@REPORTS@
}

__tailcap_leave() {
    __tailcap_report
}

__tailcap_hooks=()

__tailcap_run_hooks() {
    builtin local __tailcap_hook
    for __tailcap_hook in "${__tailcap_hooks[@]}"; do
        (( ! ${+functions[$__tailcap_hook]} )) || "$__tailcap_hook" </dev/null >/dev/null || :
    done
}

__tailcap_prompt() {
    if [[ -t 3 && $- != *[xv]* ]]; then __tailcap_run_hooks 2>&3 3>&-; else __tailcap_run_hooks; fi
    # A line editor would redraw the input, and the others print text of their own round each prompt.
    builtin unsetopt zle prompt_cr prompt_sp
    builtin local __tailcap_redirected=0
    [[ -t 1 ]] || __tailcap_redirected=1
    if [[ -t 3 ]]; then
        PS1=$'%{\e@MARK@P%?\a%}' PS2=$'%{\e@MARK@T\a%}> '
    else
        __tailcap_redirected=$((__tailcap_redirected + 2)) PS1='' PS2=''
    fi
    builtin unset __tailcap_command
    builtin typeset -g +x PS1 PS2 __tailcap_status
    __tailcap_report
    builtin printf '\e@MARK@R%s\a\e@MARK@E%s\a' "$__tailcap_redirected" "$__tailcap_status" >/dev/tty
}

__tailcap_precmd() {
    @HOOK@
}

__tailcap_preexec() {
    { builtin printf '\e@MARK@T\a' >/dev/tty; } 2>/dev/null
}

# The command is evaluated, because a sourced file ends with status 126 after any error. Tracing is off until it
# starts, or the trace would show it twice.
__tailcap_load() {
    __tailcap_command=$(<@SCRIPT@)
    builtin typeset -g +x __tailcap_command
    if [[ $1 == *x* ]]; then
        __tailcap_command="builtin set -x; $__tailcap_command"
    fi
}

__tailcap_begin() {
    builtin printf '\e@MARK@B\a' >/dev/tty
    builtin return "$__tailcap_status"
}

# Ours is the last hook, so that the prompt is the one that it sets.
__tailcap_arm() {
    __tailcap_status=$?
    () {
        builtin emulate -L zsh
        precmd_functions=(${precmd_functions:#__tailcap_precmd} __tailcap_precmd)
        preexec_functions=(__tailcap_preexec ${preexec_functions:#__tailcap_preexec})
    }
    builtin return "$__tailcap_status"
}

__tailcap_read_start_up_files='
    [[ ! -r ${ZDOTDIR:-$HOME}/.zshenv ]] || \builtin . "${ZDOTDIR:-$HOME}/.zshenv"
    [[ ! -r ${ZDOTDIR:-$HOME}/.zshrc ]] || \builtin . "${ZDOTDIR:-$HOME}/.zshrc"
    (( ! ${+functions[precmd]} )) || functions[__tailcap_users_precmd]=${functions[precmd]}
    __tailcap_hooks=(__tailcap_users_precmd ${precmd_functions[@]+"${precmd_functions[@]}"})'

__tailcap_settle() {
    builtin unset HISTFILE MAIL MAILCHECK TMOUT REPORTTIME precmd_functions preexec_functions periodic_functions
    builtin unset __tailcap_read_start_up_files
    builtin unfunction -m precmd preexec periodic TRAPDEBUG TRAPZERR TRAPALRM
    builtin unsetopt bang_hist correct correct_all print_exit_value
    builtin setopt interactive_comments prompt_percent
}

trap '@AT_EXIT@' EXIT
