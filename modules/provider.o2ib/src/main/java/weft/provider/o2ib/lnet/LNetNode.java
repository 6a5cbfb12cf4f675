package weft.provider.o2ib.lnet;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * One LNet interface. It exposes memory to peers by portal and match bits, and reaches theirs. Thread-safe.
 *
 * <p>A PUT or GET takes the oldest receive or window on its portal that allows the operation and has the same match
 * bits, apart from the ignored ones. A PUT that matches nothing is dropped.
 */
public interface LNetNode extends AutoCloseable {
    /** The address at which peers reach this node, with the port that was picked. */
    Address address();

    /** This node's NID. */
    long nid();

    /** The node that listens at an address. Nothing is sent before the first operation. */
    LNetPeer peer(Address remote) throws FabricException;

    /** The node with a NID, such as the {@link Completions#source} of a receive. */
    LNetPeer peer(long nid);

    /**
     * Posts a buffer for one PUT, whose offset is ignored. The receive completes as {@link CompletionKind#RECEIVED},
     * with the PUT's user data as its value and the sender's NID as its source. A longer PUT fails the receive with
     * {@link Reason#MESSAGE_TOO_LONG}.
     */
    boolean receive(
            int portal, long matchBits, long ignoredBits, MemorySegment target, long offset, int length, long context);

    /**
     * Opens memory to any number of PUTs or GETs. Each names an offset in the memory, is truncated at its end and
     * causes no completion here. The window is posted like an operation, and completes as {@link CompletionKind#END}
     * once it has been closed and no transfer uses the memory.
     *
     * @param access {@link Access#REMOTE_WRITE} for PUTs, {@link Access#REMOTE_READ} for GETs
     * @return the action that closes the window, or null if the queue has no room
     */
    @Nullable
    Runnable openWindow(
            int portal, long matchBits, long ignoredBits, MemorySegment memory, Set<Access> access, long context);

    /** Closes at once. Pending operations fail with {@link Reason#CLOSED}. */
    @Override
    void close();
}
