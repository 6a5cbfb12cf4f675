# Both conformance suites, for every provider. The guest runs them on Soft-RoCE and on Soft-iWARP, side by side.
# Seconds: 1200

# A provider's second kind of endpoint is a layer above its first, which the other devices and the simulator cover.
suites() {
  RDMA_ADDRESS=$1 OWN_KIND=${RDMA_VM:+true} conformance both ${CHECKS_CASES:+"$CHECKS_CASES"}
}

check() {
  if [ -n "${RDMA_VM:-}" ]; then
    add_adapter 3 10.80.0.1 siw
    trap 'remove_adapter 3 siw' EXIT
    start iwarp suites 10.80.0.1
  fi
  suites "$RDMA_ADDRESS"
  if [ -n "${RDMA_VM:-}" ]; then
    finish iwarp
    cat "$WORK/iwarp.log"
  fi
}
