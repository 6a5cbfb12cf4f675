# An ordinary C socket program under librspreload against `weft cat`, in both roles, with a half-close each way.
# Weft listens and connects on verbs alone, so the library's silent fall-back to TCP cannot pass.
# Needs: gcc libc6-dev librdmacm1

prepare() {
  cc -O -Wall -Werror -o "$WORK/half-close" testing/checks/src/main/c/half-close.c
  head -c 1000003 /dev/urandom >"$WORK/question"
  head -c 700001 /dev/urandom >"$WORK/answer"
}

# preloaded INPUT OUTPUT ARG...
preloaded() {
  LD_PRELOAD=$(compgen -G '/usr/lib/*/rsocket/librspreload.so' || echo /usr/lib64/rsocket/librspreload.so) \
    "$WORK/half-close" "${@:3}" <"$WORK/$1" >"$WORK/$2"
}

weft_asks() {
  weft cat "rsocket+verbs://$RDMA_ADDRESS:7601" <"$WORK/question" >"$WORK/weft-got-answer"
}

# Its input stays open, and empty, until it has passed on the end of the peer's stream.
weft_answers() {
  local input
  input=$(mktemp -u) && mkfifo "$input" # The guest cannot make one in the checkout.
  # shellcheck disable=SC2094
  "${weft[@]}" cat --listen "rsocket+verbs://$RDMA_ADDRESS:7602" <"$input" | {
    exec 3>"$input" && rm "$input"
    cat >"$WORK/weft-got-question" && cat "$WORK/answer" >&3
  }
}

check() {
  start c-server preloaded answer c-got-question listen "$RDMA_ADDRESS" 7601 answer
  start weft-client when_listening 7601 weft_asks
  start weft-server weft_answers
  start c-client when_listening 7602 preloaded question c-got-answer connect "$RDMA_ADDRESS" 7602 ask
  for name in {weft,c}-{client,server}; do finish "$name"; done
  for side in weft c; do
    cmp "$WORK/question" "$WORK/$side-got-question"
    cmp "$WORK/answer" "$WORK/$side-got-answer"
  done
}
