# Prints a short status line, for a user who has none. Sourced in a subshell, and starts no program:
#   (set -- "$INPUT"; . statusline.sh)
input=$1 line=
# printf reads a number with the locale's decimal point.
LC_ALL=C

# Adds the first used_percentage after the key $1, under the label $2. The text from $3 on is not looked at.
add() {
    case $input in *\""$1"\":*) ;; *) return ;; esac
    part=${input#*\""$1"\":}
    part=${part%%"$3"*}
    case $part in *\"used_percentage\":*) ;; *) return ;; esac
    part=${part#*\"used_percentage\":}
    part=${part# }
    part=${part%%[!0-9.]*}
    [ -n "$part" ] || return
    printf '%s%s %.0f%%' "${line:+ · }" "$2" "$part"
    line=begun
}

add five_hour 5h '}'
add seven_day week '}'
add context_window context '"rate_limits"'
echo
