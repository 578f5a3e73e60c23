# Bash completion for volmatch. It reads the commands and their options from --help.
# shellcheck shell=bash

_volmatch() {
  local program=${1/#\~/$HOME} current=$2 previous=$3 commands help line words=
  help=$("$program" --help 2> /dev/null)
  commands=$(sed -n '/^Other commands/,/^$/s/^  \([a-z]*\) .*/\1/p' <<< "$help")
  if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<< "$commands"; then
    help=$("$program" "${COMP_WORDS[1]}" --help 2> /dev/null)
  fi
  line=$(grep -F -- "  $previous WORD " <<< "$help")

  if [[ $previous == --device ]]; then
    words='auto cpu cuda'
  elif [[ $line ]]; then
    words=${line##*: }
  elif [[ $current == -* ]]; then
    words=$(sed -n 's/^  \(-[^ ]*\).*/\1/p' <<< "$help")
  elif ((COMP_CWORD == 1)); then
    words=$commands
  fi
  mapfile -t COMPREPLY < <(
    compgen -W "${words//,/ }" -- "$current"
    # The first argument may be the fixed volume. Elsewhere, bash offers files when nothing here fits.
    if ((COMP_CWORD == 1)); then compgen -f -- "$current"; fi
  )
}

complete -o default -o filenames -F _volmatch volmatch
