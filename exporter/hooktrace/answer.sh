# Hands answers and notes to Claude Code. Only `install --answers` wires it, beside hook.sh:
#   (set -- PYTHON STATE_DIR CONFIG_DIR request|notes; . answer.sh) 2>/dev/null; exit 0
# It prints nothing unless the user gave an answer or a note, and starts Python only where there may be one.
python=$1 state=$2 config=$3 job=$4

# The payload is read all the same: the client must not see a broken pipe.
leave() { exec cat >/dev/null; }

if [ "$job" = request ]; then
    # Outside its own terminal, the client does nothing else until this hook has ended.
    if [ "$CLAUDE_CODE_ENTRYPOINT" != cli ] || [ "$CLAUDE_CODE_SESSION_ATTENDED" = 0 ]; then leave; fi
else
    set -- "$state"/answers/*.note
    [ -e "$1" ] || leave
fi

payload=$(cat)
# What comes before the event's name is the client's own. A tool's input could have the same keys.
head=$(printf %.16384s "$payload")
head=${head%%\"hook_event_name\"*}
# A background subagent's dialog appears only after this hook has ended, and notes are for the main conversation.
case $head in *'"agent_id"'*) exit ;; esac

if [ "$job" = notes ]; then
    has_note=
    for note; do
        name=${note##*/}
        case $head in *"\"${name%%.*}\""*) has_note=1 ;; esac
    done
    [ -n "$has_note" ] || exit
fi
printf %s "$payload" | "$python" -EP -m hooktrace.answering.hook "$state" "$config" "${CLAUDE_PID:-$PPID}"
