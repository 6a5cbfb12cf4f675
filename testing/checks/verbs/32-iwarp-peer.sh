# librdmacm's rstream on the kernel's iWARP driver against rsocket on the tcp device, each as client and as server.
# Guest only
# Needs: rdmacm-utils iproute2

address=10.77.32.1
port=7900

tcp_listening() {
  [ -n "$(ss --no-header --listening --tcp --numeric "sport = :$1")" ]
}

call() {
  await tcp_listening $port
  "$@" -p $port -s $address
}

# both_roles SIZE COUNT ITERATIONS [OPTION...]
both_roles() {
  local stock=(rstream -T v -T b -S "$1" -C "$2" -I "$3" "${@:4}") class=weft.examples.rdmacm.Rstream
  port=$((port + 1))
  start server "${stock[@]}" -b $address -p $port
  await tcp_listening $port
  resident $class connect "rsocket+tcp://$address:$port" "${@:1:3}"
  finish server
  expect server '^custom '

  port=$((port + 1))
  start client call "${stock[@]}"
  resident $class listen "rsocket+tcp://$address:$port" "${@:1:3}"
  finish client
  expect client '^custom '
  echo "${stock[*]}"
}

check() {
  # siw allows a handshake 10 s, and a cold JVM under emulation can take longer.
  resident weft.examples.Messages rsocket+tcp://127.0.0.1:0
  add_adapter 32 $address siw
  both_roles 64 600 2 # The credits run out and return.
  both_roles 1000003 1 2
  rdma link delete siw32
  ip link delete roce32
}
