# Both conformance suites, for every provider. The guest runs them on Soft-RoCE and on Soft-iWARP.
# Seconds: 1200

# A provider's second kind of endpoint is a layer above its first, which the other devices and the simulator cover.
check() {
  local addresses=$RDMA_ADDRESS
  if [ -n "${RDMA_VM:-}" ]; then
    add_adapter 3 10.80.0.1 siw
    trap 'remove_adapter 3 siw' EXIT
    addresses+=,10.80.0.1
  fi
  RDMA_ADDRESS=$addresses OWN_KIND=${RDMA_VM:+true} conformance both ${CHECKS_CASES:+"$CHECKS_CASES"}
}
