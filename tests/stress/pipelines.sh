#!/bin/sh
# Pipelines, substitutions, traps, redirections and children that die, in any POSIX shell.
trap 'echo leaving' EXIT
trap 'echo trapped' USR1
for word in one two three; do
    echo "$(echo "$word" | tr o 0) $( (exit 3); echo $?)" | sort | cat
done
kill -USR1 $$
yes | head -n 2
{ sh -c 'kill -TERM $$'; } 2>/dev/null
echo "killed: $?"
sleep 0.01 &
wait $!
exec 3>three 9>nine
echo 3 >&3
echo 9 >&9
(exec 2>&- && cd / && cat) <three
cat nine
./absent 2>/dev/null
echo "absent: $?"
exit 5
