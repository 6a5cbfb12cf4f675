# The device conformance suite.

check() {
  conformance device
}
