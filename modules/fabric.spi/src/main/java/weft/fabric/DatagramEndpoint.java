package weft.fabric;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Sends datagrams to many peers and receives them from any. The package's documentation has the rules for posts. */
public interface DatagramEndpoint extends AutoCloseable {
    /** The address that peers resolve, with its device and the port that was picked. */
    Address localAddress();

    /** The most bytes in a datagram. */
    int maxSize();

    /** Starts to resolve another datagram endpoint, and returns at once. A failure affects no other peer. */
    Peer resolve(Address remote, Duration timeout) throws FabricException;

    /** Returns the peer with this {@link Completions#source}, or null if it is unknown or has been closed. */
    @Nullable
    Peer peer(long id);

    /** Posts a datagram. It waits for the peer to be resolved, and fails if the resolution fails. */
    boolean send(Peer peer, MemorySegment source, long offset, int length, long context);

    /**
     * Posts a receive. A datagram that arrives while none is posted may be dropped, which shows in
     * {@code datagrams_dropped} of {@link Fabric#counters}. A datagram that is too long fails that receive alone, with
     * {@link Reason#MESSAGE_TOO_LONG}.
     */
    boolean receive(MemorySegment target, long offset, int length, long context);

    /** Why the latest refused send was refused. For the sending thread. */
    default Backpressure sendBackpressure() {
        return Backpressure.NONE;
    }

    /** Why the latest refused receive was refused. For the receiving thread. */
    default Backpressure receiveBackpressure() {
        return Backpressure.NONE;
    }

    /** Closes at once. Pending operations and resolutions fail with {@link Reason#CLOSED}. */
    @Override
    void close();

    /** Another datagram endpoint, as this one knows it. Thread-safe. */
    interface Peer extends AutoCloseable {
        /** What {@link Completions#source} gives for its datagrams. */
        long id();

        /** The peer's address. */
        Address address();

        /**
         * Waits until the peer is resolved, and throws if the resolution fails or outlasts the time-out given to
         * {@link #resolve}.
         */
        void awaitResolved() throws FabricException;

        /** The private data of its options, where the protocol carries that. Untrusted. */
        byte[] privateData();

        /** Removes the peer from its endpoint. */
        @Override
        void close();
    }
}
