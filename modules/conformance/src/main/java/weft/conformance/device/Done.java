package weft.conformance.device;

import weft.device.QueuePairAddress;
import weft.device.Status;

/** A completion. */
sealed interface Done {
    record Sent(long id) implements Done {}

    record Received(long id, int length) implements Done {}

    record Immediate(long id, int length, int immediate, boolean written) implements Done {}

    record Datagram(long id, int length, QueuePairAddress sender) implements Done {}

    record Failed(long id, Status status) implements Done {}
}
