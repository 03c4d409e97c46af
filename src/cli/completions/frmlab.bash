# shellcheck shell=bash
# Bash completion for frmlab. Commands, flags, scenes and knobs all come from the program itself.

_frmlab() {
    local program=$1 current=$2 previous=$3 words='' word scenes scene=''
    scenes=$("$program" list 2>/dev/null | cut -d ' ' -f 1)
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        # Only a bundled scene is asked for its knobs: listing those of a file would run it.
        if grep -qxF -- "$word" <<<"$scenes"; then scene=$word; fi
    done

    if [[ $previous == --format ]]; then
        words='png svg pdf'
    elif [[ $previous == --legend ]]; then
        words='below right none top-left top-right bottom-left bottom-right'
    elif [[ $previous == --graphics ]]; then
        words='auto kitty sixel text'
    elif [[ $previous == --method ]]; then
        words='erm frm adaptive guarded intercepts grouped'
    elif [[ $current == -* ]]; then
        words=$("$program" --help | grep -o -- '--[a-z][a-z-]*' | sort -u)
    elif [[ $previous == = || $previous == --* && -z $scene ]]; then
        return
    elif [[ -n $scene && ${COMP_WORDS[1]} != course ]]; then
        words=$("$program" list "$scene" | sed -n 's/^  \([a-zA-Z0-9_]*=\).*/\1/p')
        compopt -o nospace 2>/dev/null
    elif ((COMP_CWORD == 1)); then
        words="$scenes $("$program" --help | sed -n 's/^  frmlab \([a-z][a-z]*\) .*/\1/p')"
    elif [[ ${COMP_WORDS[1]} =~ ^(run|merge|list|course)$ ]]; then
        words=$scenes
    elif [[ ${COMP_WORDS[1]} == reference ]]; then
        words=$("$program" reference | cut -d ' ' -f 1)
    fi
    COMPREPLY=() # macOS's bash has no mapfile
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -W "$words" -- "$current")
}

complete -o default -F _frmlab frmlab
