# The fabric conformance suite, for every provider.
# Seconds: 900

check() {
  conformance fabric
}
