# Completion of cleave's commands and options for bash. They are taken from --help, so they cannot fall behind.
_cleave() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  if ((COMP_CWORD == 1)); then
    words=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
  elif [[ $word == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
  elif ((COMP_CWORD == 2)); then
    words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | awk '/^Usage/ && $4 ~ /^[a-z]+[|]/ { gsub(/[|]/, " ", $4); print $4 }')
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _cleave cleave
