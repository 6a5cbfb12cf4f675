# The verbs device by itself; and LNet's PUT, GET and ping, which the conformance suite does not know.

check() {
  junit device.verbs,provider.o2ib weft.device.verbs.adapter.AdapterTest weft.provider.o2ib.node.LNetOnDevicesTest
}
