# The forced command. It is a shell script because it runs at every login, and ends in exec, so that the bytes, signals
# and exit status are the command's own. Only a terminal is ever written to on stdout.

# When memory runs out, the kernel then kills the largest of people's processes, and never sshd.
echo 1000 >/proc/self/oom_score_adj
export SHELL=/bin/bash LANG=C.UTF-8 NPM_CONFIG_PREFIX="$HOME/.local" PATH="$PATH:$HOME/.local/bin"

original_command=${SSH_ORIGINAL_COMMAND-}
unset SSH_ORIGINAL_COMMAND
[ -n "$original_command" ] || exec bash --login

word=${original_command%%[[:space:]]*}
rest=${original_command#"$word"}
rest=${rest#"${rest%%[![:space:]]*}"}

# Control gives no Mood the name of what scp, rsync, git or an editor sends. Any other program may share its name with
# a Mood, but an option after the name shows that the program is meant: no command starts with a hyphen.
case $word in '' | *[!A-Za-z0-9.-]*) exec bash -c "$original_command" ;; esac
case $rest in -*) exec bash -c "$original_command" ;; esac

read -r slug directory port previews <<END
$(awk -v word="$word" '$1 "" == tolower(word) { print; exit }' /run/magenta/moods)
END

if [ -z "$slug" ]; then
  if command -v -- "$word" >/dev/null || bash --norc -c 'type -- "$0"' "$word" >/dev/null 2>&1; then
    exec bash -c "$original_command"
  fi
  exec magenta no-such-mood -- "$word"
fi

if ! cd "/moods/$directory" 2>/dev/null; then
  echo "magenta: $slug has no directory at /moods/$directory. If it is a closed thread, reopen it." >&2
  exit 1
fi
export MAGENTA_MOOD="$slug"

if [ ! -t 0 ] && { [ -z "$rest" ] || [ "$rest" = tmux ]; }; then
  echo "magenta: no terminal. Add -t, or put what \`magenta ssh-config\` prints in ~/.ssh/config." >&2
  [ -z "$rest" ] || exit 1
fi

case $rest in
  '')
    [ ! -t 0 ] || [ -z "$port" ] || echo "Ports $port to $((port + 9)) are served at $previews"
    exec bash --login
    ;;
  # The real directory names the session, since a rename does not change it.
  tmux) exec tmux -u new-session -A -s "$(pwd -P | cut -d/ -f3- | tr . _)" ;;
  *) exec bash -c "$rest" ;;
esac
