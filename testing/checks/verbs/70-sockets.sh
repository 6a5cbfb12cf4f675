# The JDK's HTTP server and clients, unchanged, under `weft run` on verbs.
# Needs: nftables
# Seconds: 180

prepare() {
  javac -d "$WORK/classes" testing/dropin/src/main/java/weft/dropin/programs/{JdkHttp,Programs}.java
}

http() {
  # shellcheck disable=SC2154 # quick_start comes from the helpers.
  weft run --device verbs --require --verbose -- java "${quick_start[@]}" -Dweft.sockets.connect_timeout=60s \
    -Dhost="$RDMA_ADDRESS" -cp "$WORK/classes" weft.dropin.programs.JdkHttp "$@"
}

# The server exits when its input ends.
server() {
  await logged client '^ok$' | http
}

# A connection whose port is translated would never meet its bypasses, so its connect must fail.
refused_behind_nat() {
  modprobe -a nft_chain_nat nft_nat tcp_diag
  nft "add table weft; add chain weft out { type nat hook postrouting priority 100; };
    add rule weft out tcp dport $1 snat to $RDMA_ADDRESS:20000-20100"
  http "$1" >"$WORK/nat.log" 2>&1 || true
  nft delete table weft
  expect nat 'a firewall rule or NAT may redirect the connection'
}

check() {
  start server server
  await logged server '^port '
  port=$(sed -n 's/^port //p' "$WORK/server.log")
  [ -z "${RDMA_VM:-}" ] || refused_behind_nat "$port"
  start client http "$port"
  finish client
  finish server
  expect client 'on verbs: sent 2[0-9]{6} bytes, received 2[0-9]{6}'
  expect server 'on verbs: sent 2[0-9]{6} bytes, received 2[0-9]{6}'
}
