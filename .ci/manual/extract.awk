# Prints the shell commands of Markdown pages, one a line: FILE:LINE of its block, a tab, and the command without its comment.
# They are the lines of `sh` blocks, the prompted lines of `console` blocks, and code in the text that is a whole command.

function emit(place, command) {
  sub(/(^|[ \t]+)#.*/, "", command)
  gsub(/[ \t]+/, " ", command)
  sub(/^ /, "", command)
  if (command != "") print place "\t" command
}

BEGIN { program = "^(\\./weft|weft|mvn|java|tools/[a-z-]+|(modules|testing)/[a-z]+/run) " }

/^ *```/ {
  fenced = !fenced
  language = $1
  sub(/^`+/, "", language)
  opened = FNR
  next
}

fenced {
  if (language == "" && FNR == opened + 1 && $0 ~ program) language = "sh"
  if (continued == "" && language !~ /^(sh|bash|shell)$/ && !(language == "console" && sub(/^ *\$ /, ""))) next
  continued = continued $0
  if (!sub(/\\$/, "", continued)) {
    emit(FILENAME ":" opened, continued)
    continued = ""
  }
  next
}

# A subcommand alone is a name, and a word in capitals makes a synopsis.
{
  count = split($0, parts, "`")
  for (i = 2; i < count; i += 2) {
    if (parts[i] ~ program && parts[i] !~ /^weft [a-z-]+$/ && parts[i] !~ /[ [][A-Z]+([] .]|$)/) emit(FILENAME ":" FNR "." i / 2, parts[i])
  }
}
