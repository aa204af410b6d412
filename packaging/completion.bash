# Completion of tfcc's command line. The flags and passes come from tfcc itself.
# shellcheck shell=bash

_tfcc() {
    local word=$2 flag=$3 at=$((COMP_CWORD - 1)) choices
    # Bash splits -flag=value into three words.
    [[ $word == = ]] && word=
    [[ $flag == = ]] && flag=${COMP_WORDS[at - 1]}

    COMPREPLY=()
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        compopt -o default 2>/dev/null
        return
    fi
    case ${flag/#--/-} in
    -device) choices='cpu dxil cuda' ;;
    -mcpu) choices='native x86-64 x86-64-v2 x86-64-v3 x86-64-v4' ;;
    -target) choices='x86_64-linux-gnu aarch64-linux-gnu' ;;
    -passes | -print-after) choices=$("$1" -list-passes | cut -d' ' -f1) ;;
    -T) choices=$(echo cs_6_{0..6}) ;;
    -threads | -l | -E) return ;;
    -o | -Fo | -L)
        compopt -o default 2>/dev/null
        return
        ;;
    *)
        if [[ $word != -* ]]; then
            compopt -o filenames -o plusdirs 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -f -- "$word" | grep -E '\.(tl|tir|ll)$')
            return
        fi
        choices=$("$1" -help | sed -En 's/^  (-[^ =]+).*/\1/p')
        [[ $word == --* ]] && choices=-${choices//$'\n'/ -}
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _tfcc tfcc
