# shellcheck shell=bash
# The part of bash's completion that follows the tables which completions.py writes.
_tilecheck() {
  local current=${COMP_WORDS[COMP_CWORD]} command="" word i
  local commands="" options="" runs_program=false choices="" takes_path=false wants_value=false
  COMPREPLY=()
  _tilecheck_command ""
  for ((i = 1; i < COMP_CWORD; ++i)); do
    word=${COMP_WORDS[i]}
    if $wants_value; then
      # bash makes three words of --name=value.
      [[ $word == = ]] || wants_value=false
    elif [[ " $commands " == *" $word "* ]]; then
      command=${command:+$command }$word
      _tilecheck_command "$command"
    elif [[ $word == -- ]]; then
      options=""
    elif [[ $word == -* ]]; then
      ! _tilecheck_option "$command $word" || wants_value=true
    elif $runs_program; then
      return # the program's own arguments
    fi
  done

  if $wants_value; then
    [[ $current != = ]] || current=""
    $takes_path || compopt +o default
    local earlier=${current%"${current##*,}"}
    mapfile -t COMPREPLY < <(compgen -P "$earlier" -W "$choices" -- "${current##*,}")
  elif [[ $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
  elif [[ -n $commands ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
  fi
}
# With no reply, bash completes the names of files.
complete -o default -F _tilecheck tilecheck
