LOGIN=${LOGIN:-admin:stalemate} # used only where authentication is on

send() { # METHOD URL [BODY]: sets $status and $reply, and fails unless the status is 2xx
  reply=$(curl -sg --compressed -m "${limit:-120}" -w '\n%{http_code}' -u "$LOGIN" \
    -H "Content-Type: ${type:-application/json}" -X "$1" "$2" ${3:+--data-binary @-} <<<"${3-}")
  status=${reply##*$'\n'} reply=${reply%$'\n'*}
  [[ $status == 2* ]]
}
give_up() { echo "line ${BASH_LINENO[-2]} cannot go on: $status $reply" >&2; exit 2; }
must() { send "$@" || give_up; }
wrong() { echo "wrong: $1" >&2; exit 1; }

ask() { # a read, to which "no such thing" is an answer
  send "$@" || [[ $status == 404 || $reply == *"Undefined "* ]] || give_up
}

pages() { # URL: joins every page in $reply
  local all= page=
  while ask GET "$1&page=$page"; all+=$reply; page=$(jq -r '.page // "" | @uri' <<<"$reply"); [[ $page ]]; do :; done
  reply=$all
}

await() { # URL TEXT: until the reply has that text
  for _ in {1..120}; do send GET "$1"; [[ $reply == *"$2"* ]] && return; sleep 1; done
  give_up
}

expect() { # FILTER ANSWER...: the values that the filter takes from $reply must be one of the answers
  local got answer
  got=$(jq -rs "$1 | join(\" \")" <<<"$reply") || give_up
  for answer in "${@:2}"; do [[ $got == "$answer" ]] && return; done
  wrong "read $(wc -w <<<"$got") values [${got:0:80}], and not these $(wc -w <<<"$2") [${2:0:80}]"
}

by_hand() { read -rp "Take the step above line ${BASH_LINENO[0]}, and press Enter: " || { echo "a step was not taken" >&2; exit 2; }; }
