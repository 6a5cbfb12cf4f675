# librdmacm's own programs against the Java peers in examples/, each as client and as server.
# Needs: rdmacm-utils
# Seconds: 600

port=7500

prepare() {
  compile_programs
}

# both_roles PROGRAM CLASS SIZE COUNT ITERATIONS [OPTION...]
both_roles() {
  local stock=("$1" -T v -S "$3" -C "$4" -I "$5" "${@:6}") class=weft.examples.rdmacm.$2 name
  name=$1-$((++port))
  start "$name" "${stock[@]}" -p $port
  when_listening $port resident "$class" connect "rsocket${DEVICE-+verbs}://$RDMA_ADDRESS:$port" "${@:3:3}"
  completed "$name"

  name=$1-$((++port))
  start "$name" when_listening $port "${stock[@]}" -p $port -s "$RDMA_ADDRESS"
  resident "$class" listen "rsocket${DEVICE-+verbs}://$RDMA_ADDRESS:$port" "${@:3:3}"
  completed "$name"
  echo "${stock[*]}"
}

# Their status does not always tell of a failure, but they print their figures only after success.
completed() {
  finish "$1"
  expect "$1" '^custom '
}

# No device is named, so the connector must find verbs by itself, and the listener must include it.
rcopy_both_roles() {
  head -c 3000001 /dev/urandom >"$WORK/original"
  mkdir "$WORK/received"
  start rcopy-server rcopy -p $((++port))
  when_listening $port resident weft.examples.rdmacm.Rcopy connect "rsocket://$RDMA_ADDRESS:$port" \
    "$WORK/original" "$WORK/sent"
  cmp "$WORK/original" "$WORK/sent"

  port=$((port + 1))
  start rcopy-client when_listening $port rcopy "$WORK/original" "$RDMA_ADDRESS:../copy" -p $port
  resident weft.examples.rdmacm.Rcopy listen "rsocket://0.0.0.0:$port" "$WORK/received"
  finish rcopy-client
  cmp "$WORK/original" "$WORK/received/copy"
  echo rcopy
}

# librdmacm has another form of rsocket for iWARP. No device is named at first, so tcp wants the adapter's port too.
on_iwarp() {
  local RDMA_ADDRESS=10.80.0.1
  add_adapter 3 $RDMA_ADDRESS siw
  trap 'end_resident; remove_adapter 3 siw' EXIT
  DEVICE='' both_roles rstream Rstream 64 1 1000 -T b
  both_roles rstream Rstream 64 2000 1 -T n
  both_roles rstream Rstream 4194304 1 1 -T b
  resident weft.checks.IwarpChoice $RDMA_ADDRESS
}

check() {
  both_roles rstream Rstream 64 1 1000 -T b
  both_roles rstream Rstream 64 70000 1 -T n # The sequence numbers wrap.
  both_roles rstream Rstream 4099 50 3 -T a
  both_roles rstream Rstream 65536 20 2 -T b -B 4096 # The ring is smaller than one write.
  both_roles rstream Rstream 6291456 1 1 -T b
  both_roles rstream Rstream 4194304 1 1 -T n
  both_roles riostream Riostream 64 1 300 -T n
  both_roles riostream Riostream 1048576 2 2 -T b
  rcopy_both_roles
  [ -z "${RDMA_VM:-}" ] || on_iwarp
}
