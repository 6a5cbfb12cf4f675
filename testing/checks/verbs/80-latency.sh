# `weft perf` runs on verbs. With CHECKS_ROUNDS=N, it and rstream take N turns at 64 bytes, and their ratio is printed.
# Both spin while traffic flows, each end on a core of its own, so they need two idle cores. No time is judged.
# Needs: rdmacm-utils util-linux
# Seconds: 900

# spinning_weft CORE ARG...: the JVM is told of both cores, since on a single one Weft soon gives up spinning.
spinning_weft() {
  WEFT_RSOCKET_POLLING_TIME=1000000 JDK_JAVA_OPTIONS="-XX:ActiveProcessorCount=2 ${JDK_JAVA_OPTIONS:-}" \
    exec taskset -c "$1" modules/image/target/weft/bin/weft perf "${@:2}"
}

stock_mean() {
  local stock=(rstream -T n -S 64 -C 1 -I 40000 -p "$1")
  start rstream taskset -c 0 "${stock[@]}"
  when_listening "$1" taskset -c 1 "${stock[@]}" -s "$RDMA_ADDRESS" >"$WORK/stock.log"
  finish rstream
  stock_us=$(awk '$1 == "custom" {print $NF}' "$WORK/stock.log")
}

weft_mean() {
  local line
  read -r line || fail "weft perf ended early"
  echo "$line" >>"$WORK/perf.log"
  [[ $line =~ \"mean_us\":([0-9.]+) ]] || fail "weft perf printed no mean"
  weft_us=${BASH_REMATCH[1]}
}

median() {
  printf '%s\n' "$@" | sort -n | awk '{v[NR] = $1} END {print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2}'
}

# Weft's processes stay, to keep their compiled code, and stand still during rstream's turns.
take_turns() {
  local address=rsocket+verbs://$RDMA_ADDRESS:7700 warm_up=2 sizes results client round weft_us stock_us
  local weft_means=() stock_means=()
  [ -z "${RDMA_VM:-}" ] || warm_up=${CHECKS_WARM_UP:-16} # An emulated processor compiles slowly.
  sizes=$(seq -s, $((warm_up + CHECKS_ROUNDS)) | sed -E 's/[0-9]+/64/g')
  start server spinning_weft 0 --listen "$address"
  exec {results}< <(
    when_listening 7700 spinning_weft 1 latency --connect "$address" --size "$sizes" \
      --warm-up 15s --time 1s --json 2>"$WORK/client.log"
  )
  client=$!
  for ((round = 1; round <= warm_up; round++)); do
    weft_mean <&"$results"
    echo "warm-up $round at $SECONDS s: weft $weft_us us"
  done
  for ((round = 1; round <= CHECKS_ROUNDS; round++)); do
    kill -STOP "$client" "${started[server]}"
    stock_mean $((7700 + round))
    kill -CONT "$client" "${started[server]}"
    weft_mean <&"$results"
    echo "round $round: weft $weft_us us, rstream $stock_us us"
    weft_means+=("$weft_us") stock_means+=("$stock_us")
  done
  wait "$client"
  finish server
  awk -v weft="$(median "${weft_means[@]}")" -v stock="$(median "${stock_means[@]}")" 'BEGIN {
    printf "64 B one way, median of the rounds'\'' means: weft %.2f us, rstream %.2f us, ratio %.2f\n", weft, stock, weft / stock
  }'
}

check() {
  if [ -n "${CHECKS_ROUNDS:-}" ]; then
    take_turns
  else
    weft perf latency --provider rsocket --device verbs --time 500ms --json >"$WORK/perf.log"
    expect perf '"device":"verbs".*"p50_us"'
  fi
}
