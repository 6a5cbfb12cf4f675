# `weft perf` runs on verbs. With CHECKS_ROUNDS=N, its latency for 64 bytes is printed N times, between two of rstream's.
# Both contenders then spin, as rstream does by default, so they need two idle cores. No time is judged.
# Needs: rdmacm-utils
# Seconds: 600

stock_latency() {
  local stock=(rstream -T n -S 64 -C 1 -I 30000 -p "$1")
  start rstream "${stock[@]}"
  when_listening "$1" "${stock[@]}" -s "$RDMA_ADDRESS" | awk '$1 == "custom" {print "rstream " $NF " us one way, mean"}'
  finish rstream
}

# An emulated processor takes long to compile the data path, so ask for many rounds and read the last.
weft_latency() {
  local sizes
  sizes=$(seq -s, "$CHECKS_ROUNDS" | sed -E 's/[0-9]+/64/g')
  WEFT_POLLING_TIME=100000 modules/image/target/weft/bin/weft \
    perf latency --provider rsocket --device verbs --size "$sizes" --time 2s --json |
    sed -uE 's/.*"p50_us":([0-9.]+).*_op":([0-9.]+).*/weft \1 us one way, median; \2 bytes allocated/'
}

check() {
  if [ -z "${CHECKS_ROUNDS:-}" ]; then
    weft perf latency --provider rsocket --device verbs --time 500ms --json >"$WORK/perf.log"
    expect perf '"device":"verbs".*"p50_us"'
    return
  fi
  stock_latency 7701
  weft_latency
  stock_latency 7702
}
