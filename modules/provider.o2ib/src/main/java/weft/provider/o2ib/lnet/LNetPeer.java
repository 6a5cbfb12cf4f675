package weft.provider.o2ib.lnet;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * Another node. A connection is made when an operation needs one, and again after a failure, with growing pauses for as
 * long as operations wait. Each operation ends within the setting {@code o2ib.timeout} of being posted, sent or written
 * out, with the peer's NID as its {@link Completions#source}. Thread-safe.
 */
public interface LNetPeer {
    /** The peer's NID. */
    long nid();

    /** Posts a PUT. It completes as {@link CompletionKind#SENT}, whether or not it matched anything. */
    boolean put(
            int portal,
            long matchBits,
            int remoteOffset,
            long userData,
            MemorySegment source,
            long offset,
            int length,
            long context);

    /**
     * Posts a PUT that asks for an ACK. It completes as {@link CompletionKind#WRITTEN}, with the number of bytes that the
     * peer took. LNet does not answer one that matches nothing, which therefore fails with {@link Reason#TIMED_OUT}.
     */
    boolean putAcknowledged(
            int portal,
            long matchBits,
            int remoteOffset,
            long userData,
            MemorySegment source,
            long offset,
            int length,
            long context);

    /**
     * Posts a GET. It completes as {@link CompletionKind#READ}, with the number of bytes that the peer had. One that
     * matches nothing fails: with {@link Reason#ACCESS_DENIED} if it asks for more than 3,976 bytes, and otherwise, as
     * LNet does not answer it, with {@link Reason#TIMED_OUT}.
     */
    boolean get(
            int portal, long matchBits, int remoteOffset, MemorySegment target, long offset, int length, long context);

    /** Pings the peer, waits for the answer, and returns the NIDs of its interfaces as Lustre writes them. */
    List<String> ping(Duration timeout) throws FabricException;
}
