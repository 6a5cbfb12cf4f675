package weft.conformance;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.ExtendWith;
import weft.conformance.device.AdapterContract;
import weft.conformance.device.ConnectionContract;
import weft.conformance.device.DatagramPairContract;
import weft.conformance.device.FailureContract;
import weft.conformance.device.QueueContract;
import weft.conformance.device.SharedQueueContract;
import weft.conformance.device.TransferContract;
import weft.conformance.device.TruncationContract;
import weft.conformance.internal.Availability;

/** The contract of the device SPI, for every installed device. An empty subclass in a test source set runs it. */
@SuppressWarnings("ClassCanBeStatic") // JUnit inherits only inner classes.
@ExtendWith(SuiteRuns.class)
public class DeviceConformance {
    /** For JUnit. */
    public DeviceConformance() {}

    @Nested
    class Devices extends Availability {}

    @Nested
    class Adapters extends AdapterContract {}

    @Nested
    class Connections extends ConnectionContract {}

    @Nested
    class Transfers extends TransferContract {}

    @Nested
    class Queues extends QueueContract {}

    @Nested
    class Failures extends FailureContract {}

    @Nested
    class Truncation extends TruncationContract {}

    @Nested
    class SharedQueues extends SharedQueueContract {}

    @Nested
    class Datagrams extends DatagramPairContract {}
}
