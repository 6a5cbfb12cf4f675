# LNet's PUT, GET and ping, which the conformance suite does not know.

check() {
  junit provider.o2ib weft.provider.o2ib.node.LNetOnDevicesTest
}
