# sshd runs this as root for each key that a client offers, so the last run of a connection is for the accepted key.
# Recording that key lets sessions.ts end the connection later, even one that only forwards ports.
# A connection that cannot be recorded is refused.
read -r connection <"/proc/$PPID/stat"
printf '%s\n%s\n' "$1" "$connection" >"/run/sessions/$PPID" || exit 1
grep -F -- " $1" /run/magenta/authorized_keys || true
