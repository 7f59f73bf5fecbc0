#compdef cleave
# Completion of cleave's commands and options for zsh. They are taken from --help, so they cannot fall behind.
if ((CURRENT == 2)); then
  compadd -- $($words[1] --help | awk '/^  [a-z]/ { print $1 }')
elif [[ $PREFIX == -* ]]; then
  compadd -- $($words[1] $words[2] --help 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
else
  _files
fi
