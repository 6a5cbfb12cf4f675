package weft.conformance;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.ExtendWith;
import weft.conformance.fabric.BatchContract;
import weft.conformance.fabric.BufferReleaseContract;
import weft.conformance.fabric.ClosingContract;
import weft.conformance.fabric.CompletionContract;
import weft.conformance.fabric.ConnectingContract;
import weft.conformance.fabric.CountingContract;
import weft.conformance.fabric.DatagramContract;
import weft.conformance.fabric.EventLoopContract;
import weft.conformance.fabric.InPlaceContract;
import weft.conformance.fabric.MappedFileContract;
import weft.conformance.fabric.MappedWriteContract;
import weft.conformance.fabric.MemoryContract;
import weft.conformance.fabric.MessageContract;
import weft.conformance.fabric.RegistrationContract;
import weft.conformance.fabric.RemoteAccessContract;
import weft.conformance.fabric.ResourceContract;
import weft.conformance.fabric.SharedReceiveContract;
import weft.conformance.fabric.StreamContract;
import weft.conformance.fabric.ThreadContract;
import weft.conformance.internal.Availability;

/**
 * The contract of the fabric SPI, for every installed provider on every installed device. An empty subclass in a test
 * source set runs it.
 */
@SuppressWarnings("ClassCanBeStatic") // JUnit inherits only inner classes.
@ExtendWith(SuiteRuns.class)
public class FabricConformance {
    /** For JUnit. */
    public FabricConformance() {}

    @Nested
    class Devices extends Availability {}

    @Nested
    class Connecting extends ConnectingContract {}

    @Nested
    class Messages extends MessageContract {}

    @Nested
    class InPlace extends InPlaceContract {}

    @Nested
    class Batches extends BatchContract {}

    @Nested
    class Streams extends StreamContract {}

    @Nested
    class Closing extends ClosingContract {}

    @Nested
    class Queues extends CompletionContract {}

    @Nested
    class EventLoops extends EventLoopContract {}

    @Nested
    class Memory extends MemoryContract {}

    @Nested
    class MappedFiles extends MappedFileContract {}

    @Nested
    class BufferRelease extends BufferReleaseContract {}

    @Nested
    class Threads extends ThreadContract {}

    @Nested
    class Resources extends ResourceContract {}

    @Nested
    class RemoteMemory extends RemoteAccessContract {}

    @Nested
    class Registration extends RegistrationContract {}

    @Nested
    class Datagrams extends DatagramContract {}

    @Nested
    class SharedPools extends SharedReceiveContract {}

    @Nested
    class Mappings extends MappedWriteContract {}

    @Nested
    class Counting extends CountingContract {}
}
