# Two interfaces with an MTU of 1,500 that lose 1% of their packets: one leads to a peer with RoCE, one to a peer without.
# Guest only
# Needs: iproute2

prepare() {
  compile_programs
}

# wire N: joins 10.8N.0.1 and 10.8N.0.2 by a veth pair. Soft-RoCE knows no namespaces, so both ends are in this one, and
# rules send their packets over the wire and not through loopback.
wire() {
  local end
  ip link add "wire$1.1" type veth peer name "wire$1.2"
  for end in 1 2; do
    echo 1 >"/proc/sys/net/ipv4/conf/wire$1.$end/accept_local"
    ip -batch - <<LINK
address add 10.8$1.0.$end/24 dev wire$1.$end
link set wire$1.$end mtu 1500 up
route add 10.8$1.0.$((3 - end)) dev wire$1.$end src 10.8$1.0.$end table 80
LINK
    tc qdisc add dev "wire$1.$end" root netem loss 1%
  done
}

unwire() {
  local adapter
  for adapter in near1 far1 near2; do timeout 20 rdma link delete $adapter; done
  ip link delete wire1.1
  ip link delete wire2.1
}

dropped() {
  tc -statistics qdisc show dev "$1" | awk '/dropped/ {print $7 + 0}'
}

check() {
  trap unwire EXIT
  ip -batch - <<RULES
rule add pref 10 iif lo lookup 80
rule add pref 20 lookup local
rule delete pref 0
RULES
  wire 1
  wire 2
  rdma link add near1 type rxe netdev wire1.1
  rdma link add far1 type rxe netdev wire1.2
  rdma link add near2 type rxe netdev wire2.1
  jvm weft.checks.LossyPeers 10.81.0.2 10.82.0.2
  [ "$(dropped wire1.1)" -gt 0 ] || fail "the RoCE link lost nothing, so its packets took another way"
}
