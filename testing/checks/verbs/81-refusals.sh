# A refused connection and too little locked memory, as a user of the command meets them.
# Guest only
# Needs: util-linux rdmacm-utils

with_little_locked_memory() {
  ulimit -l 64
  setpriv --bounding-set -ipc_lock "${weft[@]}" "$@"
}

check() {
  start rstream rstream -T b -p 7802
  start refused weft cat "rsocket+verbs://$RDMA_ADDRESS:7801"
  start memory when_listening 7802 with_little_locked_memory cat "rsocket+verbs://$RDMA_ADDRESS:7802"
  finish_failed refused 'nobody listens'
  finish_failed memory 'may lock only 64 KiB.*ulimit'

  start doctor with_little_locked_memory doctor --device verbs --address 192.0.2.1
  start healthy weft doctor --device verbs --address "$RDMA_ADDRESS"
  finish_failed doctor 'warning: .* may lock only 64 KiB'
  expect doctor 'problem: .* no RDMA adapter has that address'
  finish healthy
  [ "$(<"$WORK/healthy.log")" = "verbs: usable" ] || fail "the doctor finds fault with a healthy machine"
}
